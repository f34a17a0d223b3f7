"""Upright boxes round objects."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.geometry import basis_about, inverse, rigid, transform_points

MOST_POINTS = 6000


@dataclass(frozen=True)
class OrientedBox:
    """Its frame has the origin at its centre, z up and x along the longer level side."""

    transform_box_to_cloud: np.ndarray
    size: np.ndarray
    """Length, width and height in metres."""

    @property
    def center(self) -> np.ndarray:
        return self.transform_box_to_cloud[:3, 3]

    @property
    def up(self) -> np.ndarray:
        return self.transform_box_to_cloud[:3, 2]

    def is_over(self, other: "OrientedBox") -> bool:
        """Whether the centre is above the other box's top."""
        local = transform_points(inverse(other.transform_box_to_cloud), self.center)
        return bool((np.abs(local[:2]) < other.size[:2] / 2).all() and local[2] > other.size[2] / 2)

    def reaching(self, level: float) -> "OrientedBox":
        """With its bottom moved to where `up @ point` is `level`."""
        top = self.up @ self.center + self.size[2] / 2
        height = max(top - level, 0.0)
        shift = rigid(translation=(0.0, 0.0, (self.size[2] - height) / 2))
        return OrientedBox(self.transform_box_to_cloud @ shift, np.append(self.size[:2], height))


def fit_box(points: np.ndarray, up: np.ndarray, strays: float = 0.005) -> OrientedBox:
    """The upright box with the least footprint round the points (n, 3).

    At each end of each axis, the share `strays` of them is taken for noise.
    """
    level = basis_about(up)
    if strays:
        points = points[:: 1 + len(points) // MOST_POINTS]
    corners = cv2.boxPoints(cv2.minAreaRect((1000 * points @ level[:, :2]).astype(np.float32)))
    side = max(
        corners[1] - corners[0], corners[2] - corners[1], key=lambda edge: float(np.hypot(*edge))
    )
    rotation = basis_about(up, level[:, :2] @ side)
    low, high = np.quantile(points @ rotation, [strays, 1 - strays], axis=0)
    center = rotation @ (low + high) / 2
    size = high - low
    if size[1] > size[0]:
        rotation = basis_about(up, rotation[:, 1])
        size = size[[1, 0, 2]]
    return OrientedBox(rigid(rotation, center), size)
