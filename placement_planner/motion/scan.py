"""A segmented frame, as the arm uses it."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.mapping.view import View
from clutter_perception.robot.description import Positions
from clutter_perception.segmentation import Segmentation


@dataclass(frozen=True)
class SegmentedScan:
    frame: Frame
    segmentation: Segmentation
    transform_cloud_to_base: np.ndarray
    positions: Positions
    """The robot's joints when it was taken."""
    mounts: tuple[str, ...] = ()
    """The sensor's TF frame, its parent, and so on."""

    @property
    def stamp(self) -> float:
        """Seconds."""
        return self.frame.stamp_ns / 1e9

    @property
    def origin(self) -> np.ndarray:
        """The sensor, in the base frame."""
        return transform_points(self.transform_cloud_to_base, np.asarray(self.frame.origin, float))

    @property
    def view(self) -> View:
        """With the base for its still frame."""
        return View(self.frame, self.segmentation, self.transform_cloud_to_base)

    def without(self, spheres: np.ndarray) -> "SegmentedScan":
        """With the readings on these spheres of the base frame cut out."""
        view = self.view.without(spheres)
        return replace(self, frame=view.frame, segmentation=view.segmentation)

    def readings(self) -> tuple[np.ndarray, np.ndarray]:
        """The finite points (n, 3) in the base frame, and their labels."""
        points = self.frame.points.reshape(-1, 3)
        seen = np.flatnonzero(np.isfinite(points[:, 0] + points[:, 1] + points[:, 2]))
        moved = transform_points(self.transform_cloud_to_base, points.take(seen, axis=0))
        return moved, self.segmentation.labels.ravel()[seen]
