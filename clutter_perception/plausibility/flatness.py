"""Whether the depth is the length of each ray, which bends every plane into a dome."""

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.plausibility.readings import lies_ahead, sample_readings

CELL = 0.02
"""The side of a cell of the view, as a ray's slope."""
LINES = ((0, 7), (7, 0), (5, 5), (5, -5), (3, 6), (3, -6), (6, 3), (6, -3))
"""Rows and columns of cells from the middle of a tested line to one of its ends."""
FEWEST_LINES = 25
CLEARLY_MORE = 1.3


def check_flatness(frame: Frame) -> None:
    if frame.origin.any() or not lies_ahead(frame, axis=2):
        return
    as_given, as_rays = count_straight_lines(frame)
    if as_rays > CLEARLY_MORE * as_given + FEWEST_LINES:
        raise InputError(
            "flat things come out curved, as when the depth is the length of each ray: "
            "give --depth-along ray, or --depth-along axis if it is not"
        )


def count_straight_lines(frame: Frame) -> tuple[int, int]:
    """How many short lines across the view are straight as the depth is given, and how many if it
    is ray length. On a plane, inverse depth changes evenly along any line of the image."""
    x, y, z = sample_readings(frame, 400_000).T
    in_view = np.maximum(np.abs(x), np.abs(y)) < 2 * z
    x, y, z = x[in_view], y[in_view], z[in_view]
    side = round(4 / CELL) + 1
    cells = ((y / z + 2) / CELL).astype(int) * side + ((x / z + 2) / CELL).astype(int)
    counts = np.bincount(cells, minlength=side * side)
    counts = np.where(counts > 0, counts, np.nan)
    inverse_depths = (1 / z, np.sqrt(x * x + y * y + z * z) / (z * z))
    given, rays = (
        _bends((np.bincount(cells, values, side * side) / counts).reshape(side, side))
        for values in inverse_depths
    )
    tolerance = np.abs(given - rays) / 4
    return int((np.abs(given) < tolerance).sum()), int((np.abs(rays) < tolerance).sum())


def _bends(grid: np.ndarray) -> np.ndarray:
    """The second difference along each line, as a share of its middle value."""
    padded = np.pad(grid, np.max(LINES), constant_values=np.nan)
    ends = [
        np.roll(padded, (down, across), (0, 1)) + np.roll(padded, (-down, -across), (0, 1))
        for down, across in LINES
    ]
    return np.array(ends) / padded - 2
