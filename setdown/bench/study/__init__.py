"""The parts of `setdown bench recognition`: Martinez et al.'s study, in the simulator."""
