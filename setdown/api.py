"""Setdown from Python: safe spots and objects' names, each in one call from an RGB-D picture."""

from dataclasses import replace
from functools import cache
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.limits import check_point_count, check_readings
from clutter_perception.frame import Frame
from clutter_perception.pixels import as_depth
from clutter_perception.plausibility import ScanSettings, check_scan
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest, Region, Side, Target
from placement_planner.targets import focus_of, needs_objects
from recognition.detection import Detection
from recognition.recognizer import Recognizer, RecognizerSettings
from setdown.named_targets import check_names, locate_in_views


def find_spots(
    color: ArrayLike,
    depth: ArrayLike,
    camera: Camera | ArrayLike,
    footprint: float | tuple[float, float],
    height: float = PlacementRequest.height,
    *,
    robot: ArrayLike | None = None,
    prefer: ArrayLike | None = None,
    within: float | None = None,
    on: ArrayLike | str | None = None,
    beside: ArrayLike | str | None = None,
    side: str = "any",
    gap: float | None = None,
    yaw: float | None = None,
    pack: bool = False,
    max_drop: float = 0.0,
    objects: str | PathLike[str] | Recognizer | None = None,
    **scan: Any,
) -> Plan:
    """Finds the safe spots for an object.

    Args:
        color: The RGB image. With OpenCV's, pass `image[..., ::-1]`.
        depth: The depth image, registered to the colour pixel for pixel.
        camera: Their 3x3 camera matrix, or a `Camera`.
        footprint: The diameter of the object's base, or its length and width, in metres.
        height: The object's, in metres.
        robot: Where the arm comes from, in the camera's frame. By default, the camera.
        prefer: A point to be near. It picks the table or the board under it.
        within: Metres from that point beyond which no spot is offered.
        on: A tray, plate, mat, box or bin to take for the surface: a point of it, or the name or
            category of one of the `objects`.
        beside: Something to stand next to, given likewise.
        side: Of that, as the robot sees it: "left", "right", "front", "behind" or "any".
        gap: Metres between the two.
        yaw: Radians from the robot's forward direction to the object's length, to the left.
        pack: Whether to fill the surface from the back, and leave room for the next object.
        max_drop: Metres that the object may fall where the fingers cannot reach the surface.
        objects: For a target with a name; as for `name_objects`.
        **scan: Any other argument of `make_frame`.

    Returns:
        Its `candidates` are the spots, best first, each with a `position` in metres in the camera's
        optical frame. With none, its `reason` says why.

    Raises:
        InputError: An argument cannot be used. The message says why.
    """
    if within is not None and (prefer is None or not within > 0):
        raise InputError("within needs a radius above 0, and a point given as prefer")
    if side.upper() not in Side.__members__:
        raise InputError(f"side is {side!r}, but must be left, right, front, behind or any")
    request = PlacementRequest(
        Footprint(*np.atleast_1d(footprint).tolist()),
        height,
        robot=None if robot is None else np.array(robot, float),
        preferred=None if prefer is None else Region(Target.at(prefer).points[0], within),
        on=_target(on),
        max_drop=max_drop,
        beside=_target(beside),
        side=Side[side.upper()],
        gap=gap,
        yaw=yaw,
        pack=pack,
    )
    frame = make_frame(color, depth, camera, **scan)
    recognizer = _recognizer(objects) if objects is not None and needs_objects(request) else None
    check_names(request, recognizer)
    if recognizer is not None:
        request = locate_in_views(request, [(frame, np.eye(4))], _segmenter(), recognizer)
    segmentation = _segmenter().segment(frame, focus_of(request))
    return plan_placement(frame, segmentation, request, PlannerSettings())


def name_objects(
    color: ArrayLike,
    depth: ArrayLike,
    camera: Camera | ArrayLike,
    objects: str | PathLike[str] | Recognizer,
    **scan: Any,
) -> tuple[Detection, ...]:
    """Names the objects on the work surface.

    Args:
        color: As for `find_spots`.
        depth: Likewise.
        camera: Likewise.
        objects: The folder of a library from `setdown enroll`; or, so that many calls open it only
            once, a `Recognizer`.
        **scan: Any other argument of `make_frame`.

    Returns:
        One detection for each object, with its `name` (None if it is unknown), `score` and `box`.
    """
    frame = make_frame(color, depth, camera, **scan)
    return _recognizer(objects).recognize(frame, _segmenter().segment(frame))


def make_frame(
    color: ArrayLike,
    depth: ArrayLike,
    camera: Camera | ArrayLike,
    *,
    up: ArrayLike | None = None,
    depth_scale: float = 0.0,
    depth_along: str = "auto",
    off_center: bool = False,
) -> Frame:
    """The frame of an RGB-D picture, checked as one from a file is.

    Args:
        color: As for `find_spots`.
        depth: Likewise.
        camera: Likewise.
        up: The direction against gravity, in the camera's frame. By default, found from the data.
        depth_scale: As the option --depth-scale: the metres in one unit of the depth.
        depth_along: As --depth-along: "axis" or "ray".
        off_center: As --off-center: accept the camera matrix of a cropped image.
    """
    settings = ScanSettings(depth_scale, depth_along, off_center)
    rows, columns = as_depth(depth).shape
    check_point_count(rows * columns, "the depth")
    if not isinstance(camera, Camera):
        camera = Camera.from_matrix(camera, columns, rows)
    frame = Frame.from_depth(depth, color, camera, settings.metres_per_unit)
    camera.check_fits_image(off_center)
    frame = replace(settings.corrected_depth(frame), up=None if up is None else np.asarray(up))
    check_readings(frame, "the depth")
    check_scan(frame, settings, is_origin_known=True)
    return frame


def _target(given: ArrayLike | str | None) -> Target | None:
    if given is None:
        return None
    return Target(given) if isinstance(given, str) else Target.at(given)


def _recognizer(objects: str | PathLike[str] | Recognizer) -> Recognizer:
    if isinstance(objects, Recognizer):
        return objects
    return Recognizer(RecognizerSettings(fspath(objects)))


@cache
def _segmenter() -> Segmenter:
    return Segmenter(SegmenterSettings())
