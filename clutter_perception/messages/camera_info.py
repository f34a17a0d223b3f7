"""sensor_msgs/CameraInfo."""

from typing import Any

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields


def read_camera_info(info: Any, rectified: bool = False) -> Camera:
    """The camera of the images as they are published, that is after cropping and binning.

    Raw images have the intrinsics of `k` and `d`; `rectified` ones have those of `p`.
    """
    # ROS 1 spells these fields in capitals.
    k, d, p = (
        np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), float)
        for name in "kdp"
    )
    if k[0] == 0 or info.width == 0 or info.height == 0:
        raise InputError(
            "the camera is not calibrated: its camera_info has no focal length or no image size"
        )
    fx, fy, cx, cy = (p[[0, 5, 2, 6]] if rectified and p[0] else k[[0, 4, 2, 5]]).tolist()
    across = max(int(info.binning_x), 1)
    down = max(int(info.binning_y), 1)
    # Binning scales as in image_geometry, so that clouds agree with those of depth_image_proc.
    return Camera(
        width=int(info.roi.width or info.width) // across,
        height=int(info.roi.height or info.height) // down,
        fx=fx / across,
        fy=fy / down,
        cx=(cx - info.roi.x_offset) / across,
        cy=(cy - info.roi.y_offset) / down,
        distortion=() if rectified or not d.any() else tuple(d.tolist()),
        model=info.distortion_model or "plumb_bob",
    )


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
