"""The level surfaces of a scene, in their order."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Surface
from clutter_perception.semantics import Semantic
from clutter_perception.surfaces.cabinets import group_boards
from clutter_perception.surfaces.evidence import Appearance, Doubt, doubt_about
from clutter_perception.surfaces.range_image import RangeImage, to_range_image
from clutter_perception.surfaces.ranking import (
    is_floor,
    is_furniture,
    is_laden,
    is_raised,
    lies_on,
    merit,
)
from clutter_perception.surfaces.support_planes import (
    SupportPlane,
    find_support_planes,
    missed_planes,
)
from clutter_perception.surfaces.surfels import Surfels, find_surfels
from clutter_perception.surfaces.up import Up, find_up

CLOSE_UP = 1.5
"""Square metres. A plane that goes on for more, with no edge in view, is seldom a table."""
ON_ANOTHER = 0.1
"""The share of its merit that is left to a level which lies on a larger one."""
LOWEST_BOARD = 0.04
"""Metres above the floor."""


@dataclass(frozen=True)
class PlaneDetection:
    range_image: RangeImage
    levels: tuple[SupportPlane, ...] = ()
    """The work surface first."""
    surfaces: tuple[Surface, ...] = ()
    """The same, as later stages see them."""
    doubts: tuple[Doubt, ...] = ()
    """Why each may be no work surface."""
    cabinets: tuple[int, ...] = ()
    """A number for each, which the boards of one cabinet share."""
    is_on_another: tuple[bool, ...] = ()
    """Whether each seems to be the top of a thing on another."""

    def is_work_surface(self, index: int) -> bool:
        """Whether it is a table or a board in its own right."""
        return self.doubts[index] is Doubt.NONE and not self.is_on_another[index]


@dataclass
class _Level:
    """A level plane, with what has been found out about it."""

    support: SupportPlane
    appearance: Appearance | None
    cabinet: int
    is_board: bool = False
    is_floor: bool = False
    is_on_another: bool = False
    is_on_floor: bool = False
    """It is the top of something left on the floor."""


def detect_planes(frame: Frame) -> PlaneDetection:
    """By geometry alone."""
    return detect_planes_in(frame, to_range_image(frame), None)


def detect_planes_in(
    frame: Frame,
    range_image: RangeImage,
    chances: np.ndarray | None,
    last_up: np.ndarray | None = None,
) -> PlaneDetection:
    """Finds the level surfaces, and ranks them.

    Args:
        frame: The scan.
        range_image: Its range image.
        chances: (rows, columns, classes): each cell's probability of each `Semantic` class.
        last_up: What was found to be up in an earlier frame. It spares the search, but unlike the
            frame's own `up` it does not prove that a plane is level.
    """
    surfels = find_surfels(range_image)
    known_up = last_up if frame.up is None else frame.up
    up = find_up(range_image, surfels, chances) if known_up is None else Up(known_up, False)
    if up is None:
        return PlaneDetection(range_image)
    planes = _level_planes(range_image, surfels, up.direction, chances)
    ranked = _ranked(_classified(planes, frame, range_image, chances), range_image)
    return PlaneDetection(
        range_image,
        levels=tuple(level.support for level in ranked),
        surfaces=tuple(level.support.surface(level.is_floor) for level in ranked),
        doubts=tuple(_doubt(level, frame, range_image, up) for level in ranked),
        cabinets=tuple(level.cabinet for level in ranked),
        is_on_another=tuple(level.is_on_another for level in ranked),
    )


def _classified(
    planes: list[SupportPlane], frame: Frame, range_image: RangeImage, chances: np.ndarray | None
) -> list[_Level]:
    """Tells the boards of cabinets, the parts of the floor, and the tops of things."""
    appearances = [
        None if chances is None else Appearance.of(one.plane, range_image, chances)
        for one in planes
    ]
    cabinets = group_boards(planes, appearances)
    levels = [_Level(*found) for found in zip(planes, appearances, cabinets, strict=True)]
    for level in levels:
        is_stacked = cabinets.count(level.cabinet) > 1
        level.is_board = is_stacked and _may_be_off_the_floor(level, frame)
        level.is_floor = not level.is_board and is_floor(
            level.support, planes, frame, range_image, level.appearance
        )
    tables = [level for level in levels if not level.is_floor]
    for level in tables:
        others = [other.support for other in tables if other.cabinet != level.cabinet]
        level.is_on_another = not level.is_board and any(
            lies_on(level.support, other) for other in others
        )
    return levels


def _may_be_off_the_floor(level: _Level, frame: Frame) -> bool:
    """With neither TF nor a picture, the lowest of a stack may be the floor under a table."""
    if frame.up is not None and frame.floor_level is not None:
        return bool(level.support.plane.center @ frame.up - frame.floor_level > LOWEST_BOARD)
    return level.appearance is not None


def _ranked(levels: list[_Level], range_image: RangeImage) -> list[_Level]:
    """The work surface first, a cabinet's boards together, and the floor, made one, after all the
    furniture."""

    def rank(level: _Level) -> float:
        appearance = level.appearance
        odds = 1.0 if appearance is None else 0.05 + appearance.table + appearance.floor / 2
        return -odds * merit(level.support, range_image) * ON_ANOTHER**level.is_on_another

    tables = sorted((level for level in levels if not level.is_floor), key=rank)
    cabinets = [level.cabinet for level in tables]
    tables.sort(key=lambda level: cabinets.index(level.cabinet))
    floor_parts = [level.support.plane.surfels for level in levels if level.is_floor]
    if not floor_parts:
        return tables
    whole = SupportPlane.of(reduce(add, floor_parts), range_image.origin)
    floor = _Level(whole, None, cabinet=-1, is_floor=True)
    for level in tables:
        level.is_on_floor = not (level.is_board or is_furniture(level.support, whole))
    furniture = [level for level in tables if not level.is_on_floor]
    return [*furniture, floor, *(level for level in tables if level.is_on_floor)]


def _doubt(level: _Level, frame: Frame, range_image: RangeImage, up: Up) -> Doubt:
    if level.is_floor or level.is_on_floor:
        return Doubt.FLOOR
    doubt = Doubt.NONE
    if level.appearance is not None:
        support = level.support
        is_above_floor = level.is_board or is_raised(support, frame, range_image)
        is_close_up = is_laden(support, range_image) and support.extent < CLOSE_UP
        doubt = doubt_about(level.appearance, is_above_floor, is_close_up, frame.up is not None)
    return Doubt.UP if doubt is Doubt.NONE and up.is_doubtful else doubt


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
