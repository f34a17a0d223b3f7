"""Calibration from a checkerboard: the lens, the camera to the LIDAR and to the arm, and the
clocks."""
