"""Which of the level surfaces get labels."""

import numpy as np

from clutter_perception.segmentation import THICKEST_BOARD
from clutter_perception.surfaces.detection import PlaneDetection
from clutter_perception.surfaces.outlines import depth_inside

HIGHEST_POINT = 0.6
"""Metres over a surface up to which a point still points at it."""
BEYOND_OUTLINE = 0.15
"""Metres. Clutter, or the board above, may hide so much of a surface's rim."""


def choose_levels(detection: PlaneDetection, point: np.ndarray | None) -> list[int]:
    """The indices of the surface at a point, or else of the work surface, and then of the other
    boards of its cabinet."""
    if not detection.levels:
        return []
    first = 0 if point is None else _pointed_at(detection, point)
    cabinet = detection.cabinets[first]
    others = [index for index, other in enumerate(detection.cabinets) if other == cabinet]
    others.remove(first)
    return [first, *others]


def _pointed_at(detection: PlaneDetection, point: np.ndarray) -> int:
    """The work surface that is next beneath the point. A floor, a seat or a box's top is none."""
    best = 0
    least = np.inf
    for index, level in enumerate(detection.levels):
        if not detection.is_work_surface(index):
            continue
        x, y, heights = level.local(point)
        outside = max(-depth_inside(level.hull, x, y)[0], 0)
        is_over = -THICKEST_BOARD < heights[0] < HIGHEST_POINT and outside < BEYOND_OUTLINE
        distance = abs(heights[0]) + outside
        if is_over and distance < least:
            best = index
            least = distance
    return best
