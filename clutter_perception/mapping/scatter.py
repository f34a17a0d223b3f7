"""Range noise, such as a LIDAR's, moves readings along their rays and so opens gaps between
them."""

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.mapping.statistics import BAND, CellStatistics
from clutter_perception.segmentation import Label

SCATTER = 0.008
"""Metres between a cell's highest and lowest reading, past which there are such gaps."""


def is_scattered(statistics: CellStatistics) -> bool:
    """In most of a sample of the cells."""
    cells = np.flatnonzero(statistics.readings.ravel()[::7] > 2) * 7
    return bool(
        2 * np.count_nonzero(statistics.top.take(cells) - statistics.bottom.take(cells) > SCATTER)
        > len(cells)
    )


@kernel
def slide_to_level(
    points: np.ndarray,
    labels: np.ndarray,
    to_cells: np.ndarray,
    origin: np.ndarray,
    level: np.ndarray,
) -> np.ndarray:
    """The points, with each reading of the surface moved along its ray to the level, where that ray
    really ended."""
    (xx, xy, xz, x0) = to_cells[0]
    (yx, yy, yz, y0) = to_cells[1]
    (zx, zy, zz, z0) = to_cells[2]
    slid = points.copy()
    eye_height = zx * origin[0] + zy * origin[1] + zz * origin[2] + z0
    for index in range(len(points)):
        a, b, c = points[index, 0], points[index, 1], points[index, 2]
        x = xx * a + xy * b + xz * c + x0
        y = yx * a + yy * b + yz * c + y0
        z = zx * a + zy * b + zz * c + z0
        is_surface = labels[index] == Label.SURFACE and abs(z) < BAND
        if is_surface and 0 <= x < level.shape[0] and 0 <= y < level.shape[1]:
            stretch = (level[int(x), int(y)] - eye_height) / (z - eye_height)
            for axis in range(3):
                slid[index, axis] = origin[axis] + stretch * (points[index, axis] - origin[axis])
    return slid
