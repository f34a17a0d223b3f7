"""What the robot answers, as plain Python values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clutter_perception.messages.basics import read_pose
from placement_planner.faults import Code, Holder, Verification


@dataclass(frozen=True)
class Spot:
    frame: str
    pose: np.ndarray
    """4x4, of the object standing there."""
    score: float
    clearance: float
    """Metres from the footprint to the nearest cell that is not bare."""

    @property
    def position(self) -> np.ndarray:
        return self.pose[:3, 3]


@dataclass(frozen=True)
class Result:
    """How a placement ended. It is true if the object was set down, or a dry run found a path."""

    code: Code
    message: str
    holder: Holder = Holder.UNKNOWN
    sight: Verification = Verification.UNSEEN
    frame: str = ""
    pose: np.ndarray | None = None
    """4x4, of the object on its spot, if one was chosen."""
    peak_force: float = 0.0

    @classmethod
    def of(cls, message: Any) -> "Result":
        """From the result of the Place action."""
        frame = message.pose.header.frame_id
        return cls(
            Code(message.error_code),
            message.error_msg,
            Holder(message.holder),
            Verification(message.sight),
            frame,
            read_pose(message.pose.pose) if frame else None,
            message.peak_force,
        )

    def __bool__(self) -> bool:
        return self.code == Code.NONE
