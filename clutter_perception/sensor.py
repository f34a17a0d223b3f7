"""From a sensor's messages and TF to a frame. The segmenter node and bag replay share it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from clutter_perception.axes import true_axes
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.limits import check_readings
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import rigid
from clutter_perception.head.registration import register
from clutter_perception.messages.basics import frame_name, read_stamp
from clutter_perception.messages.camera_info import read_camera_info, read_whole_camera
from clutter_perception.messages.clouds import read_cloud
from clutter_perception.messages.images import read_color, read_depth
from clutter_perception.messages.lens import LensSettings
from clutter_perception.messages.transforms import Lookup, MissingTransform
from clutter_perception.plausibility import ScanSettings, StreamJudge
from clutter_perception.robot.description import Robot
from clutter_perception.robot.self_filter import PADDING, cut_out, robot_spheres
from clutter_perception.settings import setting

SAME_LENS = 0.03
"""The share of the image by which one lens's raw and rectified calibrations may differ."""

Links = dict[tuple[str, str], np.ndarray]
"""{(parent, child): transform_child_to_parent}"""


@dataclass(frozen=True)
class SensorSettings(LensSettings, ScanSettings):
    level_frame: str = setting("", "a TF frame whose z points up")
    level_frames: tuple[str, ...] = setting(
        ("base_footprint", "base_link", "odom", "map", "world"),
        "with no level_frame, the first of these that TF joins to the sensor gives up; "
        "with none of them, up is found from the data",
    )
    floor_frame: str = setting(
        "", "a level TF frame whose origin is on the floor, such as base_footprint"
    )
    floor_frames: tuple[str, ...] = setting(
        ("base_footprint",),
        "with no floor_frame, the first of these that TF joins to the sensor gives the floor",
    )
    color_frame: str = setting(
        "", "the colour camera's TF frame, if its images name the depth's but are not registered"
    )
    sensor_frame: str = setting(
        "", "the sensor's TF frame, for a cloud that has been moved into another frame"
    )
    max_stamp_gap: float = setting(
        0.1, "seconds by which a depth image and its colour image may differ", 0.0, 10.0
    )
    use_color: bool = setting(
        True, "pair depth images with colour; without it, flat things such as paper are missed"
    )
    robot_padding: float = setting(
        PADDING, "metres around the robot's own shape that are cut from the scan", 0.0, 0.2
    )


class Shot(NamedTuple):
    """An image message, the topic that it came on, and its camera's CameraInfo if there is one."""

    image: Any
    topic: str
    info: Any

    @property
    def frame_id(self) -> str:
        return frame_name(self.image.header.frame_id)

    def camera(self, settings: SensorSettings) -> Camera:
        is_rectified = settings.is_rectified(self.topic)
        read_whole_camera(self.info, is_rectified).check_fits_image(settings.off_center)
        return read_camera_info(self.info, is_rectified)


def read_points(cloud: Any, settings: SensorSettings) -> Frame:
    """The frame of a sensor's PointCloud2."""
    return settings.corrected_cloud(read_cloud(cloud))


def read_rgbd(depth: Shot, color: Shot | None, settings: SensorSettings, lookup: Lookup) -> Frame:
    """Images of one optical frame and one lens are taken as registered. Those of two frames are
    registered through TF."""
    is_registered = (
        color is not None
        and not settings.color_frame
        and (color.frame_id == depth.frame_id or not color.frame_id or not depth.frame_id)
    )
    if depth.info is None and color is not None and is_registered:
        depth = depth._replace(info=color.info)
    if depth.info is None:
        raise InputError(f"there is no camera_info for {depth.topic}")
    camera = depth.camera(settings)
    stamp_ns = read_stamp(depth.image.header.stamp)
    points = camera.back_project(read_depth(depth.image, settings.metres_per_unit))
    frame = settings.corrected_depth(Frame(points, stamp_ns=stamp_ns, frame_id=depth.frame_id))
    if color is None:
        return frame
    image = read_color(color.image)
    photo_ns = read_stamp(color.image.header.stamp)
    if is_registered:
        _check_one_lens(camera, color, settings)
        image = _scaled(image, camera)
        return replace(frame, colors=image, photo=Photo(image, camera, stamp_ns=photo_ns))
    color_frame = frame_name(settings.color_frame) or color.frame_id
    problem = (
        f"the depth (in {depth.frame_id!r}) is not registered to the colour (in {color_frame!r})"
    )
    if color.info is None:
        raise InputError(f"{problem}, and there is no camera_info for {color.topic}")
    try:
        transform_depth_to_color = lookup(color_frame, depth.frame_id, stamp_ns)
    except MissingTransform as error:
        raise MissingTransform(f"{problem}, and {error}") from None
    return register(frame, Photo(image, color.camera(settings), transform_depth_to_color, photo_ns))


def _check_one_lens(depth_camera: Camera, color: Shot, settings: SensorSettings) -> None:
    if color.info is None:
        return
    try:
        color_camera = read_camera_info(color.info, settings.is_rectified(color.topic))
    except InputError:
        return  # a registered image needs no calibration of its own
    views = [one.matrix[:2] / [[one.width], [one.height]] for one in (depth_camera, color_camera)]
    if np.abs(views[0] - views[1]).max() > SAME_LENS:
        raise InputError(
            f"the depth is not registered to the colour: both name the frame {color.frame_id!r}, but their "
            "camera_infos are of two lenses; use the aligned depth, or give the colour's TF frame with --color-frame"
        )


def _scaled(image: np.ndarray, camera: Camera) -> np.ndarray:
    rows, columns = image.shape[:2]
    if rows * camera.width != columns * camera.height:
        raise InputError(
            f"the colour image is {columns}x{rows} and the depth {camera.width}x{camera.height}: "
            "they cannot be the same view, though they name the same frame"
        )
    size = camera.width, camera.height
    return (
        image if (columns, rows) == size else cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    )


class Intake:
    """Makes one sensor's frames ready to be segmented: placed by TF, and judged."""

    def __init__(self, add_links: Callable[[Links], None]) -> None:
        """`add_links` puts static links on TF, for a scan that is not in the frame that it names."""
        self._add_links = add_links
        self._linked: set[str] = set()
        self._judge = StreamJudge()

    def take(self, frame: Frame, settings: SensorSettings, lookup: Lookup) -> Frame:
        """Raises an `InputError` if the frame cannot be used."""
        frame = self._in_true_frame(locate(frame, settings, lookup))
        check_readings(frame, "the scan")
        self._judge.check(frame, settings)
        return frame

    def _in_true_frame(self, frame: Frame) -> Frame:
        if (axes := true_axes(frame)) is None:
            return frame
        name, rotation_true_to_named = axes
        if name not in self._linked:
            self._add_links({(frame.frame_id, name): rigid(rotation_true_to_named)})
            self._linked.add(name)
        up = None if frame.up is None else frame.up @ rotation_true_to_named
        return replace(frame, frame_id=name, up=up)


def locate(frame: Frame, settings: SensorSettings, lookup: Lookup) -> Frame:
    """The frame with the origin, up and floor that TF gives. An up that it has already is kept."""
    if settings.sensor_frame:
        frame = replace(
            frame, origin=lookup(frame.frame_id, settings.sensor_frame, frame.stamp_ns)[:3, 3]
        )
    if frame.up is None and (level := find_level_frame(frame, settings, lookup)):
        frame = replace(frame, up=level[1][:3, 2])
    if frame.up is not None and frame.floor_level is None:
        floor = _find_frame(frame, settings.floor_frame, settings.floor_frames, lookup)
        if floor is not None:
            frame = replace(frame, floor_level=float(frame.up @ floor[1][:3, 3]))
    return frame


def find_level_frame(
    frame: Frame, settings: SensorSettings, lookup: Lookup
) -> tuple[str, np.ndarray] | None:
    """The name of the TF frame that gives up, and its pose in the scan."""
    chosen = settings.level_frame or settings.floor_frame
    return _find_frame(frame, chosen, settings.level_frames, lookup)


def _find_frame(
    frame: Frame, chosen: str, usual: tuple[str, ...], lookup: Lookup
) -> tuple[str, np.ndarray] | None:
    """The frame that the user chose, which TF must have; or else the first usual one that it has."""
    if chosen:
        return chosen, lookup(frame.frame_id, chosen, frame.stamp_ns)
    for name in usual:
        with suppress(MissingTransform):
            return name, lookup(frame.frame_id, name, frame.stamp_ns)
    return None


def without_robot(
    frame: Frame, robot: Robot, settings: SensorSettings, lookup: Lookup
) -> tuple[Frame, list[str]]:
    """The frame with the robot cut out, and the links that TF could not place. Those stay in, as
    clutter."""
    poses = {}
    for link in robot.shaped_links:
        with suppress(MissingTransform):
            poses[link] = lookup(frame.frame_id, link, frame.stamp_ns)
    if poses:
        frame = cut_out(frame, robot_spheres(robot, poses), settings.robot_padding)
    return frame, [link for link in robot.shaped_links if link not in poses]
