"""The picture of a scan that the backbone is shown."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.backbone.painted_photo import made_up_camera, paint
from clutter_perception.backbone.patch_tokens import fit_to_patches
from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points

PAINTED_SIDE = 448
"""Pixels, at most, along a picture that is painted from a cloud's colours."""


@dataclass(frozen=True)
class Picture:
    image: np.ndarray
    """uint8 RGB, resized to whole patches."""
    camera: Camera
    """Of the image before it was resized."""
    transform_cloud_to_camera: np.ndarray

    @classmethod
    def of(cls, frame: Frame) -> "Picture":
        """The photo of a frame that has colour, or else its points painted as the sensor saw them."""
        if (photo := frame.photo) is not None:
            return cls(fit_to_patches(photo.image), photo.camera, photo.transform_cloud_to_camera)
        camera, transform = made_up_camera(frame, PAINTED_SIDE)
        return cls(fit_to_patches(paint(frame, camera, transform)), camera, transform)

    def of_next(self, frame: Frame) -> "Picture":
        """A later frame's. A painted one keeps this camera, so that the two can be compared."""
        if frame.photo is not None:
            return self.of(frame)
        painted = paint(frame, self.camera, self.transform_cloud_to_camera)
        return replace(self, image=fit_to_patches(painted))

    def locate(self, points: np.ndarray) -> np.ndarray:
        """float32 (..., 2): how far across and down the picture each cloud point shows, from 0 to 1.
        NaN out of view."""
        pixels = self.camera.project(transform_points(self.transform_cloud_to_camera, points))
        size = np.array([self.camera.width, self.camera.height], np.float32)
        return (pixels + np.float32(0.5)) / size
