"""The application: command line, bags, pictures, simulator and benchmarks."""
