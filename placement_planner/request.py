"""What is to be set down, and where."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.errors import InputError

TIPPING_SHARE = 0.5
"""Of the object's tipping angle, by which a surface may slope. Its weight may sit high in it."""
LARGEST_OBJECT = 1.0
"""Metres, in any direction."""
HIGHEST_DROP = 0.5
WIDEST_GAP = 0.5
"""Metres."""


@dataclass(frozen=True)
class Footprint:
    """The outline of an object's base: a circle, or with a `width` a rectangle.

    Attributes:
        length: The diameter, or the side along the object's x axis, in metres.
        width: The side along its y axis, in metres.
    """

    length: float
    width: float | None = None

    def __post_init__(self) -> None:
        for size in (self.length, self.width):
            if size is not None:
                _check_size("footprint", size)

    @property
    def is_round(self) -> bool:
        return self.width is None

    @property
    def half_sizes(self) -> tuple[float, float]:
        """Half the extent along the object's x and y."""
        return self.length / 2, (self.length if self.width is None else self.width) / 2

    @property
    def diameter(self) -> float:
        """Of the smallest circle that holds it."""
        return self.length if self.width is None else float(np.hypot(self.length, self.width))

    def tipping_angle(self, height: float) -> float:
        """The tilt, in radians, at which an even solid of this `height` in metres falls over."""
        return float(np.arctan(min(self.half_sizes) / (height / 2)))


@dataclass(frozen=True)
class Region:
    """A level disc, in the cloud's frame, on the surface under its centre. With no radius it is a
    place to be near, and rules nothing out."""

    center: np.ndarray
    radius: float | None = None


@dataclass(frozen=True)
class Target:
    """Something in the scene, by its place or by what it is.

    Attributes:
        name: Of a recognized object, or of a category.
        points: (n, 3), in the cloud's frame: a point on or in each thing that is meant. For a name,
            `placement_planner.targets.locate_targets` fills them in.
        is_category: Whether the name turned out to be a category's.
        recognized: If nothing had that name, the names that were there.
    """

    name: str = ""
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    is_category: bool = False
    recognized: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.name and not len(self.points):
            raise InputError("a target needs a point or a name")
        if self.points.shape[1:] != (3,) or not np.isfinite(self.points).all():
            raise InputError("a target's point must be three finite numbers")

    @classmethod
    def at(cls, point: ArrayLike) -> "Target":
        """The thing at x, y and z."""
        return cls(points=np.array([point], float))


class Side(IntEnum):
    """Of a target, as the robot sees it. The numbers are those of the PlacementRequest message."""

    ANY = 0
    LEFT = 1
    RIGHT = 2
    FRONT = 3
    BEHIND = 4


@dataclass(frozen=True)
class PlacementRequest:
    """The object's frame has its origin in the middle of its base and z up. The fingers close along
    its y axis."""

    footprint: Footprint
    height: float = 0.10
    """Metres from the object's base to its top."""
    grasp_width: float | None = None
    """Metres between the fingers. By default, the footprint's extent along y."""
    robot: np.ndarray | None = None
    """Where the arm comes from, in the cloud's frame. By default, the sensor."""
    preferred: Region | None = None
    """A place to be near, or a disc to stay within."""
    is_way_checked: bool = False
    """An arm will check its whole way in 3D. Then no straight way in is asked for, and spots may be
    close together."""
    on: Target | None = None
    """A tray, plate, mat, box or bin, whose top or floor is then the surface."""
    max_drop: float = 0.0
    """Metres that the object may fall where the hand cannot reach the surface."""
    beside: Target | None = None
    """Something to stand next to."""
    side: Side = Side.ANY
    """Of that."""
    gap: float | None = None
    """Metres between the two. By default, as little as is safe."""
    yaw: float | None = None
    """Radians about up, from the robot's forward direction to the object's x axis. By default, any."""
    pack: bool = False
    """Fill the surface from the back, and leave room for the next object."""
    forward: np.ndarray | None = None
    """Where the robot faces, in the cloud's frame. By default, where the sensor looks."""
    hand: np.ndarray | None = None
    """Where the hand holds the object now, in that frame, if an arm is to take it from there."""

    def __post_init__(self) -> None:
        _check_size("height", self.height)
        if self.grasp_width is not None:
            _check_size("grasp width", self.grasp_width)
        if self.robot is not None and not np.isfinite(self.robot).all():
            raise InputError("the robot's position must be three finite numbers")
        if self.preferred is not None and not np.isfinite(self.preferred.center).all():
            raise InputError("the preferred place must be three finite numbers")
        _check_distance("drop", self.max_drop, HIGHEST_DROP)
        if self.gap is not None:
            _check_distance("gap", self.gap, WIDEST_GAP)
        if self.beside is None and (self.side != Side.ANY or self.gap is not None):
            raise InputError("a side or a gap needs something to be beside")
        if self.yaw is not None and not math.isfinite(self.yaw):
            raise InputError("the yaw must be a finite number of radians")


def _check_distance(name: str, distance: float, most: float) -> None:
    if not 0 <= distance <= most:
        raise InputError(f"the {name} is {distance:g}, but must be in metres, from 0 to {most:g}")


def _check_size(name: str, size: float) -> None:
    if not 0 < size <= LARGEST_OBJECT:
        raise InputError(
            f"the {name} is {size:g}, but must be in metres, above 0 and at most {LARGEST_OBJECT:g}"
        )
