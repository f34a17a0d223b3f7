"""Chooses the image for the cloud of a sweep, and finds where the camera was."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.calibration import Calibration
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import inverse
from clutter_perception.head.photo_history import PhotoHistory
from clutter_perception.messages.basics import SECOND, frame_name, read_stamp
from clutter_perception.messages.images import read_color
from clutter_perception.messages.transforms import Lookup
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class PhotoSettings(Settings):
    max_image_gap: float = setting(
        5.0, "seconds between a sweep's middle and the image that may colour it", 0.0, 600.0
    )


class PhotoChooser:
    """`camera` is what camera_info last said. A calibration's own lens and pose come before that
    and before TF."""

    def __init__(self, lookup: Lookup, calibration: Calibration) -> None:
        self.camera: Camera | None = None
        self.images = PhotoHistory()
        self._lookup = lookup
        self._calibration = calibration

    def photo_for(self, cloud: Frame, settings: PhotoSettings) -> Photo:
        """Raises an `InputError` that names what is missing."""
        message = self.images.nearest(cloud.stamp_ns)
        if message is None:
            raise InputError("no image has come from the camera")
        stamp_ns = read_stamp(message.header.stamp)
        gap = abs(stamp_ns - cloud.stamp_ns) / SECOND
        if gap > settings.max_image_gap:
            raise InputError(
                f"the image nearest to the sweep is {gap:.1f} s from it, which is over max_image_gap"
            )
        camera = self._calibration.camera or self.camera
        if camera is None:
            raise InputError(
                "the camera has sent no calibrated camera_info: run 'setdown calibrate'"
            )
        transform_cloud_to_camera = inverse(self._camera_pose(cloud.frame_id, message, stamp_ns))
        return Photo(read_color(message), camera, transform_cloud_to_camera, stamp_ns)

    def _camera_pose(self, cloud_frame: str, message: Any, stamp_ns: int) -> np.ndarray:
        camera_frame = frame_name(message.header.frame_id)
        link = self._calibration.camera_to_lidar or self._calibration.camera_to_arm
        if link is not None and link.child == camera_frame:
            return self._lookup(cloud_frame, link.parent, stamp_ns) @ link.transform_child_to_parent
        if link is not None:
            raise InputError(
                f"the images are in the frame {camera_frame!r}, but the calibration is of {link.child!r}"
            )
        return self._lookup(cloud_frame, camera_frame, stamp_ns)
