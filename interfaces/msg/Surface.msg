# A level surface.

geometry_msgs/Pose pose  # On the surface, amid what was seen of it, with z along its normal
float64 area             # Square metres of it that were seen
bool is_floor
