"""The placing sequence and its guards, for any `Arm`: the ROS server's or the simulator's."""
