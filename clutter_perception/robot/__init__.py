"""The robot's own shape, which must be cut out of every scan."""
