"""The parts of the application that need ROS."""
