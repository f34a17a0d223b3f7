# A part of the map, with the stamp of its newest view.

std_msgs/Header header
geometry_msgs/Pose pose   # Of the first voxel's corner
uint32[3] shape           # In 1 cm voxels
uint8[] states            # Compressed by zlib. z runs fastest: 0 unknown, 1 free, 2 bare surface, 3 background, 4 clutter
geometry_msgs/Vector3 up  # Against gravity; zero if TF did not give it
SurfaceCells[] surfaces
