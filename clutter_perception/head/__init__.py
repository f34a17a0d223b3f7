"""The tilting LIDAR head: its servo, its sweeps, and their registration to the camera."""
