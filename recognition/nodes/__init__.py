"""The recognition node. Nothing else in this package imports ROS."""
