"""The perception nodes. Nothing else in this package imports ROS."""
