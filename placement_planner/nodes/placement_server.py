"""The `placement_server` executable."""

from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.action.server import ServerGoalHandle
from setdown_interfaces.action import Place
from visualization_msgs.msg import MarkerArray

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.geometry import inverse
from clutter_perception.mapping.view import StillFrameSettings
from clutter_perception.messages.basics import (
    Fields,
    frame_name,
    header_fields,
    pose_fields,
    read_stamp,
    stamp_fields,
)
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.settings import Settings
from placement_planner.execution.outcome import PlacementResult
from placement_planner.execution.preparation import Goal, PlannedPlacement
from placement_planner.execution.sequence import PlacingSequence
from placement_planner.execution.settings import (
    ControllerSettings,
)
from placement_planner.faults import Code, Fault, Phase
from placement_planner.map_messages import unseen_fields
from placement_planner.messages import motion_fields, read_held_object, read_spots
from placement_planner.motion.planner import Spot
from placement_planner.nodes.attached import fill_in_attached
from placement_planner.nodes.goals import OneGoalServer, as_fault
from placement_planner.nodes.map_client import MapClient
from placement_planner.nodes.robot_source import SETTING_GROUPS, RobotSource
from placement_planner.nodes.ros_arm import RosArm
from placement_planner.nodes.still_frame import StillFrame

GHOSTS = 6


class PlacementServer(SetdownNode):
    """Carries the held object to the first spot that the arm can safely reach, lowers it until the
    table bears it, lets go and withdraws."""

    NAME = "placement_server"
    SETTINGS = (*SETTING_GROUPS, StillFrameSettings, ControllerSettings)
    FIXED = (
        "trajectory_action",
        "gripper_action",
        "base_frame",
        "tool_frame",
        "tool_offset",
        "contact_source",
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.phase = Phase.IDLE
        self.arm = RosArm(self, self._check_wanted)
        self._map = MapClient(self)
        self._sequence = PlacingSequence(self.arm, self._map, self._show)
        self.robot = RobotSource(self, lambda: self.goals.is_busy, self._is_fed)
        listen_to_scenes(self, self.arm.scans.add, with_color=False)
        self._goal_out = self.publisher(
            PoseStamped, "placement/goal", "The object on the chosen spot.", latched=True
        )
        self._motion_out = self.publisher(
            MarkerArray, "placement/motion", "The motion that was planned.", latched=True
        )
        self._unseen_out = self.publisher(
            MarkerArray, "placement/unseen", "The unseen space that a refusal blames.", latched=True
        )
        self._view_out = self.publisher(
            PoseStamped,
            "placement/next_view",
            "The pose of the camera's optical frame that would show most of it.",
        )
        self.goals = OneGoalServer(
            self, "place", "Set the object down on one of the goal's spots.", self._place
        )

    def close(self) -> None:
        self.goals.close()
        self.arm.close()
        self.robot.close()

    def reconfigure(self, settings: Settings) -> None:
        """A goal keeps the settings that it was planned with, but for `keep_out`."""
        if not self.goals.is_busy:
            return
        current = self.settings(type(settings))
        for name in settings.tunables():
            if name != "keep_out" and getattr(settings, name) != getattr(current, name):
                raise InputError(f"{name} cannot change while a goal runs; cancel that first")

    def _is_fed(self) -> bool:
        has_controllers = self.arm.trajectories.is_ready()
        return bool(has_controllers and self.arm.joints().positions and self.arm.scans.stamp_ns)

    def _place(self, handle: ServerGoalHandle) -> Place.Result:
        message = handle.request
        self._handle = handle
        fill_in_attached(self, message.request)
        goal = Goal(
            read_held_object(message.request),
            (),
            message.dry_run,
            message.descend_only,
            may_look=message.may_look,
        )
        self._map.request = message.request
        self._robot_model = self.robot.robot_model()
        self.arm.begin(self._robot_model)
        self._began = self.arm.now()
        try:
            if message.spots:
                goal = replace(goal, spots=self._spots(message))
        except SetdownError as error:
            goal = replace(goal, refusal=as_fault(error))
        outcome = self._sequence.place(self._robot_model, goal, self._enter)
        self.phase = Phase.IDLE
        self._show_unseen(outcome)
        return self._result(outcome)

    def _spots(self, message: Place.Goal) -> tuple[Spot, ...]:
        frame_id = frame_name(message.header.frame_id)
        if not frame_id:
            raise InputError("the goal's header names no frame for its spots")
        to_base = StillFrame(self).to_base(frame_id, read_stamp(message.header.stamp))
        return read_spots(message.spots, to_base)

    def _check_wanted(self) -> None:
        if self.goals.is_closing:
            raise Fault(Code.INTERRUPTED, "the placement server was told to end")
        if self.goals.is_orphaned(self._handle):
            raise Fault(Code.INTERRUPTED, "the goal's sender has stopped keeping it alive")
        if self._handle.is_cancel_requested:
            raise Fault(Code.CANCELED, f"the goal was canceled in phase {self.phase.name}")

    def _enter(self, phase: Phase) -> None:
        self.phase = phase
        elapsed = stamp_fields(round((self.arm.now() - self._began) * 1e9))
        self._handle.publish_feedback(
            to_message(Place.Feedback, {"phase": phase, "elapsed": elapsed})
        )

    def _header(self) -> Fields:
        return header_fields(
            round(self.arm.now() * 1e9), self._robot_model.settings.frames.base_frame
        )

    def _show(self, job: PlannedPlacement) -> None:
        motion_plan = job.motion_plan
        robot_model = self._robot_model
        there = motion_plan.path_there(job.carrying.levers)
        back = motion_plan.path_back(job.opened.levers)
        path = robot_model.chain.tool_pose(np.vstack([there, back]))[:, :3, 3]
        skeletons = [
            self._skeleton(there[index])
            for index in np.linspace(0, len(there) - 1, GHOSTS).astype(int)
        ]
        markers = motion_fields(
            path, np.array(skeletons), job.held, motion_plan.pose, self._header()
        )
        self._motion_out.publish(to_message(MarkerArray, markers))
        self._goal_out.publish(
            to_message(
                PoseStamped, {"header": self._header(), "pose": pose_fields(motion_plan.pose)}
            )
        )

    def _show_unseen(self, outcome: PlacementResult) -> None:
        header = self._header()
        self._unseen_out.publish(to_message(MarkerArray, unseen_fields(outcome.unseen, header)))
        if outcome.next_view is not None:
            view = {"header": header, "pose": pose_fields(outcome.next_view)}
            self._view_out.publish(to_message(PoseStamped, view))

    def _skeleton(self, joints: np.ndarray) -> np.ndarray:
        """The places of the arm's joints and of its tool."""
        robot = self._robot_model.robot
        chain = self._robot_model.chain
        poses = robot.link_poses(dict(zip(chain.names, joints, strict=True)))
        to_base = inverse(poses[self._robot_model.settings.frames.base_frame])
        places = [(to_base @ robot.data.oMi[index].homogeneous)[:3, 3] for index in chain.joint_ids]
        return np.array([*places, chain.tool_pose(joints)[:3, 3]])

    def _result(self, outcome: PlacementResult) -> Place.Result:
        if outcome.trace:
            self.get_logger().error(outcome.trace)
        fields = {
            "error_code": outcome.code,
            "error_msg": outcome.message,
            "peak_force": outcome.peak_force,
        }
        if outcome.pose is not None:
            fields["pose"] = {"header": self._header(), "pose": pose_fields(outcome.pose)}
        return to_message(
            Place.Result, {**fields, "holder": outcome.holder, "sight": outcome.sight}
        )


def main() -> None:
    run(PlacementServer)
