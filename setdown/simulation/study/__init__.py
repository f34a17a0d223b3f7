"""The objects and scenes of the recognition study by Martinez et al., in the simulator."""
