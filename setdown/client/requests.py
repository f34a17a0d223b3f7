"""What the hand holds and where that should go, from plain Python values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields
from placement_planner.messages import held_object_fields
from placement_planner.request import Footprint, PlacementRequest, Side, Target
from placement_planner.request_messages import point_fields
from placement_planner.robot.held_object import HeldObject


@dataclass(frozen=True)
class Request:
    """`make_request` builds one."""

    held: HeldObject
    frame: str = "base_link"
    """Of the points in the object's request."""
    near: tuple[str, np.ndarray] | None = None
    """A frame, and a point in it to be near."""
    within: float | None = None

    @property
    def fields(self) -> Fields:
        """Those of a PlacementRequest message."""
        fields = held_object_fields(self.held, self.frame)
        if self.near is not None:
            fields["preferred"] = point_fields(self.near[1], self.near[0])
            fields["preferred_radius"] = self.within or 0.0
        return fields


def make_request(
    footprint: float | tuple[float, float],
    height: float = PlacementRequest.height,
    *,
    grasp_width: float | None = None,
    mass: float | None = None,
    object_pose: ArrayLike | None = None,
    near: ArrayLike | None = None,
    within: float | None = None,
    on: str | ArrayLike | None = None,
    beside: str | ArrayLike | None = None,
    side: str = "any",
    gap: float | None = None,
    yaw: float | None = None,
    pack: bool = False,
    max_drop: float = 0.0,
    frame: str = "base_link",
) -> Request:
    """Checks and bundles a request. Units are metres, kilograms and radians.

    Args:
        footprint: A diameter, or a length and a width.
        height: From the object's base to its top.
        grasp_width: Between the fingers; by default at most the footprint's width.
        mass: If it is known.
        object_pose: 4x4, of the middle of its base in the tool's frame. By default it is upright
            now, with its middle between the fingertips.
        near: x, y and z of a place to be near.
        within: No spot farther than this from `near` will do.
        on: A tray, plate or bin to stand on: a recognized name, or a point.
        beside: Likewise, something to stand next to.
        side: Of that, as the robot sees it: any, left, right, front or behind.
        gap: Between the two.
        yaw: From the robot's forward direction to the object's x axis.
        pack: Fill the surface from the back.
        max_drop: How far it may fall where the hand cannot reach the surface.
        frame: The TF frame of the points.

    Raises:
        InputError: Naming the argument that makes no sense.
    """
    sizes = np.ravel(footprint).tolist()
    if len(sizes) not in (1, 2):
        raise InputError("footprint must be a diameter, or a length and a width")
    if side.upper() not in Side.__members__:
        raise InputError(f"side is {side!r}, but must be any, left, right, front or behind")
    if within is not None and (near is None or not within > 0):
        raise InputError("within needs a radius above 0, and a place given with near")
    wanted = PlacementRequest(
        Footprint(*sizes),
        height,
        grasp_width,
        on=_target(on, "on"),
        beside=_target(beside, "beside"),
        side=Side[side.upper()],
        gap=gap,
        yaw=yaw,
        pack=pack,
        max_drop=max_drop,
    )
    pose = None if object_pose is None else _array(object_pose, (4, 4), "object_pose")
    place = None if near is None else (frame, _array(near, (3,), "near"))
    return Request(HeldObject(wanted, pose, mass), frame, place, within)


def _target(value: str | ArrayLike | None, name: str) -> Target | None:
    if value is None:
        return None
    return Target(value) if isinstance(value, str) else Target.at(_array(value, (3,), name))


def _array(value: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    try:
        array = np.array(value, float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.shape != shape or not np.isfinite(array).all():
        raise InputError(f"{name} must be {' x '.join(map(str, shape))} finite numbers")
    return array
