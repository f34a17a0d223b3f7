"""The simulated scans from which the shipped models are learned."""

from setdown.training.segmenter.scans import simulated_scans

__all__ = ["simulated_scans"]
