"""The part of ROS 2 Jazzy's sensor_msgs_py that Setdown uses, for machines with no ROS install."""
