"""Whether a level plane is a work surface. Geometry cannot tell a table from a bed, nor, with no
up direction, from a wall; so the picture has a say."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from clutter_perception.semantics import Semantic
from clutter_perception.surfaces.planes import Plane
from clutter_perception.surfaces.range_image import RangeImage

LEAST_IF_RAISED, LEAST_IF_CLOSE, LEAST = 0.2, 0.6, 0.92
"""How much a plane must look like a table. The less else speaks for it, the more."""


class Doubt(Enum):
    """Why a level plane may be no work surface. The value is what a user is told."""

    NONE = ""
    UP = "up: two directions could each be up; give it with --up, or with level_frame from TF"
    WALL = (
        "wall: the plane that faces the sensor looks like a wall or a door, not a table; "
        "if it is level, give --up"
    )
    SOFT = "soft: the level surface in view looks like a seat or a bed, not a table"
    MAYBE_FLOOR = (
        "surface: nothing shows that the level surface in view is a table and not the floor; "
        "bring its edge into view, give floor_frame, or choose it as surface 0"
    )
    FLOOR = (
        "floor: no table was seen (one of glass cannot be), "
        "and the floor gets a spot only when chosen as surface 0"
    )


class Appearance(NamedTuple):
    """The mean probability, over a plane, that it is each of these. The rest is for objects."""

    table: float
    """A table's top, bare or with something flat on it."""
    floor: float
    upright: float
    soft: float

    @classmethod
    def of(cls, plane: Plane, range_image: RangeImage, chances: np.ndarray) -> "Appearance":
        """`chances` is (rows, columns, classes): each cell's probability of each `Semantic`."""
        cells = range_image.grid.locate(plane.surfels.points.astype(np.float32))
        means = chances.reshape(-1, len(Semantic)).take(cells, axis=0).mean(axis=0).tolist()
        table = means[Semantic.SURFACE] + means[Semantic.FLAT]
        return cls(table, means[Semantic.FLOOR], means[Semantic.UPRIGHT], means[Semantic.SOFT])

    @property
    def level(self) -> float:
        """The probability that it lies level. A seat has upright parts too."""
        return self.table + self.floor + 0.3 * self.soft


def doubt_about(
    appearance: Appearance, is_raised: bool, is_close_up: bool, is_level: bool
) -> Doubt:
    """Why a plane that is not the floor is still no work surface.

    Args:
        appearance: What the picture shows of it.
        is_raised: Whether TF, or something seen beneath it, shows that it is above the floor.
        is_close_up: Whether things stand on it, and no more of it shows than a table has.
        is_level: Whether up was given, so that it cannot be a wall.
    """
    table = appearance.table + appearance.floor * is_raised + appearance.upright * is_level
    if not is_level and appearance.upright > max(table, appearance.soft, 0.3):
        return Doubt.WALL
    if appearance.soft > max(table, 0.3):
        return Doubt.SOFT
    if table < (LEAST_IF_RAISED if is_raised else LEAST_IF_CLOSE if is_close_up else LEAST):
        return Doubt.MAYBE_FLOOR
    return Doubt.NONE
