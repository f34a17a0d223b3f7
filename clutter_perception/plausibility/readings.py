"""How a scan lies about its origin, judged from a few of its points."""

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import unit


def sample_readings(frame: Frame, about: int) -> np.ndarray:
    """The readings (n, 3) among `about` so many evenly spread points, less the sensor's origin."""
    points = frame.points.reshape(-1, 3)
    # An odd stride does not keep to a few columns of an image.
    sample = points[:: 1 + 2 * (len(points) // (2 * about))]
    offsets = sample - frame.origin.astype(np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.einsum("ij,ij->i", offsets, offsets)
    return offsets.compress((squares > 0) & (squares < np.inf), axis=0)


def lies_ahead(frame: Frame, axis: int) -> bool:
    """Whether the cloud lies as a camera's does that looks along this axis: 0 for x, 2 for z."""
    offsets = sample_readings(frame, 500)
    if not len(offsets):
        return False
    cosines = offsets[:, axis] / np.linalg.norm(offsets, axis=1)
    return bool(cosines.min() > 0.3 and cosines.mean() > 0.8)


def is_a_picture(frame: Frame) -> bool:
    """Whether its rows of points are rows of evenly spaced rays from the origin. From anywhere else
    the rays crowd and spread with the depth."""
    if not frame.is_organised:
        return False
    offsets = frame.points[:: 1 + len(frame.points) // 30] - frame.origin
    with np.errstate(invalid="ignore"):
        steps = np.linalg.norm(np.diff(unit(offsets), n=2, axis=1), axis=-1)
    steps = steps[np.isfinite(steps)]
    return len(steps) > 0 and bool(steps.max() < 2e-4)
