"""Finds which way is up in a sweep's cloud, and where the floor is."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import cos, radians

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import unit
from clutter_perception.messages.transforms import Lookup, MissingTransform
from clutter_perception.settings import Settings, setting
from clutter_perception.surfaces.planes import find_planes
from clutter_perception.surfaces.range_image import to_range_image
from clutter_perception.surfaces.surfels import find_surfels

STEEPEST_LEAN = radians(50)
"""Of the cloud's z axis from the vertical, for the floor to be told from a wall."""
NEAREST_FLOOR = 0.8
"""Metres under the scanner. A plane that is nearer may be a table."""
SMALLEST_FLOOR = 0.1
"""Square metres."""
NARROWEST_TRIANGLE = 0.1


@dataclass(frozen=True)
class LevellingSettings(Settings):
    level_by: str = setting(
        "tf",
        "where up comes from: the z axis of upright_frame, the floor in the sweep, or floor_points",
        choices=("tf", "floor", "points"),
    )
    upright_frame: str = setting(
        "base_link", "a frame whose z axis points up; if TF has none, the floor is used"
    )
    floor_points: tuple[float, ...] = setting(
        (0.0,) * 9, "x, y and z of three points on the floor, in the frame of the cloud"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.level_by != "points":
            return
        if len(self.floor_points) != 9 or not np.isfinite(self.floor_points).all():
            raise InputError(f"floor_points is {list(self.floor_points)}, but must be nine numbers")
        a, b, c = np.reshape(self.floor_points, (3, 3))
        if (
            np.linalg.norm(np.cross(b - a, c - a))
            <= NARROWEST_TRIANGLE * np.linalg.norm([b - a, c - b, a - c], axis=1).max()
        ):
            raise InputError(
                f"floor_points must be three points that are {NARROWEST_TRIANGLE} m or more off one line"
            )


def level(frame: Frame, settings: LevellingSettings, lookup: Lookup) -> Frame:
    """The frame with its `up`, and its `floor_level` if that comes with it. With no floor in sight,
    as it was."""
    if settings.level_by == "points":
        a, b, c = np.reshape(settings.floor_points, (3, 3))
        normal = unit(np.cross(b - a, c - a))
        up = normal if normal @ (frame.origin - a) > 0 else -normal
        return replace(frame, up=up, floor_level=float(up @ a))
    if settings.level_by == "tf":
        with suppress(MissingTransform):
            return replace(
                frame, up=lookup(frame.frame_id, settings.upright_frame, frame.stamp_ns)[:3, 2]
            )
    return _level_by_floor(frame)


def _level_by_floor(frame: Frame) -> Frame:
    """Of the large planes that face up, the floor is the lowest of those parallel to the most
    upright one."""
    planes = find_planes(find_surfels(to_range_image(frame)), most=8)
    planes = [
        plane
        for plane in planes
        if plane.normal[2] > cos(STEEPEST_LEAN) and plane.area > SMALLEST_FLOOR
    ]
    if not planes:
        return frame
    upmost = max(planes, key=lambda plane: plane.normal[2])
    parallel = [plane for plane in planes if plane.normal @ upmost.normal > cos(radians(20))]
    floor = max(parallel, key=lambda plane: float(plane.heights(frame.origin)))
    if floor.heights(frame.origin) < NEAREST_FLOOR:
        return frame
    return replace(frame, up=floor.normal, floor_level=float(floor.normal @ floor.center))
