"""Clients of ros2_control's trajectory controller and of the three kinds that drive grippers."""

import uuid
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action import get_action_names_and_types
from rclpy.task import Future

from clutter_perception.messages.basics import SECOND, Fields, read_stamp, stamp_fields
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.inputs import type_name
from placement_planner.execution.arm import Command, Status
from placement_planner.execution.settings import ControllerSettings
from placement_planner.faults import Code, Fault
from placement_planner.motion.timing import Trajectory
from placement_planner.nodes.waiting import DISCOVERY, on_executor, wait_until

OPENING_TIME = 0.5
"""Seconds that a trajectory gives the fingers."""
VIOLATIONS = (
    FollowJointTrajectory.Result.PATH_TOLERANCE_VIOLATED,
    FollowJointTrajectory.Result.GOAL_TOLERANCE_VIOLATED,
)


class GoalSender:
    """Calls the three services of an action, from any thread, and follows the last goal.

    rclpy's ActionClient also reads the status topic, each of whose messages lists every goal of the
    last ten seconds. A stream of trajectories would spend most of a core on those.
    """

    def __init__(self, node: SetdownNode, kind: Any, name: str) -> None:
        self.command: Command | None = None
        self.goal_id = bytes(16)
        self._types = kind.Impl
        self._send = node.create_client(kind.Impl.SendGoalService, f"{name}/_action/send_goal")
        self._result = node.create_client(kind.Impl.GetResultService, f"{name}/_action/get_result")
        self._cancel = node.create_client(
            kind.Impl.CancelGoalService, f"{name}/_action/cancel_goal"
        )
        self._asked: Future | None = None

    def is_ready(self) -> bool:
        return all(one.service_is_ready() for one in (self._send, self._result, self._cancel))

    @property
    def is_asking(self) -> bool:
        """Whether a goal or a cancel is on its way to the controller."""
        return self._asked is not None and not self._asked.done() and self.is_ready()

    def send(self, goal: Fields) -> Command:
        self.command = Command()
        self.goal_id = uuid.uuid4().bytes
        request = {"goal_id": {"uuid": list(self.goal_id)}, "goal": goal}
        self._asked = self._send.call_async(
            to_message(self._types.SendGoalService.Request, request)
        )
        self._asked.add_done_callback(partial(self._on_answer, self.command, request["goal_id"]))
        return self.command

    def cancel(self) -> None:
        """Of every goal, since the last may not have replaced the one before it yet."""
        if self._cancel.service_is_ready():
            self._asked = self._cancel.call_async(self._types.CancelGoalService.Request())

    def check(self) -> None:
        """Notes a controller that has disappeared with a goal."""
        command = self.command
        if command is not None and command.is_outstanding and not self._send.service_is_ready():
            command.status = Status.LOST
            self._asked = None

    def _on_answer(self, command: Command, goal_id: Fields, answer: Future) -> None:
        command.status = Status.RUNNING if answer.result().accepted else Status.REJECTED
        if command.status == Status.RUNNING:
            request = to_message(self._types.GetResultService.Request, {"goal_id": goal_id})
            self._result.call_async(request).add_done_callback(partial(_on_result, command))


def _on_result(command: Command, answer: Future) -> None:
    result = answer.result().result
    code = getattr(result, "error_code", 0)
    command.reason = getattr(result, "error_string", "") or f"error code {code}"
    # A canceled trajectory has error code 0 too.
    has_succeeded = answer.result().status == GoalStatus.STATUS_SUCCEEDED and not code
    failure = Status.ABORTED if code in VIOLATIONS else Status.ENDED
    command.status = Status.SUCCEEDED if has_succeeded else failure


class TrajectoryClient(GoalSender):
    def __init__(self, node: SetdownNode) -> None:
        self._name = node.settings(ControllerSettings).trajectory_action
        super().__init__(node, FollowJointTrajectory, self._name)
        node.document("action client", FollowJointTrajectory, self._name, "The arm's controller.")
        node.expect_action(self._name)
        feedback = FollowJointTrajectory.Impl.FeedbackMessage
        node.create_subscription(feedback, f"{self._name}/_action/feedback", self._on_feedback, 1)
        self._joints: tuple[str, ...] = ()

    def connect(self) -> None:
        if not wait_until(self.is_ready, DISCOVERY):
            raise Fault(Code.CONTROLLER_FAULT, f"nobody serves the action {self._name}")

    def follow(self, joints: tuple[str, ...], trajectory: Trajectory) -> Command:
        self._joints = joints
        points = [
            {
                "positions": positions,
                "velocities": velocities,
                "time_from_start": stamp_fields(round(moment * SECOND)),
            }
            for moment, positions, velocities in zip(
                trajectory.times, trajectory.positions, trajectory.velocities, strict=True
            )
        ]
        header = {"stamp": stamp_fields(round((trajectory.start or 0.0) * SECOND))}
        return self.send(
            {"trajectory": {"header": header, "joint_names": joints, "points": points}}
        )

    def close(self) -> None:
        """Waits until the controller has heard the last stop."""
        wait_until(lambda: not self.is_asking, DISCOVERY)

    def _on_feedback(self, message: Any) -> None:
        command = self.command
        feedback = message.feedback
        desired = dict(zip(feedback.joint_names, feedback.desired.positions, strict=False))
        is_ours = bytes(message.goal_id.uuid) == self.goal_id
        if command is not None and is_ours and desired.keys() >= set(self._joints):
            joints = np.array([desired[name] for name in self._joints])
            command.set_point = (read_stamp(feedback.header.stamp) / SECOND, joints)


class GripperClient:
    """It speaks whichever action the controller serves."""

    KINDS = (GripperCommand, ParallelGripperCommand, FollowJointTrajectory)

    def __init__(self, node: SetdownNode) -> None:
        self._node = node
        self._name = node.settings(ControllerSettings).gripper_action
        for kind in self.KINDS:
            node.document(
                "action client",
                kind,
                self._name,
                "The gripper's controller, of any of these kinds.",
            )
        node.expect_action(self._name)
        self.sender: GoalSender | None = None
        self._kind: Any = None

    def connect(self) -> None:
        if self.sender is None and (kind := wait_until(self._served_kind, DISCOVERY)):
            self._kind = kind
            self.sender = on_executor(self._node, partial(GoalSender, self._node, kind, self._name))
        if self.sender is None or not wait_until(self.sender.is_ready, DISCOVERY):
            raise Fault(Code.GRIPPER_FAULT, f"nobody serves the action {self._name}")

    def send(self, joints: dict[str, float], position: float) -> Command:
        """`joints` are those of `Gripper.driven`."""
        assert self.sender is not None
        if self._kind is FollowJointTrajectory:
            point = {
                "positions": [share * position for share in joints.values()],
                "time_from_start": stamp_fields(round(OPENING_TIME * SECOND)),
            }
            return self.sender.send({"trajectory": {"joint_names": [*joints], "points": [point]}})
        effort = self._node.settings(ControllerSettings).gripper_effort
        command: Fields = {"name": [next(iter(joints))], "position": [position], "effort": [effort]}
        if self._kind is GripperCommand:
            command = {"position": position, "max_effort": effort}
        return self.sender.send({"command": command})

    def _served_kind(self) -> type | None:
        served = dict(get_action_names_and_types(self._node)).get(
            self._node.resolve_topic_name(self._name), []
        )
        return next((kind for kind in self.KINDS if type_name(kind) in served), None)
