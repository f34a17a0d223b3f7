"""What the placing sequence asks of a wrist sensor, or of the joints that stand in for one."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from placement_planner.execution.arm import Arm
from placement_planner.faults import Code, Fault

UNKNOWN_MASS = 2.0
"""The kilograms that an object of unknown mass may have."""


class ForceSource(ABC):
    is_zeroed = False

    @abstractmethod
    def listen(self, now: float) -> None:
        """Starts afresh after a time in which no readings were taken in."""

    @abstractmethod
    def update(self, arm: Arm, joints: np.ndarray, tool_pose: np.ndarray) -> None:
        """Takes in the arm's new readings. Raises `Fault` if they have failed."""

    @abstractmethod
    def measure_noise(self, seconds: float) -> None:
        """From the last so many seconds, in which the hand was still."""

    @abstractmethod
    def zero(self, seconds: float, up: np.ndarray, heaviest: float) -> None:
        """Takes the last so many seconds for those of a free, still hand, which with its object
        has at most `heaviest` kilograms."""

    @abstractmethod
    def take_zero_of(self, other: Any) -> None:
        """Goes on with the zero of an earlier source of its kind, so that a force which has stayed
        is still felt."""

    @abstractmethod
    def unload(self, seconds: float, sign: float, heaviest: float) -> None:
        """Allows for an object of at most `heaviest` kilograms having left the hand."""

    @abstractmethod
    def size(self, speed: float = 0.0) -> float:
        """The newtons that count against the limit, on a tool that moves at so many metres a
        second."""

    def carry(self, mass: float | None, up: np.ndarray) -> None:  # noqa: B027
        """Tells the object's kilograms, if known, and the direction against gravity."""

    def follow(self, set_point: np.ndarray) -> None:  # noqa: B027
        """Tells the configuration that the controller is asking for now."""

    def easing(self, joints: np.ndarray) -> np.ndarray:
        """A shift of the set point that must come before the tool is lifted from contact."""
        return np.zeros_like(joints)

    def sag(self, joints: np.ndarray) -> np.ndarray:
        """How far beyond a configuration the set point must be, for the arm to stand in it."""
        return np.zeros_like(joints)


def check_age(what: str, age: float, timeout: float) -> None:
    """Raises if a reading is more than `timeout` seconds old."""
    if age > timeout:
        raise Fault(
            Code.SENSOR_FAULT,
            f"{what} stale: stamped {age:.2f} s ago (is use_sim_time the same everywhere?)",
        )
