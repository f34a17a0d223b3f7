"""The placement nodes. Nothing else in this package imports ROS."""
