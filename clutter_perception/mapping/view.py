"""A segmented frame, and where it was taken from."""

from dataclasses import dataclass, field, replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, move_spheres, transform_points
from clutter_perception.messages.basics import SECOND
from clutter_perception.messages.transforms import Lookup, MissingTransform
from clutter_perception.robot.self_filter import cut_out
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting

SPEED_SPAN = 0.05
"""Seconds over which the sensor's speed is measured."""


@dataclass(frozen=True)
class StillFrameSettings(Settings):
    still_frame: str = setting(
        "odom", "a TF frame in which the table stays put; if TF lacks it, the base is one"
    )


@dataclass(frozen=True)
class View:
    frame: Frame
    segmentation: Segmentation
    transform_cloud_to_still: np.ndarray = field(default_factory=lambda: np.eye(4))
    """The still frame is any in which the furniture stays put."""
    speed: float = 0.0
    """Metres a second at which the sensor's motion swept a thing one metre away."""

    @property
    def origin(self) -> np.ndarray:
        """The sensor, in the still frame."""
        return transform_points(self.transform_cloud_to_still, np.asarray(self.frame.origin, float))

    @classmethod
    def placed_by(
        cls, frame: Frame, segmentation: Segmentation, lookup: Lookup, still_frame: str
    ) -> "View":
        """With the pose and the speed that TF gives at the frame's stamp."""
        pose = lookup(still_frame, frame.frame_id, frame.stamp_ns)
        try:
            before = lookup(
                still_frame, frame.frame_id, frame.stamp_ns - round(SPEED_SPAN * SECOND)
            )
        except MissingTransform:  # TF has only just begun.
            before = pose
        return cls(frame, segmentation, pose, sweep_between(before, pose) / SPEED_SPAN)

    def without(self, spheres: np.ndarray) -> "View":
        """With neither readings nor labels on these spheres of the still frame."""
        frame = cut_out(self.frame, move_spheres(inverse(self.transform_cloud_to_still), spheres))
        labels = self.segmentation.labels * np.isfinite(frame.points[..., 0])
        return replace(self, frame=frame, segmentation=replace(self.segmentation, labels=labels))


def sweep_between(first: np.ndarray, second: np.ndarray) -> float:
    """The most metres by which a point one metre from a frame moves between two of its poses."""
    change = second - first
    return float(np.linalg.norm(change[:3, 3]) + np.linalg.norm(change[:3, :3]) / np.sqrt(2))
