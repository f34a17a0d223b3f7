"""From a sensor's messages and TF to a frame. The segmenter node and bag replay share it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame, Photo
from clutter_perception.head.registration import register
from clutter_perception.messages.basics import frame_name, read_stamp
from clutter_perception.messages.camera_info import read_camera_info
from clutter_perception.messages.images import read_color, read_depth
from clutter_perception.messages.lens import LensSettings
from clutter_perception.messages.transforms import Lookup, MissingTransform
from clutter_perception.robot.description import Robot
from clutter_perception.robot.self_filter import PADDING, cut_out, robot_spheres
from clutter_perception.settings import setting


@dataclass(frozen=True)
class SensorSettings(LensSettings):
    level_frame: str = setting(
        "", "a TF frame whose z points up; with none, up is found from the data"
    )
    floor_frame: str = setting(
        "", "a level TF frame whose origin is on the floor, such as base_footprint"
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

    def camera(self, settings: LensSettings) -> Camera:
        return read_camera_info(self.info, settings.is_rectified(self.topic))


def read_rgbd(depth: Shot, color: Shot | None, settings: SensorSettings, lookup: Lookup) -> Frame:
    """Images of one optical frame are taken as registered. Those of two are registered through
    TF."""
    is_registered = color is not None and (
        color.frame_id == depth.frame_id or not color.frame_id or not depth.frame_id
    )
    if depth.info is None and color is not None and is_registered:
        depth = depth._replace(info=color.info)
    if depth.info is None:
        raise InputError(f"there is no camera_info for {depth.topic}")
    camera = depth.camera(settings)
    stamp_ns = read_stamp(depth.image.header.stamp)
    frame = Frame(
        camera.back_project(read_depth(depth.image)), stamp_ns=stamp_ns, frame_id=depth.frame_id
    )
    if color is None:
        return frame
    image = read_color(color.image)
    photo_ns = read_stamp(color.image.header.stamp)
    if is_registered:
        image = _scaled(image, camera)
        return replace(frame, colors=image, photo=Photo(image, camera, stamp_ns=photo_ns))
    problem = (
        f"the depth (in {depth.frame_id!r}) is not registered to the colour (in {color.frame_id!r})"
    )
    if color.info is None:
        raise InputError(f"{problem}, and there is no camera_info for {color.topic}")
    try:
        transform_depth_to_color = lookup(color.frame_id, depth.frame_id, stamp_ns)
    except MissingTransform as error:
        raise MissingTransform(f"{problem}, and {error}") from None
    return register(frame, Photo(image, color.camera(settings), transform_depth_to_color, photo_ns))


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


def locate(frame: Frame, settings: SensorSettings, lookup: Lookup) -> Frame:
    """The frame with the origin, up and floor that TF gives. An up that it has already is kept."""
    if settings.sensor_frame:
        frame = replace(
            frame, origin=lookup(frame.frame_id, settings.sensor_frame, frame.stamp_ns)[:3, 3]
        )
    if frame.up is None and (level_frame := settings.level_frame or settings.floor_frame):
        frame = replace(frame, up=lookup(frame.frame_id, level_frame, frame.stamp_ns)[:3, 2])
    if frame.up is not None and frame.floor_level is None and settings.floor_frame:
        on_floor = lookup(frame.frame_id, settings.floor_frame, frame.stamp_ns)[:3, 3]
        frame = replace(frame, floor_level=float(frame.up @ on_floor))
    return frame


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
