"""What bounds the arm's motion."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.settings import Settings, setting
from placement_planner.robot.settings import read_numbers


@dataclass(frozen=True)
class MotionSettings(Settings):
    workspace: tuple[str, ...] = setting(
        (),
        "boxes 'x0 y0 z0 x1 y1 z1' in the base frame, in which space that is unseen and not over the table is free",
    )
    keep_out: tuple[str, ...] = setting(
        (), "boxes, written likewise, that neither arm nor object may enter"
    )
    srdf: str = setting("", "an SRDF file, whose disable_collisions pairs of links may touch")
    arm_clearance: float = setting(
        0.01, "metres that arm and object keep from all that is not free", 0.002, 0.1
    )
    hover_height: float = setting(
        0.05, "metres above the spot at which the guarded descent starts", 0.02, 0.3
    )
    carry_height: float = setting(
        0.3,
        "metres over the spot at which the object crosses the table if it can, to clear glass that no scan shows",
        0.0,
        1.0,
    )
    max_risk: float = setting(
        0.2,
        "the greatest chance, by the hazard map, of meeting glass or a faint thing; 1: any",
        0.02,
        1.0,
    )
    speed_share: float = setting(0.6, "share of each joint's speed limit that is used", 0.01, 1.0)
    joint_acceleration: float = setting(3.0, "radians a second squared, for any joint", 0.1, 30.0)
    tool_speed: float = setting(
        0.35,
        "the most metres a second of the tool in free space; stopping within 3 cm allows 0.22",
        0.01,
        2.0,
    )
    max_tilt: float = setting(
        0.45, "radians that the object may lean while it is carried", 0.05, 3.15
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        read_boxes(self.workspace + self.keep_out)

    def read_srdf(self) -> bytes:
        try:
            return Path(self.srdf).expanduser().read_bytes() if self.srdf else b""
        except OSError as error:
            raise InputError(f"the SRDF {self.srdf} cannot be read: {error.strerror}") from error


def read_boxes(texts: tuple[str, ...]) -> np.ndarray:
    """(n, 2, 3): each box's lowest and highest corner."""
    boxes = {text: read_numbers(text, "the box") for text in texts if text}
    for text, numbers in boxes.items():
        if len(numbers) != 6:
            raise InputError(f"the box {text!r} must be six numbers: x y z of two opposite corners")
    return np.sort(np.array(list(boxes.values())).reshape(-1, 2, 3), axis=1)
