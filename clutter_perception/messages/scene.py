"""A segmented frame as two messages with one header: the labelled cloud or the readings, and
setdown_interfaces/Scene."""

from dataclasses import replace
from typing import Any

import numpy as np

from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import (
    Fields,
    header_fields,
    pose_fields,
    read_pose,
    read_stamp,
    read_vector,
    vector_fields,
)
from clutter_perception.messages.camera_info import camera_info_fields, read_camera_info
from clutter_perception.messages.clouds import read_labels
from clutter_perception.messages.images import image_fields, read_color
from clutter_perception.messages.readings import read_points
from clutter_perception.segmentation import HazardMap, Segmentation, Surface
from clutter_perception.view_grid import ViewGrid


def _level_fields(frame: Frame) -> Fields:
    return {
        "up": vector_fields(np.zeros(3) if frame.up is None else frame.up),
        "floor_level": np.nan if frame.floor_level is None else float(frame.floor_level),
    }


def _with_level(frame: Frame, message: Any) -> Frame:
    up = read_vector(message.up)
    floor_level = None if np.isnan(message.floor_level) else message.floor_level
    return replace(frame, up=up, floor_level=floor_level) if up.any() else frame


def photo_fields(frame: Frame) -> Fields:
    """The setdown_interfaces/Photo of a frame that has one."""
    photo = frame.photo
    assert photo is not None
    header = header_fields(photo.stamp_ns, "")
    return {
        "header": header_fields(frame.stamp_ns, frame.frame_id),
        "image": {"header": header} if frame.pixels is None else image_fields(photo.image, header),
        "camera_info": camera_info_fields(photo.camera, header),
        "pose": pose_fields(inverse(photo.transform_cloud_to_camera)),
        **_level_fields(frame),
    }


def with_photo(frame: Frame, photo: Any) -> Frame:
    """The frame of a cloud, with the Photo message that came with it."""
    frame = _with_level(frame, photo)
    image = read_color(photo.image) if photo.image.width else frame.colors
    if image is None:
        return frame
    camera = read_camera_info(photo.camera_info)
    stamp_ns = read_stamp(photo.image.header.stamp)
    return replace(frame, photo=Photo(image, camera, inverse(read_pose(photo.pose)), stamp_ns))


def scene_fields(frame: Frame, segmentation: Segmentation) -> Fields:
    return {
        "header": header_fields(frame.stamp_ns, frame.frame_id),
        "origin": vector_fields(frame.origin),
        **_level_fields(frame),
        "surfaces": [
            {
                "pose": pose_fields(one.transform_surface_to_cloud),
                "area": float(one.area),
                "is_floor": bool(one.is_floor),
                "is_object": one.is_object,
            }
            for one in segmentation.surfaces
        ],
        "labelled": segmentation.labelled,
        "masks": frame.masks.ravel(),
        "focus": segmentation.focus,
        "refusal": segmentation.refusal,
        "photo": [] if frame.photo is None else [photo_fields(frame)],
        "hazards": [] if segmentation.hazards is None else [_hazard_fields(segmentation.hazards)],
    }


def _hazard_fields(hazards: HazardMap) -> Fields:
    grid = hazards.grid
    covered, glass = hazards.chances.reshape(2, -1)
    return {
        "forward": vector_fields(grid.forward),
        "corner": grid.corner,
        "angle": grid.angle,
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "covered": covered,
        "glass": glass,
    }


def _read_hazards(message: Any, origin: np.ndarray) -> HazardMap:
    shape = (message.rows, message.columns)
    corner = np.array(message.corner, np.float32)
    forward = read_vector(message.forward)
    grid = ViewGrid(origin.astype(np.float32), forward, corner, message.angle, shape)
    chances = np.array([np.asarray(message.covered), np.asarray(message.glass)], np.float32)
    return HazardMap(grid, chances.reshape(2, *shape))


def read_scene(cloud: Any, scene: Any, with_color: bool = True) -> tuple[Frame, Segmentation]:
    """What the segmenter had and said, from its two messages."""
    frame = _with_level(read_points(cloud, scene, with_color), scene)
    has_color = frame.colors is not None and frame.colors.max() > 0
    frame = replace(
        frame,
        colors=frame.colors if has_color else None,
        origin=read_vector(scene.origin),
        masks=np.reshape(scene.masks, (-1, 4)),
    )
    for photo in scene.photo if with_color else ():
        frame = with_photo(frame, photo)
    surfaces = tuple(
        Surface(read_pose(one.pose), one.area, one.is_floor, one.is_object)
        for one in scene.surfaces
    )
    hazards = _read_hazards(scene.hazards[0], frame.origin) if scene.hazards else None
    return frame, Segmentation(
        surfaces, *read_labels(cloud), scene.refusal, hazards, scene.labelled, scene.focus
    )
