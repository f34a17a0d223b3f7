"""Bringing cues to a common scale."""

import numpy as np


def soften(values: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """Linear within the scale, and growing only slowly past it."""
    ratio = values / np.asarray(scale, np.float32)
    return ratio / np.sqrt(np.sqrt(1 + ratio * ratio))


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, from a sample."""
    return np.median(values[..., :: 1 + values.shape[-1] // 1000], axis=-1)
