"""The simulated robot's actions, which behave as those of ros2_control's controllers."""

from collections.abc import Callable
from threading import RLock
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from clutter_perception.messages.basics import read_stamp
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.motion.timing import Trajectory
from placement_planner.nodes.controllers import ControllerSettings
from setdown.simulation.robot.description import FINGER_JOINT
from setdown.simulation.robot.drives import Drives

GRIPPER_TOLERANCE = 0.001
STALL_TIME = 1.0
GRIPPER_KINDS = {"GripperCommand": GripperCommand, "ParallelGripperCommand": ParallelGripperCommand}


class Controller:
    """One goal is active at a time, and a new one aborts it. `lock` guards the drives."""

    def __init__(
        self, node: SetdownNode, kind: Any, name: str, drives: Drives, lock: RLock
    ) -> None:
        self._kind = kind
        self._drives = drives
        self._lock = lock
        self._active: Future | None = None
        self._nudge = node.create_guard_condition(lambda: None)
        self.is_active = True
        """An inactive controller rejects every goal."""
        node.document("action server", kind, name, "As ros2_control's controller serves it.")
        self._server = ActionServer(
            node,
            kind,
            name,
            self._execute,
            goal_callback=self._admit,
            cancel_callback=self._cancel,
            result_timeout=2,
        )

    def end(self, succeeded: bool, **result: Any) -> None:
        """Ends the active goal, if there is one."""
        with self._lock:
            if self._active is not None:
                self._active.set_result((succeeded, result))
                self._active = None
                self._nudge.trigger()

    def vanish(self) -> None:
        """As if its process had died: an active goal never gets a result. Call it on the node's
        executor."""
        with self._lock:
            self._active = None
            self._server.destroy()

    def _read(self, goal: Any) -> Callable[[], None] | None:
        """What starts the goal, or None if it is not valid."""
        raise NotImplementedError

    def _hold(self) -> None:
        raise NotImplementedError

    def _admit(self, goal: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self.is_active and self._read(goal) else GoalResponse.REJECT

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        with self._lock:
            if self._active is not None and handle is self._handle:
                self._hold()
                self.end(False)
        return CancelResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        succeeded = False
        result = {}
        start = self._read(handle.request)
        if start and not handle.is_cancel_requested:
            with self._lock:
                self.end(False)
                ended = self._active = Future()
                self._handle = handle
                start()
            succeeded, result = await ended
        (
            handle.canceled
            if handle.is_cancel_requested
            else handle.succeed
            if succeeded
            else handle.abort
        )()
        return to_message(self._kind.Result, result)


class TrajectoryController(Controller):
    def __init__(self, node: SetdownNode, drives: Drives, lock: RLock) -> None:
        super().__init__(
            node, FollowJointTrajectory, ControllerSettings.trajectory_action, drives, lock
        )

    def update(self) -> None:
        if not self._drives.is_moving:
            self.end(True)

    def _hold(self) -> None:
        self._drives.hold()

    def _read(self, goal: Any) -> Callable[[], None] | None:
        names = list(goal.trajectory.joint_names)
        points = goal.trajectory.points
        own = self._drives.world.chain.names
        times = np.array([read_stamp(point.time_from_start) / 1e9 for point in points])
        if (
            sorted(names) != sorted(own)
            or not points
            or (np.diff(times) <= 0).any()
            or any(points[-1].velocities)
        ):
            return None
        if any(
            len(point.positions) != len(own) or not np.isfinite(point.positions).all()
            for point in points
        ):
            return None
        order = [names.index(name) for name in own]
        has_velocities = all(len(point.velocities) == len(own) for point in points)
        velocities = (
            np.array([point.velocities for point in points])[:, order] if has_velocities else None
        )
        trajectory = Trajectory(
            times, np.array([point.positions for point in points])[:, order], velocities
        )
        return lambda: self._drives.follow(trajectory)


class GripperController(Controller):
    def __init__(self, node: SetdownNode, drives: Drives, lock: RLock, kind: str) -> None:
        super().__init__(node, GRIPPER_KINDS[kind], ControllerSettings.gripper_action, drives, lock)
        self._target = 0.0
        self._deadline = 0.0

    def update(self) -> None:
        position = self._drives.world.finger
        reached = abs(position - self._target) < GRIPPER_TOLERANCE
        if self._active is not None and (reached or self._drives.time > self._deadline):
            state = {"state": {"name": [FINGER_JOINT], "position": [position]}}
            where = {"position": position} if self._kind is GripperCommand else state
            self.end(reached, reached_goal=reached, stalled=not reached, **where)

    def _hold(self) -> None:
        self._drives.grip(self._drives.world.finger)

    def _read(self, goal: Any) -> Callable[[], None] | None:
        positions = np.atleast_1d(goal.command.position)
        return (
            (lambda: self._start(positions[0]))
            if len(positions) == 1 and np.isfinite(positions[0])
            else None
        )

    def _start(self, position: float) -> None:
        self._target = position
        self._deadline = self._drives.time + STALL_TIME
        self._drives.grip(position)
