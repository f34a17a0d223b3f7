# Something in the scene, by its place or by what it is. With neither a frame_id nor a name, there is none.

geometry_msgs/PointStamped point
string name  # Of a recognized object, or of a category
