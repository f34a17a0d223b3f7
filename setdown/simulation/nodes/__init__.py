"""The simulator's ROS nodes."""
