"""One surface of the map, as its readers get it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.blocks import CELL
from clutter_perception.surfaces.outlines import convex_outline, grow

STRAY_CELLS = 9
"""As many as the veil that a beam leaves behind an edge may put at a surface's level."""


@dataclass(frozen=True)
class TableMap:
    """A work surface in cells. Cell [i, j] covers x from i to i + 1 cells and y from j to j + 1
    in the grid's frame, whose z is the surface's normal. Heights are metres along that z."""

    transform_grid_to_cloud: np.ndarray
    """To the frame in which the map was read."""
    bare: np.ndarray
    """bool: seen to be bare surface."""
    clutter: np.ndarray
    """bool: something was seen on or over it."""
    table: np.ndarray
    """bool: inside the surface's outline, whether seen or not."""
    certainty: np.ndarray
    """The mean probability of bare surface among its readings."""
    level: np.ndarray
    """The height of the surface itself, which real depth bends by a centimetre or two."""
    top: np.ndarray
    """The highest reading, as far up as the map was read; -inf with none."""
    bottom: np.ndarray
    """The lowest reading, leaving out what is beneath the surface; +inf with none."""
    seen_air: np.ndarray
    """The lowest height at which a ray of the sensor crossed or ended in the cell; +inf if none
    did. Below it the space is occupied or unseen."""
    overhead: np.ndarray
    """The lowest reading over 5 cm, which may only hang over the cell; +inf with none."""
    free_to: np.ndarray
    """The lowest height, from 3 cm up, at which the air is not known to be empty."""
    noise: float = 0.0
    """The standard error of a level, in metres."""

    def moved(self, transform: np.ndarray) -> "TableMap":
        return replace(self, transform_grid_to_cloud=transform @ self.transform_grid_to_cloud)

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points (..., 3): the flat index of the cell under each, and its height over that
        cell. Past the grid it is the nearest cell, and those of the border are never table."""
        local = transform_points(inverse(self.transform_grid_to_cloud), points)
        rows, columns = (
            (local[..., axis] / CELL).clip(0, size - 1).astype(int)
            for axis, size in enumerate(self.bare.shape)
        )
        cells = rows * self.bare.shape[1] + columns
        return cells, local[..., 2] - self.level.take(cells)


def table_outline(
    surface: np.ndarray, clutter: np.ndarray, hidden: np.ndarray, void: np.ndarray
) -> np.ndarray:
    """Where there is table: what was seen of it, what clutter covers or hides, and enclosed holes
    in the depth. What only hangs beside the table, as a held object does, is no part of it."""
    read = surface | clutter
    seen = read & _joined_to(surface, grow(read, 5))
    doubtful = ~convex_outline(seen) | void | ~(read | hidden)
    doubtful[[0, -1]] = doubtful[:, [0, -1]] = True
    count, regions = cv2.connectedComponents(doubtful.view(np.uint8), connectivity=4)
    is_open = np.zeros(count, bool)
    is_open[regions[void]] = is_open[regions[0, 0]] = True
    return _joined_to(surface, ~(is_open.take(regions) & doubtful))


def with_surround(table: np.ndarray, level_or_hidden: np.ndarray, void: np.ndarray) -> np.ndarray:
    """The outline of a thing's level part, taken 4 cm further wherever nothing could fall off it:
    over a rim, a wall, or the table that it lies on. A box's top keeps its edge."""
    surround = grow(table, 9) & grow(level_or_hidden, 3) & ~grow(void, 9)
    surround[[0, -1]] = surround[:, [0, -1]] = False
    return table | surround


def _joined_to(surface: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The connected parts of a mask that have more than stray cells of the surface in them."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    has_surface = np.bincount(parts[surface], minlength=count) > STRAY_CELLS
    return mask & has_surface[np.asarray(parts, int)]
