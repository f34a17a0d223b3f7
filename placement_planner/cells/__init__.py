"""The table in 1 cm cells, and the rules that decide which of them are safe."""
