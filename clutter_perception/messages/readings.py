"""The readings: a sensor_msgs/PointCloud2 with only what the map and the arm need of a labelled cloud.

It has `probability` and `label`, and no colour. If the points lie on the rays of the Scene's camera,
it has their `depth` in place of x, y and z.
"""

from typing import Any

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.messages.basics import Fields, frame_name, read_stamp
from clutter_perception.messages.camera_info import read_camera_info
from clutter_perception.messages.clouds import XYZ, layout_fields, read_cloud, view_points
from clutter_perception.segmentation import Segmentation

CHECKED = 3000
"""About as many points tell whether a cloud was made from a depth image."""


def readings_fields(frame: Frame, segmentation: Segmentation) -> Fields:
    names = {"depth": 2} if _is_on_rays(frame) else dict(zip(XYZ, range(3), strict=True))
    kind = np.dtype([*((name, "<f4") for name in (*names, "probability")), ("label", "u1")])
    records = np.empty(frame.shape, kind)
    for name, axis in names.items():
        records[name] = frame.points[..., axis]
    records["probability"] = segmentation.probability
    records["label"] = segmentation.labels
    return layout_fields(frame, kind) | {"data": records.reshape(-1).view(np.uint8)}


def read_points(cloud: Any, scene: Any, with_color: bool) -> Frame:
    """The frame of the readings, or of a whole labelled cloud."""
    records = view_points(cloud)
    if "depth" not in (records.dtype.names or ()) or not scene.photo:
        return read_cloud(cloud, with_color)
    camera = read_camera_info(scene.photo[0].camera_info)
    return Frame(
        camera.back_project(np.atleast_2d(records["depth"])),
        stamp_ns=read_stamp(cloud.header.stamp),
        frame_id=frame_name(cloud.header.frame_id),
    )


def _is_on_rays(frame: Frame) -> bool:
    if frame.photo is None or frame.pixels is not None:
        return False
    rays = frame.photo.camera.rays()
    if rays.shape != frame.points.shape:
        return False
    sample = np.s_[:: 1 + 2 * (rays.size // (6 * CHECKED))]
    points = frame.points.reshape(-1, 3)[sample]
    expected = points[:, 2:] * rays.reshape(-1, 3)[sample]
    return bool((points[:, 2] > 0).any()) and np.array_equal(points, expected, equal_nan=True)
