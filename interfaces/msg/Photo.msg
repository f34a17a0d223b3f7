# The image that coloured a cloud. The cloud's fields u and v give each point's column and row in it.

std_msgs/Header header              # The cloud's
sensor_msgs/Image image             # With its own stamp. Empty if the cloud's rgb field is the image, pixel for pixel
sensor_msgs/CameraInfo camera_info
geometry_msgs/Pose pose             # The camera's optical frame, in the cloud's frame
geometry_msgs/Vector3 up            # As in Scene, if the head's calibration gives them
float64 floor_level
