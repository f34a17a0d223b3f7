"""Bits of a scene that are no object. A real sensor's errors cut them out along edges, on walls and
in the dark far more often than the simulator's do."""

import cv2
import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.noise import log_uniform

DEEPEST = 0.08
"""Metres in range that a scrap may reach from its middle."""


def scraps(frame: Frame, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The indices of crooked strips and patches, anywhere in an organised frame."""
    depths = frame.points[..., 2]
    found = []
    for row, column in rng.choice(np.argwhere(np.isfinite(depths)), count):
        length = log_uniform(rng, 12, 130)
        width = max(round(length * log_uniform(rng, 0.03, 0.6)), 1)
        headings = rng.uniform(0, np.pi) + rng.normal(0, 0.3, 5).cumsum()
        path = (length / 4 * np.column_stack([np.cos(headings), np.sin(headings)])).cumsum(axis=0)
        corners = np.rint(path - path[2] + (column, row)).astype(np.int32)
        strip = cv2.polylines(np.zeros(depths.shape, np.uint8), [corners], False, (1,), width)
        is_near = np.abs(depths - depths[row, column]) < DEEPEST
        found.append(np.flatnonzero((strip > 0) & is_near))
    return found
