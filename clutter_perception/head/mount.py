"""Where the scanner is, given the tilt."""

from dataclasses import dataclass
from math import cos, isfinite, sin
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from clutter_perception.messages.basics import read_stamp
from clutter_perception.messages.transforms import TransformTree
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class MountSettings(Settings):
    joint: str = setting("tilt_joint", "the tilt's name in joint_states")
    mount_frame: str = setting(
        "tilt_mount", "the head's still frame: on the tilt axis, x forward, y along the axis"
    )
    laser_frame: str = setting("laser", "the scanner's frame")
    laser_offset: tuple[float, ...] = setting(
        (0.0, 0.0, 0.055), "metres from the tilt axis to the scanner's optical centre, at tilt 0"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.laser_offset) != 3 or not np.linalg.norm(self.laser_offset) < 1:
            raise InputError(
                f"laser_offset is {self.laser_offset}, but must be x, y and z in metres, under 1"
            )

    def transform_laser_to_mount(self, tilt: float) -> np.ndarray:
        """Positive tilt is down."""
        rotation = np.array(
            [[cos(tilt), 0.0, sin(tilt)], [0.0, 1.0, 0.0], [-sin(tilt), 0.0, cos(tilt)]]
        )
        return rigid(rotation, rotation @ self.laser_offset)

    def link(self, tilt: float) -> dict[tuple[str, str], np.ndarray]:
        """The same, by its parent and child frames."""
        return {(self.mount_frame, self.laser_frame): self.transform_laser_to_mount(tilt)}

    def read_tilt(self, joint_state: Any) -> float | None:
        """The tilt in a JointState message, if it has one."""
        tilt = dict(zip(joint_state.name, joint_state.position, strict=False)).get(self.joint)
        return float(tilt) if tilt is not None and isfinite(tilt) else None

    def add_joint_state(self, transforms: TransformTree, joint_state: Any) -> None:
        if (tilt := self.read_tilt(joint_state)) is not None:
            stamp_ns = read_stamp(joint_state.header.stamp)
            transforms.add(
                self.mount_frame, self.laser_frame, self.transform_laser_to_mount(tilt), stamp_ns
            )


@dataclass(frozen=True)
class TiltSourceSettings(Settings):
    tilt_from_joint_states: bool = setting(
        False,
        "make the scanner's TF from the joint in joint_states, where nothing else publishes it",
    )
