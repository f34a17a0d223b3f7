"""The placing sequence's `Arm`, straight on the simulator with no ROS between."""

import time
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from clutter_perception.geometry import inverse
from placement_planner.execution.arm import Command, EffortReadings, ForceReadings, JointStates
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.timing import Trajectory
from setdown.simulation.robot.description import SENSOR
from setdown.simulation.robot.drives import Drives
from setdown.simulation.robot.world import TICK


class DirectArm:
    """Time passes when it waits. If `is_charged`, the processor time that its caller has spent
    passes as well: commands leave that much later, and readings pile up."""

    def __init__(self, drives: Drives, is_charged: bool = False) -> None:
        self.drives = drives
        self.world = drives.world
        self.boxes: tuple[str, ...] = ()
        """The `keep_out` setting."""
        self.newest_scan: SegmentedScan | None = None
        self.observers: list[Callable[[], None]] = []
        """Called after each tick."""
        self._is_charged = is_charged
        tool = self.world.tool_pose
        self._efforts: list[tuple[float, np.ndarray]] = []
        self._sensor_to_tool = (inverse(tool) @ self.world.pose_of(SENSOR))[:3, :3]
        self._wrenches: list[tuple[np.ndarray, np.ndarray]] = []
        self._checks: list[tuple[float, Future, Future]] = []
        self._woke = time.thread_time()

    def now(self) -> float:
        return self.drives.time

    def charged_now(self) -> float:
        """With the processor time that is not yet on the clock."""
        return self.now() + self._spent()

    def wait(self) -> None:
        for _ in range(1 + int(self._spent() / TICK)):
            self.tick()
        self.wake()

    def wake(self) -> None:
        """Charges nothing for the time until now."""
        self._woke = time.thread_time()

    def tick(self) -> None:
        self.drives.tick()
        self._wrenches.append(self.drives.wrenches)
        if self.drives.efforts is not None:
            self._efforts.append(self.drives.efforts)
        while self._checks and self._checks[0][0] <= self.now():
            _, done, promised = self._checks.pop(0)
            if error := done.exception():
                promised.set_exception(error)
            else:
                promised.set_result(done.result())
        for observe in self.observers:
            observe()

    def check_wanted(self) -> None:
        """Nobody can cancel."""

    def check_controllers(self) -> None:
        """They are always there."""

    def joints(self) -> JointStates:
        return self.drives.joints

    def forces(self) -> ForceReadings:
        batches = self._wrenches or [(np.empty(0), np.empty((0, 6)))]
        self._wrenches = []
        stamps, wrenches = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        return ForceReadings(stamps, wrenches[:, :3] @ self._sensor_to_tool.T)

    def efforts(self) -> EffortReadings:
        readings, self._efforts = self._efforts, []
        return EffortReadings(*(np.array([one[part] for one in readings]) for part in (0, 1)))

    def scan(self) -> SegmentedScan | None:
        return self.newest_scan

    def keep_out(self) -> tuple[str, ...]:
        return self.boxes

    def move(self, trajectory: Trajectory) -> Command:
        return self.drives.follow(trajectory, self._spent())

    def cancel(self) -> None:
        self.drives.cancel(self._spent())

    def grip(self, position: float) -> Command:
        return self.drives.grip(position, self._spent())

    def in_background(self, check: Callable[[], object]) -> Future:
        """It runs at once, and is charged as if on another core: its answer comes that late."""
        began = time.thread_time()
        done: Future = Future()
        try:
            done.set_result(check())
        except Exception as error:
            done.set_exception(error)
        ready = self.now() + self._spent()
        self._woke += time.thread_time() - began
        self._checks.append((ready, done, Future()))
        return self._checks[-1][2]

    def _spent(self) -> float:
        return time.thread_time() - self._woke if self._is_charged else 0.0
