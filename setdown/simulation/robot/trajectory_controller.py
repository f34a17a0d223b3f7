"""A model of ros2_control's joint_trajectory_controller."""

from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from placement_planner.execution.arm import Command, Status
from placement_planner.motion.timing import Trajectory
from setdown.simulation.robot.hardware import Hardware
from setdown.simulation.robot.world import TICK

MONITOR_TICKS = 5
"""Feedback and results go out every so many ticks from a goal's acceptance."""


@dataclass
class _Goal:
    command: Command
    trajectory: Trajectory
    is_linear: bool
    moment: float = 0.0
    """Seconds along the trajectory."""
    ticks: int = 0
    outcome: tuple[Status, str] | None = None
    """Known inside the controller, and not yet sent."""


class TrajectoryController:
    """A goal outlives its sender, a new one aborts it, and a cancel holds the measured position."""

    def __init__(self, hardware: Hardware, joints: np.ndarray) -> None:
        self.is_active = True
        """An inactive controller rejects every goal."""
        self.accepts_cancel = True
        self._hardware = hardware
        self._goal: _Goal | None = None
        self._position = joints
        self._velocity = np.zeros_like(joints)

    @property
    def is_moving(self) -> bool:
        return self._goal is not None and self._goal.outcome is None

    def accepts(self, trajectory: Trajectory, now: float) -> bool:
        is_over = trajectory.start is not None and trajectory.start + trajectory.times[-1] < now
        is_valid = (np.diff(trajectory.times) > 0).all() and np.isfinite(trajectory.positions).all()
        ends_at_rest = np.abs(trajectory.velocities[-1]).max() < 1e-7
        return bool(self.is_active and is_valid and ends_at_rest and not is_over)

    def start(
        self,
        command: Command,
        trajectory: Trajectory,
        is_linear: bool,
        now: float,
        joints: np.ndarray,
    ) -> None:
        """It jumps to a first point that is due, and runs from the measured joints to a later one."""
        if not self.accepts(trajectory, now):
            command.status = Status.REJECTED
            return
        self._end(Status.ENDED, "Current goal preempted by new incoming action.")
        moment = 0.0 if trajectory.start is None else now - trajectory.start
        if moment < trajectory.times[0] - 1e-6:
            trajectory = replace(
                trajectory,
                times=np.append(moment, trajectory.times),
                positions=np.vstack([joints, trajectory.positions]),
                velocities=np.vstack([self._velocity, trajectory.velocities]),
            )
        command.status = Status.RUNNING
        self._goal = _Goal(command, trajectory, is_linear, moment)

    def cancel(self, joints: np.ndarray) -> None:
        if self.accepts_cancel and self.is_moving:
            self._end(Status.ENDED, "canceled")
            self._hold(joints)

    def abort(self, joints: np.ndarray, reason: str) -> None:
        self._end(Status.ABORTED, reason)
        self._hold(joints)

    def update(
        self, now: float, joints: np.ndarray, slider: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The set point and its speed for the end of the tick that begins `now`."""
        goal = self._goal
        if goal is None:
            return self._position, self._velocity
        if goal.outcome is None:
            self._advance(goal, joints, slider)
        goal.ticks += 1
        if goal.ticks % MONITOR_TICKS == 0:
            goal.command.set_point = (now + TICK, self._position)
            if goal.outcome is not None:
                self._end(*goal.outcome)
        return self._position, self._velocity

    def _advance(self, goal: _Goal, joints: np.ndarray, slider: float) -> None:
        goal.moment += slider * TICK
        self._position, velocity = _interpolate(goal)
        self._velocity = slider * velocity
        error = np.abs(self._position - joints).max()
        if goal.moment >= goal.trajectory.times[-1] - 1e-9:
            if error < self._hardware.goal_tolerance:
                goal.outcome = (Status.SUCCEEDED, "")
        elif error > self._hardware.path_tolerance:
            goal.outcome = (Status.ABORTED, "Aborted due to path tolerance violation")
            self._hold(joints)

    def _hold(self, joints: np.ndarray) -> None:
        self._position = joints
        self._velocity = np.zeros_like(joints)

    def _end(self, status: Status, reason: str) -> None:
        if self._goal is not None:
            self._goal.command.reason = reason
            self._goal.command.status = status
            self._goal = None


def _interpolate(goal: _Goal) -> tuple[np.ndarray, np.ndarray]:
    """By cubics through the points' velocities, or linearly if they came with none."""
    path = goal.trajectory
    if goal.moment >= path.times[-1]:
        return path.positions[-1], path.velocities[-1]
    index = max(bisect_right(path.times, goal.moment) - 1, 0)
    span = path.times[index + 1] - path.times[index]
    share = (goal.moment - path.times[index]) / span
    start = path.positions[index]
    step = path.positions[index + 1] - start
    if goal.is_linear:
        return start + share * step, step / span
    first, last = span * path.velocities[index : index + 2]
    square = 3 * step - 2 * first - last
    cube = first + last - 2 * step
    position = start + share * (first + share * (square + share * cube))
    return position, (first + share * (2 * square + 3 * share * cube)) / span
