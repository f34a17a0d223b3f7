"""What the placing sequence needs of a robot."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clutter_perception.robot.description import Positions
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.timing import Trajectory


@dataclass(frozen=True)
class ForceReading:
    stamp: float
    force: np.ndarray
    """Newtons along the tool's axes, with the sensor's own bias and sign."""


class Arm(Protocol):
    """Times are seconds on one clock. A method that cannot do its work raises `Fault`."""

    def now(self) -> float: ...

    def wait(self) -> None:
        """Lets a moment pass, and takes in all that has come."""

    def check_wanted(self) -> None:
        """Raises if the goal was canceled or the program is told to end."""

    def joints(self) -> tuple[float, Positions]:
        """The stamp of the arm's last reading, and every joint's position."""

    def forces(self) -> list[ForceReading]:
        """Those that came since the last call."""

    def scan(self) -> SegmentedScan | None:
        """The newest."""

    def move(self, trajectory: Trajectory) -> None:
        """Starts it, and returns at once."""

    def has_arrived(self) -> bool: ...

    def stop(self) -> None:
        """Ends any move, and holds the arm where it is. It never raises."""

    def grip(self, position: float) -> None:
        """Sends the gripper's joint toward a position, and returns at once."""
