"""Bringing cues to a common scale."""

import numpy as np


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, from a sample."""
    sample = values[..., :: 1 + values.shape[-1] // 1000]
    ranked = np.sort(sample)
    count = sample.shape[-1]
    return (ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2
