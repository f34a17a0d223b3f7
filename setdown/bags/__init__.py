"""MCAP, SQLite and ROS 1 bags, read and written with no ROS install."""
