"""What the placing sequence needs of a robot."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

import numpy as np

from clutter_perception.robot.description import Positions
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.timing import Trajectory


class JointStates(NamedTuple):
    """The newest reading of each joint, by its name."""

    positions: Positions
    stamps: Positions


class ForceReadings(NamedTuple):
    stamps: np.ndarray
    forces: np.ndarray
    """(n, 3): newtons along the tool's axes, with the sensor's own bias and sign."""


class EffortReadings(NamedTuple):
    stamps: np.ndarray
    efforts: np.ndarray
    """(n, joints of the arm), in the driver's own units."""


class Status(Enum):
    """How far a controller has got with a goal."""

    SENT = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    ENDED = auto()
    """It was replaced or canceled, or failed in some other way."""
    ABORTED = auto()
    """The arm left the controller's tolerances."""
    REJECTED = auto()
    LOST = auto()
    """The controller has disappeared."""


@dataclass
class Command:
    """A goal that was sent to the arm's or the gripper's controller. The `Arm` keeps it current."""

    status: Status = Status.SENT
    reason: str = ""
    """The controller's words for why it ended."""
    set_point: tuple[float, np.ndarray] | None = None
    """The stamp and the joint configuration of a trajectory controller's newest feedback."""

    @property
    def is_outstanding(self) -> bool:
        return self.status in (Status.SENT, Status.RUNNING)


class Arm(Protocol):
    """Times are seconds on one clock. A method that cannot do its work raises `Fault`."""

    def now(self) -> float: ...

    def wait(self) -> None:
        """Lets about 10 ms pass, and takes in all that has come."""

    def check_wanted(self) -> None:
        """Raises if the goal was canceled, its sender has died, or the program is told to end."""

    def check_controllers(self) -> None:
        """Raises unless the arm's and the gripper's controllers are there."""

    def joints(self) -> JointStates: ...

    def forces(self) -> ForceReadings:
        """Every reading that came since the last call."""

    def efforts(self) -> EffortReadings:
        """Likewise."""

    def scan(self) -> SegmentedScan | None:
        """The newest."""

    def keep_out(self) -> tuple[str, ...]:
        """That setting as it is now. A user may change it during a goal."""

    def move(self, trajectory: Trajectory) -> Command:
        """Sends a trajectory, which replaces the last, and returns at once."""

    def cancel(self) -> None:
        """Asks the controller to end the last trajectory, and to hold the arm where it is."""

    def grip(self, position: float) -> Command:
        """Sends the gripper's joint toward a position, and returns at once."""

    def in_background(self, check: Callable[[], object]) -> Future:
        """Starts slow work where it cannot delay the checks of the force."""
