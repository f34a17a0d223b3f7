"""A frame as the paper has it: levelled, with x away from the scanner, y to its left and z up from
the floor."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points
from clutter_perception.paper.picture import picture_of
from clutter_perception.segmentation import Surface

MOST_POINTS = 80_000
"""About the size of the paper's sweeps. A denser cloud is thinned at random."""
FARTHEST = 30.0
VOLUME_CENTER = np.array([0.0, 0.0, 1.0])
VOLUME_WIDTH = 1.4
"""The volume of interest is a cube of this many metres, over the middle of the table."""
TABLE_HEIGHTS = (0.33, 1.5)
USUAL_HEIGHT = 0.7625
"""Metres. It is assumed when the floor is unknown, or when the table would lie outside the volume
of interest."""
TEXTURE_BLOCK = 8
TEXTURE_APERTURE = 3
INTENSITY_SPAN = 3.0
"""Full intensity is this many times the scan's median, so that a sensor's units do not matter."""


@dataclass(frozen=True)
class LevelledScan:
    indices: np.ndarray
    """Which of the frame's flattened points these are."""
    points: np.ndarray
    origin: np.ndarray
    appearance: np.ndarray
    """(n, 4): hue, saturation, value and intensity, from 0 to 1."""
    texture: np.ndarray
    """(n, 2): the eigenvalues of the image's gradients around each point's pixel, the larger
    first."""
    has_color: bool

    @property
    def in_volume(self) -> np.ndarray:
        return (np.abs(self.points - VOLUME_CENTER) < VOLUME_WIDTH / 2).all(axis=1)


def level_scan(frame: Frame, surface: Surface) -> LevelledScan:
    """`surface` places the volume of interest, and gives the up direction if the frame does not."""
    indices = scanned_points(frame)
    transform_cloud_to_level = inverse(_transform_level_to_cloud(frame, surface))
    points = transform_points(
        transform_cloud_to_level, frame.points.reshape(-1, 3)[indices].astype(float)
    )
    origin = transform_points(transform_cloud_to_level, np.asarray(frame.origin, float))
    return LevelledScan(
        indices,
        points,
        origin,
        _appearance(frame, indices),
        _texture(frame, indices),
        frame.colors is not None,
    )


def scanned_points(frame: Frame) -> np.ndarray:
    """The flat indices of the readings that a `LevelledScan` keeps."""
    indices = np.flatnonzero(np.linalg.norm(frame.points - frame.origin, axis=-1) < FARTHEST)
    if len(indices) <= MOST_POINTS:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, MOST_POINTS, replace=False))


def _transform_level_to_cloud(frame: Frame, surface: Surface) -> np.ndarray:
    up = surface.normal if frame.up is None else frame.up
    height = USUAL_HEIGHT
    if frame.up is not None and frame.floor_level is not None:
        known = float(surface.center @ up - frame.floor_level)
        height = known if TABLE_HEIGHTS[0] < known < TABLE_HEIGHTS[1] else height
    return rigid(basis_about(up, surface.center - frame.origin), surface.center - height * up)


def _appearance(frame: Frame, indices: np.ndarray) -> np.ndarray:
    colors = (
        np.zeros((len(indices), 3))
        if frame.colors is None
        else frame.colors.reshape(-1, 3)[indices]
    )
    rgb = (colors[None] / 255).astype(np.float32)
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[0] / (360, 1, 1)
    # A camera's brightness stands in for the laser's intensity: both follow the surface's
    # reflectance.
    raw = (
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[0]
        if frame.intensity is None
        else frame.intensity.ravel()[indices]
    )
    raw = np.nan_to_num(raw, posinf=0, neginf=0)
    return np.column_stack([hsv, np.clip(raw / max(INTENSITY_SPAN * np.median(raw), 1e-9), 0, 1)])


def _texture(frame: Frame, indices: np.ndarray) -> np.ndarray:
    if frame.colors is None:
        return np.zeros((len(indices), 2))
    image, pixels = picture_of(frame, frame.colors)
    eigen = cv2.cornerEigenValsAndVecs(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), TEXTURE_BLOCK, TEXTURE_APERTURE
    )
    columns, rows = pixels[indices].T
    return np.where(columns[:, None] >= 0, eigen[rows, columns, :2], 0.0)
