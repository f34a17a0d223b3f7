"""A simulated frame with its exact labels."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import transform_points

HIDDEN_BEHIND = 0.06
"""A point this share of its distance behind what a camera sees is hidden from it."""


@dataclass(frozen=True)
class Observation:
    frame: Frame
    """In the sensor's frame, with `up` and `floor_level` known."""
    truth: np.ndarray
    """uint8 `Kind` values in the frame's shape. A point with no reading has the kind of what is
    really there."""
    instances: np.ndarray
    """uint16: 1 + the index into the scene's bodies, or 0 for nothing."""
    transform_cloud_to_world: np.ndarray


def levelled(frame: Frame, transform_cloud_to_world: np.ndarray) -> Frame:
    """With the up direction and the floor that a robot's TF would give."""
    return replace(
        frame,
        up=transform_cloud_to_world[2, :3].copy(),
        floor_level=-float(transform_cloud_to_world[2, 3]),
    )


def with_photo(frame: Frame, photo: Photo, photo_depth: np.ndarray) -> Frame:
    """Gives each point that the photo shows its pixel and its colour."""
    seen = transform_points(photo.transform_cloud_to_camera, frame.points)
    pixels = photo.camera.project(seen)
    columns, rows = np.moveaxis(np.rint(np.nan_to_num(pixels)).astype(int), -1, 0)
    shown = np.isfinite(pixels[..., 0]) & (
        seen[..., 2] * (1 - HIDDEN_BEHIND) < photo_depth[rows, columns]
    )
    pixels[~shown] = np.nan
    return replace(
        frame, colors=photo.image[rows, columns] * shown[..., None], photo=photo, pixels=pixels
    )
