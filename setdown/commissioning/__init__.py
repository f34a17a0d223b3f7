"""From a URDF, or a running robot, to the parameter file that `setdown setup` writes."""
