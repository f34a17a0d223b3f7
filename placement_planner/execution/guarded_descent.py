"""Lowering the object until something is proved to carry it as a table would."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from clutter_perception.geometry import inverse
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.streaming import NO_BAND, Band
from placement_planner.faults import Code, Fault, Phase
from placement_planner.motion.planner import MotionPlan
from placement_planner.robot.held_object import HeldObject

STRAY_SHARE = 0.5
"""Of `force_limit`: the most force that is put down to cables and drift."""
GRIP_STIFFNESS = 25.0
"""Newton metres a radian with which the fingers may resist an object's turning between them."""


class Sample(NamedTuple):
    """The object's place and the force on it, at one moment."""

    heights: np.ndarray
    """Metres from the expected table to points around the object's base, by the joint states."""
    force: np.ndarray
    sent: float = 0.0
    """The depth of the set point."""

    def travel_from(self, other: "Sample") -> float:
        """Metres that the point of contact has moved. A soft wrist turns about that point, which
        may be anywhere from the middle of the base to the part of its rim that moved least."""
        shifts = self.heights - other.heights
        least = max(shifts.min(), -shifts.max(), 0.0)
        return float(least + abs(shifts.mean())) / 2


class Descent(ABC):
    """Goes down until a touch. Subclasses prove by travel that the touch is a table's."""

    def __init__(self, motion: MotionExecutor, motion_plan: MotionPlan, held: HeldObject) -> None:
        self.motion = motion
        self.safety = motion.safety
        self.motion_plan = motion_plan
        self.contact = self.safety.contact
        self.up = motion_plan.pose[:3, 2]
        self.peak = 0.0
        """The most newtons that have been felt."""
        self.sign = 1.0
        """1 if the sensor reports the force on the hand, else -1. The touch tells."""
        self.touched_at = 0.0
        """When the arm last stopped for a force."""
        self.threshold = 0.0
        """The newtons that count as a touch."""
        self.firmness = 0.0
        """Newtons a metre with which the table was felt to resist."""
        self.stiffness = 0.0
        """Likewise, for each metre of the set point: the arm and the table together."""
        lever = float(np.linalg.norm(inverse(held.grasp)[:2, 3]))
        self._least_firmness = 1 / (1 / self.contact.table_stiffness + lever**2 / GRIP_STIFFNESS)
        """Of a table, as felt through the grip. A bowl that is held by its rim turns in that."""
        self._rim = held.grasp @ held.rim.T
        chain = self.safety.chain
        self._top = chain.tool_pose(motion_plan.descent.configurations[0])[:3, 3]
        self._stiffness = self.contact.arm_stiffness / min(
            chain.compliance(joints, self.up) for joints in motion_plan.descent.configurations
        )
        """The most newtons a metre with which the arm may resist."""
        self._band_depth = motion_plan.drop - self.contact.touch_window - 0.001
        """Of the set point, from which the object may meet the table."""
        self._enter_band: Callable[[], None] | None = None
        """Called once, when the set point has passed that depth."""

    @property
    def height(self) -> float:
        """Metres from the expected table up to the object."""
        return self._height()

    def run(self, enter: Callable[[Phase], None]) -> None:
        """Returns once the table carries the object."""
        contact = self.contact
        enter(Phase.DESCEND)
        self._calibrate()
        sag = self.motion_plan.drop - self.sent - self._heights().min()
        self._band_depth -= max(sag, 0.0)
        self._enter_band = partial(enter, Phase.TOUCH)
        try:
            is_carried = self._lower(self.motion_plan.descent.length, contact.descent_speed)
        except Fault as fault:
            if fault.code == Code.FORCE_LIMIT and self._enter_band is not None:
                raise self._obstacle("something") from fault
            raise
        if not is_carried:
            if self.height > self.motion.settings.arm_clearance - contact.touch_window:
                raise Fault(Code.CONTROLLER_FAULT, "the arm does not follow its trajectory")
            below = f"{1000 * contact.touch_window:.0f} mm below where it was seen"
            raise Fault(Code.NO_TABLE, f"the object met no table, down to {below}")
        if self._enter_band is not None or self.height > contact.touch_window:
            raise self._obstacle("something")

    def go_back_up(self) -> None:
        """Takes the object off its support, and back to the top."""
        line = self.motion_plan.descent.between(self.sent, 0.0)
        self.motion.run(line, self.motion.settings.tool_speed)

    @abstractmethod
    def is_carried(self) -> bool:
        """Whether the support that `run` found is still there."""

    @abstractmethod
    def _calibrate(self) -> None:
        """Sets the threshold by the readings' noise, and the speed by their delay."""

    @abstractmethod
    def _lower(self, depth: float, speed: float) -> bool:
        """Goes down to a depth. Returns True if the object is firmly carried before that."""

    def _slide(self, depth: float, speed: float, until: Callable[[], bool]) -> bool:
        """Moves along the descent in one motion, which is slower down through the band in which
        the table can be. Returns whether it got to the depth before `until` held."""
        start = self.sent
        line = self.motion_plan.descent.between(start, depth)
        line[0] = self.motion.set_point
        reach = self.contact.force_limit / self._stiffness
        band = Band(self._band_depth - start, self.contact.touch_speed, reach)
        first = self._asked_depth()

        def must_stop() -> bool:
            if self._enter_band is not None and self._asked_depth() - first >= band.start:
                self._enter_band()
                self._enter_band = None
            return until()

        return self.motion.run(line, speed, band if depth > start else NO_BAND, must_stop)

    def _asked_depth(self) -> float:
        """Of what the controller is asking for at this very moment."""
        return self._depth_of(self.safety.chain.tool_pose(self.motion.sent))

    @property
    def sent(self) -> float:
        """The depth of the set point. A soft arm in contact stays above it."""
        return self._depth_of(self.safety.chain.tool_pose(self.motion.set_point))

    def _height(self) -> float:
        return float(self._heights().mean())

    def _heights(self) -> np.ndarray:
        points = (self.safety.tool_pose @ self._rim)[:3].T
        return (points - self.motion_plan.pose[:3, 3]) @ self.up

    def _depth_of(self, tool_pose: np.ndarray) -> float:
        return float(self.up @ (self._top - tool_pose[:3, 3]))

    def _obstacle(self, what: str) -> Fault:
        above = f"{1000 * self._height():.0f} mm above the table"
        return Fault(Code.OBSTACLE, f"the object touched {what} {above}")
