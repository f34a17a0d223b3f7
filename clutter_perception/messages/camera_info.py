"""sensor_msgs/CameraInfo."""

from dataclasses import replace
from typing import Any

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields


def read_camera_info(info: Any, rectified: bool = False) -> Camera:
    """The camera of the images as they are published, that is after cropping and binning."""
    whole = read_whole_camera(info, rectified)
    across = max(int(info.binning_x), 1)
    down = max(int(info.binning_y), 1)
    # Binning scales as in image_geometry, so that clouds agree with those of depth_image_proc.
    return replace(
        whole,
        width=int(info.roi.width or info.width) // across,
        height=int(info.roi.height or info.height) // down,
        fx=whole.fx / across,
        fy=whole.fy / down,
        cx=(whole.cx - info.roi.x_offset) / across,
        cy=(whole.cy - info.roi.y_offset) / down,
    )


def read_whole_camera(info: Any, rectified: bool = False) -> Camera:
    """The camera as it was calibrated.

    Raw images have the intrinsics of `k` and `d`, and `rectified` ones those of `p`. A camera that
    has only rectified images may leave `k` zero, or the identity.
    """
    # ROS 1 spells these fields in capitals.
    k, d, p = (
        np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), float)
        for name in "kdp"
    )
    has_k = k[0] not in (0, 1)
    has_p = p[0] not in (0, 1)
    if not (has_k or has_p) or info.width == 0 or info.height == 0:
        raise InputError(
            "the camera is not calibrated: its camera_info has no focal length or no image size"
        )
    size = int(info.width), int(info.height)
    if not has_k:
        return Camera.from_matrix(p, *size)
    raw = Camera.from_matrix(k, *size, () if rectified else d, info.distortion_model)
    return Camera.from_matrix(p, *size) if rectified and has_p else raw


def camera_info_fields(camera: Camera, header: Fields) -> Fields:
    return {
        "header": header,
        "height": camera.height,
        "width": camera.width,
        "distortion_model": camera.model,
        "d": np.array(camera.distortion or (0,) * 5, float),
        "k": camera.matrix.reshape(-1),
        "r": np.eye(3).reshape(-1),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).reshape(-1),
    }
