"""What the planner says of a segmented frame."""

from dataclasses import dataclass

import numpy as np

CELL = 0.01
"""The side of a cell, in metres."""


@dataclass(frozen=True)
class TableMap:
    """The work surface in cells. Cell [i, j] covers x from i to i + 1 cells and y from j to j + 1
    in the grid's frame, whose z is the surface's normal. Heights are metres along that z."""

    transform_grid_to_cloud: np.ndarray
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
    """The highest reading, up to a metre over the surface; -inf with none."""
    bottom: np.ndarray
    """The lowest reading, leaving out what is beneath the surface; +inf with none."""
    seen_air: np.ndarray
    """The lowest height at which a ray of the sensor crossed or ended in the cell; +inf if none
    did. Below it the space is occupied or unseen. Rays that passed beneath the surface do not
    count."""
    overhead: np.ndarray
    """The lowest reading over 5 cm, which may only hang over the cell; +inf with none."""


@dataclass(frozen=True)
class Candidate:
    """A safe spot."""

    transform_object_to_cloud: np.ndarray
    """The object standing there, at its best yaw."""
    score: float
    """From 0 to 1."""
    clearance: float
    """Metres from the footprint to the nearest cell that is not bare."""
    yaws: tuple[float, ...] = (0.0,)
    """The turns about the object's z, in radians from that pose, at which the spot is safe, best
    first. Each stands for its half turn too."""

    @property
    def position(self) -> np.ndarray:
        return self.transform_object_to_cloud[:3, 3]


@dataclass(frozen=True)
class Plan:
    candidates: tuple[Candidate, ...]
    """Best first, at least a footprint apart. With `is_way_checked`, the best other cells follow
    those."""
    reason: str = ""
    """With no candidate, what ruled the cells out."""
    table_map: TableMap | None = None
    """None when there is no surface to place on."""
    scores: np.ndarray | None = None
    """Each cell's score; 0 where a rule forbids it."""
