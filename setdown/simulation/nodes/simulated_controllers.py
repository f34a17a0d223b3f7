"""The simulated robot's actions: ROS's side of the controllers that `Drives` models."""

from dataclasses import dataclass, field
from threading import RLock
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from clutter_perception.messages.basics import SECOND, Fields, header_fields, read_stamp
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.execution.arm import Command, Status
from placement_planner.execution.settings import ControllerSettings
from placement_planner.motion.timing import Trajectory
from placement_planner.nodes.controllers import GripperClient
from setdown.simulation.robot.drives import Drives

GRIPPER_KINDS = {kind.__name__: kind for kind in GripperClient.KINDS}


@dataclass
class OpenGoal:
    request: Any
    command: Command
    ended: Future = field(default_factory=Future)
    handle: ServerGoalHandle | None = None


class Controller:
    """Gives each goal to the drives as it is accepted, and its result once they have one. `lock`
    guards the drives."""

    def __init__(
        self, node: SetdownNode, kind: Any, name: str, drives: Drives, lock: RLock
    ) -> None:
        self._kind = kind
        self._drives = drives
        self._lock = lock
        self._goals: list[OpenGoal] = []
        self._nudge = node.create_guard_condition(lambda: None)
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

    @property
    def is_answering(self) -> bool:
        """Whether a result is due and has not gone out yet."""
        return any(goal.ended.done() for goal in self._goals)

    def update(self) -> None:
        """After each tick."""
        for goal in self._goals:
            if not goal.command.is_outstanding and not goal.ended.done():
                goal.ended.set_result(None)
                self._nudge.trigger()

    def vanish(self) -> None:
        """As if its process had died: an active goal never gets a result. Call it on the node's
        executor."""
        with self._lock:
            self._goals = []
            self._server.destroy()

    def _start(self, request: Any) -> Command | None:
        """None if the goal is to be rejected."""
        raise NotImplementedError

    def _result(self, command: Command) -> Fields:
        raise NotImplementedError

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        return CancelResponse.REJECT

    def _admit(self, request: Any) -> GoalResponse:
        with self._lock:
            if (command := self._start(request)) is None:
                return GoalResponse.REJECT
            self._goals.append(OpenGoal(request, command))
        return GoalResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        goal = next(one for one in self._goals if one.request is handle.request)
        goal.handle = handle
        await goal.ended
        with self._lock:
            self._goals = [one for one in self._goals if one is not goal]
            if goal.command.status == Status.SUCCEEDED:
                handle.succeed()
            elif handle.is_cancel_requested:
                handle.canceled()
            else:
                handle.abort()
            return to_message(self._kind.Result, self._result(goal.command))


class TrajectoryAction(Controller):
    def __init__(self, node: SetdownNode, drives: Drives, lock: RLock) -> None:
        super().__init__(
            node, FollowJointTrajectory, ControllerSettings.trajectory_action, drives, lock
        )

    def update(self) -> None:
        for goal in self._goals:
            report = goal.command.set_point
            if report and report[0] > self._drives.time - 1e-6 and goal.handle is not None:
                feedback = {
                    "header": header_fields(round(report[0] * SECOND), ""),
                    "joint_names": self._drives.world.chain.names,
                    "desired": {"positions": report[1]},
                }
                goal.handle.publish_feedback(to_message(self._kind.Feedback, feedback))
        super().update()

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        with self._lock:
            self._drives.cancel()
        is_accepted = self._drives.controller.accepts_cancel
        return CancelResponse.ACCEPT if is_accepted else CancelResponse.REJECT

    def _result(self, command: Command) -> Fields:
        code = -4 if command.status == Status.ABORTED else -1 if "preempt" in command.reason else 0
        return {"error_code": code, "error_string": command.reason}

    def _start(self, request: Any) -> Command | None:
        names = list(request.trajectory.joint_names)
        points = request.trajectory.points
        own = self._drives.world.chain.names
        if sorted(names) != sorted(own) or {len(point.positions) for point in points} != {len(own)}:
            return None
        order = [names.index(name) for name in own]
        positions = np.array([point.positions for point in points])[:, order]
        is_linear = any(len(point.velocities) != len(own) for point in points)
        velocities = np.zeros_like(positions)
        if not is_linear:
            velocities = np.array([point.velocities for point in points])[:, order]
        times = np.array([read_stamp(point.time_from_start) / SECOND for point in points])
        start = read_stamp(request.trajectory.header.stamp) / SECOND
        trajectory = Trajectory(times, positions, velocities, start or None)
        if not self._drives.controller.accepts(trajectory, self._drives.time):
            return None
        return self._drives.follow(trajectory, is_linear=is_linear)


class GripperAction(Controller):
    def __init__(self, node: SetdownNode, drives: Drives, lock: RLock, kind: str) -> None:
        super().__init__(node, GRIPPER_KINDS[kind], ControllerSettings.gripper_action, drives, lock)

    def _start(self, request: Any) -> Command | None:
        if self._kind is FollowJointTrajectory:
            path = request.trajectory
            is_ours = list(path.joint_names) == list(self._drives.world.hand.driven)
            positions = np.array(path.points[-1].positions[:1] if is_ours and path.points else [])
        else:
            positions = np.atleast_1d(request.command.position)
        is_valid = len(positions) == 1 and np.isfinite(positions[0])
        return self._drives.grip(positions[0]) if is_valid else None

    def _result(self, command: Command) -> Fields:
        position = self._drives.gripper.position
        reached = command.status == Status.SUCCEEDED
        if self._kind is FollowJointTrajectory:
            return {"error_code": 0 if reached else -5}
        state = {"state": {"name": [self._drives.world.hand.joint], "position": [position]}}
        where: Fields = {"position": position} if self._kind is GripperCommand else state
        return {"reached_goal": reached, "stalled": not reached, **where}
