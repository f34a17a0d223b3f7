"""What a user may state about a scan. What is stated is applied, and is no longer doubted."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class ScanSettings(Settings):
    depth_scale: float = setting(
        0.0,
        "metres in one unit of the depth or the cloud, such as 0.001 (1000 means the same); "
        "0: millimetres for integers, metres for floats",
        0.0,
        1e6,
    )
    depth_along: str = setting(
        "auto",
        "whether depth is measured along the camera's axis or along each ray; "
        "auto: the axis, unless that bends what is flat",
        choices=("auto", "axis", "ray"),
    )
    off_center: bool = setting(
        False, "accept a principal point far from the image's middle, as after cropping"
    )

    @property
    def metres_per_unit(self) -> float:
        """0 if it is not stated."""
        return 1 / self.depth_scale if self.depth_scale > 1 else self.depth_scale

    def corrected_cloud(self, frame: Frame) -> Frame:
        """A cloud as its file or message has it, in metres and with its depth along the axis."""
        if (scale := self.metres_per_unit) not in (0, 1):
            frame = replace(
                frame, points=frame.points * np.float32(scale), origin=frame.origin * scale
            )
        return self.corrected_depth(frame)

    def corrected_depth(self, frame: Frame) -> Frame:
        """If the z of each point is really the length of its ray, the points where they belong."""
        if self.depth_along != "ray":
            return frame
        lengths = np.linalg.norm(frame.points, axis=-1, keepdims=True)
        return replace(frame, points=frame.points * (frame.points[..., 2:] / lengths))
