"""Checking every sensor, about a hundred times a second."""

import math
from collections.abc import Callable

import numpy as np

from placement_planner.execution.arm import Arm
from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.execution.force_source import ForceSource, check_age
from placement_planner.execution.joint_load import EffortLoad, FollowingLoad
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault

STILL_TIME = 0.25
"""Seconds of readings from which the sensor's zero and its noise are taken."""
SLIP = 0.003
"""Metres by which the fingers move when the object is gone."""
FINGER_PATIENCE, LIMB_PATIENCE = 2.0, 10.0
"""In units of `sensor_timeout`: the fingers and the robot's other joints often report slowly."""
TRAIL_PERIOD = 0.025


class SafetyMonitor:
    """Any method raises `Fault` as soon as something is wrong."""

    def __init__(self, arm: Arm, robot_model: RobotModel) -> None:
        self.arm = arm
        self.robot_model = robot_model
        self.chain = robot_model.chain
        self.hand = robot_model.hand
        self.contact = robot_model.settings.contact
        self.limit = self.contact.force_limit
        """Newtons."""
        self.speed = 0.0
        """The most metres a second of the last motion."""
        self.held_gap: float | None = None
        """Set while the fingers must stay on the object."""
        self.watch_scene: Callable[[], None] = lambda: None
        """Called at each tick, so it must be quick."""
        self.trail: list[tuple[float, np.ndarray]] = []
        """The times and joint configurations that the arm has been through."""
        self.joints = np.zeros(0)
        self.read_joints()
        self.wrist = self._force_source()
        """What tells the force on the hand."""

    def _force_source(self) -> ForceSource:
        source = self.contact.contact_source
        if source == "wrench":
            return ForceEstimator(self.contact, self.arm.now())
        load = EffortLoad if source == "effort" else FollowingLoad
        return load(self.robot_model, self.joints, self.arm.now())

    def tick(self, may_cancel: bool = True) -> None:
        """Waits for the next readings, and checks them."""
        self.arm.wait()
        if may_cancel:
            self.arm.check_wanted()
        self.read_joints()
        self.wrist.update(self.arm, self.joints, self.tool_pose)
        if self.wrist.is_zeroed and (size := self.wrist.size(self.speed)) > self.limit:
            raise Fault(
                Code.FORCE_LIMIT,
                f"the arm felt {size:.0f} N, and the limit is {self.limit:.0f} N",
            )
        if self.held_gap is not None and abs(self.gap - self.held_gap) > SLIP:
            change = f"from {1000 * self.held_gap:.0f} to {1000 * self.gap:.0f} mm"
            raise Fault(Code.OBJECT_LOST, f"the object slipped out: the fingers went {change}")
        if may_cancel:
            self.watch_scene()

    def pause(self, seconds: float, may_cancel: bool = True) -> None:
        end = self.arm.now() + seconds - 1e-6
        while self.arm.now() < end:
            self.tick(may_cancel)

    def listen(self) -> None:
        """Proves the sensors alive and measures the force's noise, with the arm standing still."""
        self.arm.wait()
        self.arm.forces()
        self.arm.efforts()
        self.wrist.listen(self.arm.now())
        self.pause(max(STILL_TIME, self.contact.sensor_timeout + 0.05))
        self.wrist.measure_noise(STILL_TIME)

    def read_joints(self) -> None:
        """Updates `joints`, `tool_pose` and the fingers' `gap`.

        A continuous joint's reading may wrap around; `joints` does not.
        """
        positions, stamps = self.arm.joints()
        needed = self.robot_model.sensed_joints
        if missing := [name for name in needed if name not in positions]:
            raise Fault(Code.NOT_READY, f"no joint state has come for {', '.join(missing)}")
        if not math.isfinite(sum(positions[name] for name in needed)):
            raise Fault(Code.SENSOR_FAULT, "a joint state is not a finite number")
        now = self.arm.now()
        timeout = self.contact.sensor_timeout
        self.joints_stamp = min(stamps[name] for name in self.chain.names)
        check_age("the joint states are", now - self.joints_stamp, timeout)
        for name in needed[len(self.chain.names) :]:
            patience = FINGER_PATIENCE if name == self.hand.joint else LIMB_PATIENCE
            check_age(f"the state of {name} is", now - stamps[name], patience * timeout)
        joints = np.array([positions[name] for name in self.chain.names])
        self.joints = self.chain.unwrapped(joints, self.joints) if len(self.joints) else joints
        self.tool_pose = self.chain.tool_pose(self.joints)
        self.gap = self.hand.gap(positions[self.hand.joint])
        if not self.trail or self.joints_stamp - self.trail[-1][0] >= TRAIL_PERIOD:
            self.trail.append((self.joints_stamp, self.joints))
