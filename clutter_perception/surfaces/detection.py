"""The level surfaces of a scene, in their order."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Surface
from clutter_perception.semantics import Semantic
from clutter_perception.surfaces.evidence import Appearance, doubt_about
from clutter_perception.surfaces.range_image import RangeImage, to_range_image
from clutter_perception.surfaces.ranking import is_floor, is_furniture, is_laden, is_raised, merit
from clutter_perception.surfaces.support_planes import (
    SupportPlane,
    find_support_planes,
    missed_planes,
)
from clutter_perception.surfaces.surfels import Surfels, find_surfels
from clutter_perception.surfaces.up import Up, find_up

CLOSE_UP = 1.5
"""Square metres. A plane that goes on for more, with no edge in view, is seldom a table."""
UP_IN_DOUBT = "up: two directions could each be up; give it with --up, or with level_frame from TF"


@dataclass(frozen=True)
class PlaneDetection:
    range_image: RangeImage
    levels: tuple[SupportPlane, ...] = ()
    """The work surface first."""
    surfaces: tuple[Surface, ...] = ()
    """The same, as later stages see them."""
    doubt: str = ""
    """Why the first, if it is not the floor, may be no work surface either."""


def detect_planes(frame: Frame) -> PlaneDetection:
    """By geometry alone."""
    return detect_planes_in(frame, to_range_image(frame), None)


def detect_planes_in(
    frame: Frame, range_image: RangeImage, chances: np.ndarray | None
) -> PlaneDetection:
    """`chances` is (rows, columns, classes): each cell's probability of each `Semantic` class."""
    surfels = find_surfels(range_image)
    up = find_up(range_image, surfels, chances) if frame.up is None else Up(frame.up, False)
    if up is None:
        return PlaneDetection(range_image)
    levels = _level_planes(range_image, surfels, up.direction, chances)

    def appearance_of(level: SupportPlane) -> Appearance | None:
        return None if chances is None else Appearance.of(level.plane, range_image, chances)

    def rank(level: SupportPlane) -> float:
        appearance = appearance_of(level)
        odds = 1.0 if appearance is None else 0.05 + appearance.table + appearance.floor / 2
        return -odds * merit(level, tables, range_image)

    lowest = [is_floor(one, levels, frame, range_image, appearance_of(one)) for one in levels]
    tables = [level for level, low in zip(levels, lowest, strict=True) if not low]
    floor_parts = [level.plane.surfels for level, low in zip(levels, lowest, strict=True) if low]
    floor = SupportPlane.of(reduce(add, floor_parts), range_image.origin) if floor_parts else None
    ranked = sorted(tables, key=rank)
    if floor is not None:  # The top of a box on the floor comes after it.
        furniture = [level for level in ranked if is_furniture(level, floor)]
        ranked = [*furniture, floor, *(level for level in ranked if not is_furniture(level, floor))]
    doubt = UP_IN_DOUBT if up.is_doubtful else ""
    if ranked and (appearance := appearance_of(ranked[0])) is not None:
        first = ranked[0]
        is_above_floor = is_raised(first, frame, range_image)
        is_close_up = is_laden(first, range_image) and first.extent < CLOSE_UP
        doubt = doubt_about(appearance, is_above_floor, is_close_up, frame.up is not None) or doubt
    surfaces = tuple(level.surface(is_floor=level is floor) for level in ranked)
    return PlaneDetection(range_image, tuple(ranked), surfaces, doubt)


def _level_planes(
    range_image: RangeImage, surfels: Surfels, up: np.ndarray, chances: np.ndarray | None
) -> list[SupportPlane]:
    """Objects get planes of their own, or a stack of plates would tilt a small table's."""
    if chances is None:
        return find_support_planes(range_image, surfels, up)
    cells = range_image.grid.locate(surfels.points.astype(np.float32))
    on_object = chances[..., Semantic.STANDING].take(cells) > 0.5
    levels = find_support_planes(range_image, surfels[np.flatnonzero(~on_object)], up)
    levels += missed_planes(range_image, chances[..., Semantic.SURFACE] > 0.5, levels, up)
    return levels + find_support_planes(range_image, surfels[np.flatnonzero(on_object)], up)


def find_surfaces(frame: Frame) -> tuple[Surface, ...]:
    """Every level surface, the work surface first."""
    return detect_planes(frame).surfaces
