"""Moving the arm while every sensor is checked."""

import math
from collections import deque
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from placement_planner.execution.arm import Arm, ForceReading
from placement_planner.execution.settings import ContactSettings
from placement_planner.faults import Code, Fault
from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.timing import Trajectory, smooth
from placement_planner.robot.chain import Chain
from placement_planner.robot.gripper import Gripper

TARE_TIME, SMOOTHING = 0.2, 0.025
"""Seconds over which the wrench is averaged, for the tare and for the force."""
TRANSIT_DRIFT = 10.0
"""Newtons a second that the tare follows in free space, where a turning hand turns the sensor's
bias with it."""
SLIP = 0.003
"""Metres by which the fingers close when the object is gone."""
PATIENCE = 2.0
"""Seconds that an arm may stand still past its time before its controller is given up."""
ARRIVED = 0.03
"""Radians."""


class SafetyMonitor:
    """Any method raises `Fault` as soon as something is wrong. Forces are newtons in the base
    frame."""

    def __init__(
        self,
        arm: Arm,
        chain: Chain,
        hand: Gripper,
        motion: MotionSettings,
        contact: ContactSettings,
    ) -> None:
        self.arm = arm
        self.chain = chain
        self.hand = hand
        self.motion = motion
        self.contact = contact
        self.held_gap: float | None = None
        """Set while the fingers must stay on the object."""
        self.look: Callable[[], None] = lambda: None
        """Checks the scene. It may be slow, so it is not called in the middle of a descent's
        piece."""
        self.limit = contact.force_limit
        self.drift = TRANSIT_DRIFT
        self.force = np.zeros(3)
        """Smoothed, and less the tare."""
        self.jolt = 0.0
        """The size of the newest reading alone, less the tare. It is noisier, but does not lag."""
        self.trail: list[tuple[float, np.ndarray]] = []
        """The times and configurations that the arm has been through."""
        self._tare: np.ndarray | None = None
        self._recent: deque[tuple[float, np.ndarray]] = deque(maxlen=2000)
        self._reading: ForceReading | None = None
        self._heard = self._changed = arm.now()
        self._repeats = 0
        self.joints, self.gap = self._read_joints(None)

    def tick(self, may_cancel: bool = True) -> None:
        self.arm.wait()
        if may_cancel:
            self.arm.check_wanted()
        self.joints, self.gap = self._read_joints(self.joints)
        if not self.trail or _apart(self.trail[-1][1], self.joints) > 0.02:
            self.trail.append((self.arm.now(), self.joints))
        self._read_forces()
        if self.held_gap is not None and abs(self.gap - self.held_gap) > SLIP:
            change = f"from {1000 * self.held_gap:.0f} to {1000 * self.gap:.0f} mm"
            raise Fault(Code.OBJECT_LOST, f"the object slipped out: the fingers went {change}")
        if (size := math.hypot(*self.force.tolist())) > self.limit:
            raise Fault(
                Code.FORCE_LIMIT,
                f"the wrist felt {size:.0f} N, and the limit is {self.limit:.0f} N",
            )

    def pause(self, seconds: float, may_cancel: bool = True) -> None:
        end = self.arm.now() + seconds
        while self.arm.now() < end:
            self.tick(may_cancel)

    def tare(self, drift: float = TRANSIT_DRIFT) -> None:
        """Takes the force on the still hand for zero. The zero then follows the force by `drift`
        newtons a second."""
        self._tare = None
        self.force = np.zeros(3)
        self.jolt = 0.0
        self.drift = drift
        self._heard = self._changed = self.arm.now()
        self.pause(max(TARE_TIME, self.contact.sensor_timeout) + 0.05)
        self._tare = self._mean(TARE_TIME)

    def steady_force(self, seconds: float) -> np.ndarray:
        """Waits, and gives the mean force over the second half of the wait."""
        self.pause(seconds)
        return self._mean(seconds / 2) - self._tare

    def run(self, trajectory: Trajectory, until: Callable[[], bool] | None = None) -> bool:
        """Moves to the trajectory's end and returns True, or stops and returns False once `until`
        holds."""
        self.arm.check_wanted()
        self.arm.move(trajectory)
        deadline = self.arm.now() + trajectory.times[-1] + PATIENCE
        last = self.joints
        while True:
            self.tick()
            if until is None:
                self.look()
            elif until():
                self.arm.stop()
                return False
            if self.arm.has_arrived():
                break
            if _apart(self.joints, last) > 1e-3:
                deadline = max(deadline, self.arm.now() + PATIENCE)
                last = self.joints
            if self.arm.now() > deadline:
                raise Fault(
                    Code.CONTROLLER_FAULT, "the arm's controller does not finish its trajectory"
                )
        while _apart(self.joints, trajectory.positions[-1]) > ARRIVED:
            self.tick()
            if self.arm.now() > deadline:
                raise Fault(
                    Code.CONTROLLER_FAULT,
                    "the arm's controller reports success, but the arm is not there",
                )
        return True

    def travel(self, waypoints: np.ndarray) -> None:
        """Comes to rest at each waypoint, so that the arm keeps to the lines that were checked."""
        for start, end in pairwise(waypoints):
            self.run(
                smooth(self.chain, np.array([start, end]), self.motion, self.motion.tool_speed)
            )

    def _read_joints(self, before: np.ndarray | None) -> tuple[np.ndarray, float]:
        """The arm's joints and the fingers' gap. A continuous joint's reading may wrap around; the
        result does not."""
        stamp, positions = self.arm.joints()
        if missing := [
            name for name in (*self.chain.names, self.hand.joint) if name not in positions
        ]:
            raise Fault(Code.NOT_READY, f"no joint state has come for {', '.join(missing)}")
        joints = np.array([positions[name] for name in self.chain.names])
        if not math.isfinite(sum(joints.tolist(), positions[self.hand.joint])):
            raise Fault(Code.SENSOR_FAULT, "a joint state is not a finite number")
        self._check_age("the joint states are", stamp)
        if before is not None and _apart(joints, before) > np.pi:
            joints = np.where(
                np.isinf(self.chain.limits[0]), self.chain.nearest_turn(joints, before), joints
            )
        return joints, self.hand.gap(positions[self.hand.joint])

    def _read_forces(self) -> None:
        readings = self.arm.forces()
        now = self.arm.now()
        rotation = self.chain.tool_pose(self.joints)[:3, :3]
        for reading in readings:
            if not math.isfinite(sum(reading.force.tolist())):
                raise Fault(Code.SENSOR_FAULT, "the wrench is not a finite number")
            before = self._reading
            self._reading = reading
            self._heard = now
            if before is None or reading.force.tolist() != before.force.tolist():
                self._changed = now
                self._repeats = 0
            self._repeats += 1
            self._recent.append((reading.stamp, rotation @ reading.force))
            if self._tare is not None and before is not None:
                self.force = self._mean(SMOOTHING) - self._tare
                self.jolt = math.hypot(*(self._recent[-1][1] - self._tare).tolist())
                most = self.drift * min(max(reading.stamp - before.stamp, 0.0), 0.1)
                self._tare += np.minimum(np.maximum(0.2 * self.force, -most), most)
        if now - self._heard > self.contact.sensor_timeout:
            raise Fault(
                Code.SENSOR_FAULT, f"the wrench has been silent for {now - self._heard:.2f} s"
            )
        if readings:
            self._check_age("the wrench is", readings[-1].stamp)
        if now - self._changed > self.contact.sensor_timeout and self._repeats > 5:
            raise Fault(
                Code.SENSOR_FAULT,
                "the wrench is stale: it repeats one value, which a live sensor never does",
            )

    def _check_age(self, what: str, stamp: float) -> None:
        if (age := self.arm.now() - stamp) > self.contact.sensor_timeout:
            raise Fault(
                Code.SENSOR_FAULT,
                f"{what} stale: stamped {age:.2f} s ago (is use_sim_time the same everywhere?)",
            )

    def _mean(self, seconds: float) -> np.ndarray:
        total = np.zeros(3)
        count = 0
        for stamp, force in reversed(self._recent):
            if stamp < self._recent[-1][0] - seconds:
                break
            total = total + force
            count = count + 1
        return total / count


def _apart(first: np.ndarray, second: np.ndarray) -> float:
    """The most that any joint differs. On so few numbers, at every tick, Python's own `max` is the
    quicker."""
    return max(map(abs, (first - second).tolist()))
