# An object that the hand has let go.

PlacementRequest request
geometry_msgs/PoseStamped pose
bool is_invisible  # A scan looked through it, as happens with glass
