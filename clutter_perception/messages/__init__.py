"""The fields of ROS messages, read and written without ROS.

A reader takes a message of rclpy or of rosbags. A writer returns nested dicts, which a node turns
into a message and a bag writer stores.
"""
