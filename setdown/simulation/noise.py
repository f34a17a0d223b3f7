"""Random fields."""

import cv2
import numpy as np


def smooth_noise(
    rng: np.random.Generator, shape: tuple[int, ...], grain: float | tuple[float, float]
) -> np.ndarray:
    """float32 of about unit deviation, in blobs of `grain` pixels (down and across). A third axis
    has channels."""
    down, across = grain if isinstance(grain, tuple) else (grain, grain)
    knots = (int(shape[0] / max(down, 1)) + 2, int(shape[1] / max(across, 1)) + 2, *shape[2:])
    return cv2.resize(
        1.15 * rng.standard_normal(knots, np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC
    )


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
