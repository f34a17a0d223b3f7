"""Steadying the answer over a stream of frames."""

import numpy as np

from clutter_perception.classifier.tabletop import Tabletop
from clutter_perception.compiled import kernel

MEMORY = 0.7
"""The weight of earlier frames where nothing has changed."""
SURE_OF_CLUTTER = 0.2
COLOR_CHANGE = 10.0
"""Levels of RGB."""
SHIFT = 0.03
"""Metres."""
Looks = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each cell's point, height and colour."""


def filter_over_time(
    top: Tabletop, bare: np.ndarray, earlier: Tabletop, earlier_bare: np.ndarray
) -> np.ndarray:
    """The cells' probabilities, averaged with the last frame's only where the cell is in the same
    place, looks the same and is not plainly clutter now. So what has just arrived shows at once."""
    before = earlier.range_image.locate(top.range_image.points.reshape(-1, 3))
    steadied = _average(
        bare.ravel(), _looks(top), before, earlier_bare.ravel(), _looks(earlier), top.noise
    )
    return steadied.reshape(bare.shape)


def _looks(top: Tabletop) -> Looks:
    return top.range_image.points.reshape(-1, 3), top.height.ravel(), top.color.reshape(-1, 3)


@kernel
def _average(
    bare: np.ndarray,
    now: Looks,
    before: np.ndarray,
    earlier_bare: np.ndarray,
    then: Looks,
    noise: float,
) -> np.ndarray:
    (points, height, color) = now
    (old_points, old_height, old_color) = then
    steadied = bare.copy()
    for cell, old in enumerate(before):
        if (
            bare[cell] > SURE_OF_CLUTTER
            and old >= 0
            and abs(height[cell] - old_height[old]) < 0.001 + 3 * noise
        ):
            moved = tinted = 0.0
            for axis in range(3):
                moved += (points[cell, axis] - old_points[old, axis]) ** 2
                tinted = max(tinted, abs(color[cell, axis] - old_color[old, axis]))
            if moved < SHIFT**2 and tinted < COLOR_CHANGE:
                steadied[cell] += MEMORY * (earlier_bare[old] - bare[cell])
    return steadied
