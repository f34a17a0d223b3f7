"""Steadying the answer over a stream of frames."""

import numpy as np

from clutter_perception.tabletop import Tabletop

MEMORY = 0.7
"""The weight of earlier frames where nothing has changed."""
SURE_OF_CLUTTER = 0.2
COLOR_CHANGE = 10.0
"""Levels of RGB."""


def steady(top: Tabletop, bare: np.ndarray, earlier: Tabletop, earlier_bare: np.ndarray) -> np.ndarray:
    """The cells' probabilities, averaged with the last frame's only where the cell is in the same place, looks
    the same and is not plainly clutter now. So what has just arrived shows at once."""
    cells = np.flatnonzero(bare > SURE_OF_CLUTTER)
    points = top.raster.points.reshape(-1, 3)[cells]
    before = earlier.raster.locate(points)
    moved = np.linalg.norm(points - earlier.raster.points.reshape(-1, 3)[before], axis=1)
    risen = np.abs(top.height.ravel()[cells] - earlier.height.ravel()[before])
    tinted = np.abs(top.color.reshape(-1, 3)[cells] - earlier.color.reshape(-1, 3)[before]).max(axis=1)
    same = (before >= 0) & (moved < 0.03) & (risen < 0.001 + 3 * top.noise) & (tinted < COLOR_CHANGE)
    steadied = bare.ravel().copy()
    steadied[cells[same]] += MEMORY * (earlier_bare.ravel()[before[same]] - steadied[cells[same]])
    return steadied.reshape(bare.shape)
