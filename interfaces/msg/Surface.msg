# A level surface.

geometry_msgs/Pose pose  # On the surface, amid what was seen of it, with z along its normal
float64 area             # Square metres of it that were seen
bool is_floor
bool is_object           # It is the top or the floor of a thing, and a surface only because a request asked for it
