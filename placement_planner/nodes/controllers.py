"""Clients of ros2_control's trajectory controller and of its two kinds of gripper controller."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action import ActionClient, get_action_names_and_types
from rclpy.task import Future

from clutter_perception.messages.basics import stamp_fields
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.inputs import type_name
from clutter_perception.settings import Settings, setting
from placement_planner.faults import Code, Fault
from placement_planner.motion.timing import Trajectory
from placement_planner.nodes.waiting import DISCOVERY, on_executor, wait_until


@dataclass(frozen=True)
class ControllerSettings(Settings):
    trajectory_action: str = setting(
        "arm_controller/follow_joint_trajectory", "the arm's FollowJointTrajectory action"
    )
    gripper_action: str = setting(
        "gripper_controller/gripper_cmd",
        "the gripper's GripperCommand or ParallelGripperCommand action",
    )
    gripper_effort: float = setting(
        25.0, "the effort that is sent with each gripper command", 0.0, 1000.0
    )


class Move:
    """One trajectory goal, from its request to its result."""

    def __init__(self, accepted: Future, on_news: Callable[[], None]) -> None:
        self.accepted = accepted
        self._on_news = on_news
        self.result: Future | None = None
        self.canceled: Future | None = None
        accepted.add_done_callback(self._on_answer)

    def cancel(self) -> None:
        """Takes effect as soon as the controller has answered the request."""
        self.accepted.add_done_callback(self._cancel)

    def _on_answer(self, accepted: Future) -> None:
        if accepted.result().accepted:
            self.result = accepted.result().get_result_async()
            self.result.add_done_callback(lambda _: self._on_news())

    def _cancel(self, accepted: Future) -> None:
        self.canceled = (
            accepted.result().cancel_goal_async() if accepted.result().accepted else accepted
        )


class TrajectoryClient:
    def __init__(self, node: SetdownNode, on_news: Callable[[], None]) -> None:
        self._name = node.settings(ControllerSettings).trajectory_action
        self._on_news = on_news
        node.document("action client", FollowJointTrajectory, self._name, "The arm's controller.")
        node.expect_action(self._name)
        self._node = node
        self._client = ActionClient(node, FollowJointTrajectory, self._name)
        self._move: Move | None = None
        self._stopped: Move | None = None

    @property
    def is_asking(self) -> bool:
        """Whether a trajectory or a stop is on its way to the controller."""
        move = self._move
        stopped = self._stopped
        is_open = (move and not move.accepted.done()) or (
            stopped and not (stopped.canceled and stopped.canceled.done())
        )
        return bool(is_open) and self._client.server_is_ready()

    def connect(self) -> None:
        if not wait_until(self._client.server_is_ready, DISCOVERY):
            raise Fault(Code.CONTROLLER_FAULT, f"nobody serves the action {self._name}")
        self._stopped = None

    def send(self, names: tuple[str, ...], trajectory: Trajectory) -> None:
        points = [
            {"positions": positions, "time_from_start": stamp_fields(round(moment * 1e9))}
            for moment, positions in zip(trajectory.times, trajectory.positions, strict=True)
        ]
        for point, velocities in zip(
            points, () if trajectory.velocities is None else trajectory.velocities, strict=False
        ):
            point["velocities"] = velocities
        goal = to_message(
            FollowJointTrajectory.Goal, {"trajectory": {"joint_names": names, "points": points}}
        )
        self._move = on_executor(
            self._node, lambda: Move(self._client.send_goal_async(goal), self._on_news)
        )

    def has_arrived(self) -> bool:
        move = self._move
        assert move is not None
        if move.accepted.done() and not move.accepted.result().accepted:
            raise Fault(Code.CONTROLLER_FAULT, "the arm's controller rejected the trajectory")
        if move.result is None or not move.result.done():
            if not self._client.server_is_ready():
                raise Fault(Code.CONTROLLER_FAULT, "the arm's controller has disappeared")
            return False
        self._move = None
        answer = move.result.result()
        # A canceled goal has error code 0 too.
        if answer.status != GoalStatus.STATUS_SUCCEEDED or answer.result.error_code:
            why = answer.result.error_string or f"error code {answer.result.error_code}"
            raise Fault(
                Code.CONTROLLER_FAULT, f"the arm's controller gave up the trajectory: {why}"
            )
        return True

    def stop(self) -> None:
        if self._move is not None:
            self._stopped = self._move
            self._move = None
            on_executor(self._node, self._stopped.cancel)

    def close(self) -> None:
        """Waits until the controller has heard the last stop."""
        wait_until(lambda: not self.is_asking, DISCOVERY)


class GripperClient:
    """It speaks whichever action the controller serves. The joint states, not the result, tell how
    far it got."""

    KINDS = (GripperCommand, ParallelGripperCommand)

    def __init__(self, node: SetdownNode) -> None:
        self._node = node
        self._name = node.settings(ControllerSettings).gripper_action
        for kind in self.KINDS:
            node.document(
                "action client", kind, self._name, "The gripper's controller, of either kind."
            )
        node.expect_action(self._name)
        self._client: ActionClient | None = None
        self._kind: Any = None

    def connect(self) -> None:
        if self._client is None and (kind := wait_until(self._served_kind, DISCOVERY)):
            self._kind = kind
            self._client = on_executor(
                self._node, lambda: ActionClient(self._node, kind, self._name)
            )
        if self._client is None or not wait_until(self._client.server_is_ready, DISCOVERY):
            raise Fault(Code.GRIPPER_FAULT, f"nobody serves the action {self._name}")

    def send(self, joint: str, position: float) -> None:
        assert self._client is not None
        effort = self._node.settings(ControllerSettings).gripper_effort
        command: dict[str, Any] = {"name": [joint], "position": [position], "effort": [effort]}
        if self._kind is GripperCommand:
            command = {"position": position, "max_effort": effort}
        on_executor(
            self._node,
            partial(
                self._client.send_goal_async, to_message(self._kind.Goal, {"command": command})
            ),
        )

    def _served_kind(self) -> type | None:
        served = dict(get_action_names_and_types(self._node)).get(
            self._node.resolve_topic_name(self._name), []
        )
        return next((kind for kind in self.KINDS if type_name(kind) in served), None)
