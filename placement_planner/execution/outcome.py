"""How a goal ended: for its caller, and for the next goal."""

from dataclasses import dataclass

import numpy as np

from placement_planner.execution.force_source import ForceSource
from placement_planner.faults import Code, Holder, Verification
from placement_planner.robot.held_object import HeldObject


@dataclass
class PlacementResult:
    code: Code = Code.NONE
    message: str = ""
    holder: Holder = Holder.UNKNOWN
    sight: Verification = Verification.UNSEEN
    pose: np.ndarray | None = None
    """The object on its spot, in the base frame."""
    peak_force: float = 0.0
    unseen: np.ndarray | None = None
    next_view: np.ndarray | None = None
    """As in `Unseen`, if that is why the goal was refused."""
    trace: str = ""
    """The traceback of an error that is ours."""


@dataclass(frozen=True)
class Aftermath:
    """How a goal left the robot. It holds for as long as nobody moves the arm or the fingers."""

    time: float
    tool_pose: np.ndarray
    gap: float
    holder: Holder
    asked: HeldObject
    held: HeldObject
    """With the grasp that was found for what was `asked`."""
    wrist: ForceSource
    """With a zero from before the hand pressed on anything."""
