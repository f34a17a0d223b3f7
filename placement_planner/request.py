"""What is to be set down."""

from dataclasses import dataclass, field

import numpy as np

from clutter_perception.errors import InputError

LARGEST_OBJECT = 1.0
"""Metres, in any direction."""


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
    """A level disc, in the cloud's frame. With no radius it is a place to be near, and rules
    nothing out."""

    center: np.ndarray
    radius: float | None = None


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
    taken: tuple[Region, ...] = field(default=())
    """Discs, in the cloud's frame, that are occupied whatever the scan shows: where objects were
    just set down."""
    is_way_checked: bool = False
    """An arm will check its whole way in 3D. Then no straight way in is asked for, and spots may be
    close together."""

    def __post_init__(self) -> None:
        _check_size("height", self.height)
        if self.grasp_width is not None:
            _check_size("grasp width", self.grasp_width)
        if self.robot is not None and not np.isfinite(self.robot).all():
            raise InputError("the robot's position must be three finite numbers")


def _check_size(name: str, size: float) -> None:
    if not 0 < size <= LARGEST_OBJECT:
        raise InputError(
            f"the {name} is {size:g}, but must be in metres, above 0 and at most {LARGEST_OBJECT:g}"
        )
