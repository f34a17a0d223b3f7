"""What describes the arm and its gripper."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from clutter_perception.settings import Settings, setting


@dataclass(frozen=True)
class ArmFrames(Settings):
    base_frame: str = setting(
        "base_link", "the link that the arm starts from; the joints from it to the tool are moved"
    )
    tool_frame: str = setting(
        "tool", "a link of the hand that, moved by tool_offset, lies between the fingertips"
    )
    tool_offset: tuple[float, ...] = setting(
        (0.0,) * 6,
        "x y z roll pitch yaw, in that link, of the frame in which the object's pose is given",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.tool_offset) != 6 or not np.isfinite(self.tool_offset).all():
            raise InputError("tool_offset must be six numbers: x y z roll pitch yaw")

    @property
    def transform_tool_to_link(self) -> np.ndarray:
        rotation = Rotation.from_euler("xyz", self.tool_offset[3:]).as_matrix()
        return rigid(rotation, self.tool_offset[:3])


@dataclass(frozen=True)
class HandSettings(Settings):
    tool_axis: str = setting(
        "z", "the tool's axis that points out of the hand", choices=("x", "y", "z")
    )
    gripper_joint: str = setting(
        "",
        "the joint or joints that the gripper's controller drives; empty: the hand's only free one",
    )
    gripper_gaps: str = setting(
        "",
        "'position gap position gap ...' for that joint, gaps in metres; empty: measured from the URDF's fingertips",
    )
    finger_opening: float = setting(
        0.01, "metres that each finger moves away from the object", 0.003, 0.05
    )


def read_numbers(text: str, what: str) -> np.ndarray:
    try:
        numbers = np.array(text.replace(",", " ").split(), dtype=float)
    except ValueError as error:
        raise InputError(f"{what} {text!r} holds something that is not a number") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{what} {text!r} holds a number that is not finite")
    return numbers
