"""The `placement_planner` executable."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from rclpy.action.server import ServerGoalHandle
from setdown_interfaces.action import Place
from setdown_interfaces.srv import FindSpots

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.messages.basics import Fields, header_fields, read_pose, read_vector
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.nodes.common.throughput import keep_freed_memory, share_cores
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting
from placement_planner.execution.scan_checks import verify
from placement_planner.execution.settings import EvidenceSettings
from placement_planner.faults import Code, Fault, Holder, Verification
from placement_planner.messages import (
    candidates_fields,
    read_held_object,
    scores_fields,
    spots_fields,
)
from placement_planner.motion.scan import without
from placement_planner.nodes.goals import OneGoalServer, as_fault
from placement_planner.nodes.lease import LEASE, KeepAlive
from placement_planner.nodes.scans import Scans, StampedObservation
from placement_planner.nodes.waiting import DISCOVERY, on_executor, wait_until
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest, Region
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.settings import ArmFrames

NO_SPHERES = np.empty((0, 4))
ANSWER = 10.0
"""Seconds that the server may take to accept a goal."""


@dataclass(frozen=True)
class PreviewSettings(Settings):
    preview_footprint: float = setting(
        0.06, "the diameter for which spots are shown between goals; 0: none", 0.0, 1.0
    )


class PlacedObject(NamedTuple):
    stamp_ns: int
    held: HeldObject
    transform_object_to_still: np.ndarray
    is_invisible: bool
    """The scan just after its release did not show it, as happens with glass."""


class PlacementPlanner(SetdownNode):
    """Scores the table's cells for an object, and has the placement server set it down on the best
    that it can."""

    NAME = "placement_planner"
    SETTINGS = (PlannerSettings, PreviewSettings, ArmFrames, EvidenceSettings)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.scans = Scans(self)
        self._placed: list[PlacedObject] = []
        self._scores_out = self.publisher(
            OccupancyGrid, "placement/scores", "Each cell's score.", latched=True
        )
        self._candidates_out = self.publisher(
            PoseArray, "placement/candidates", "The spots, best first.", latched=True
        )
        self.document("action client", Place, "place", "The placement server.")
        self._server = ActionClient(self, Place, "place")
        self._keep_alive = KeepAlive(self, "place")
        self.document("service", FindSpots, "find_spots", "The ranked spots alone; nothing moves.")
        self.create_service(FindSpots, "find_spots", self._on_find_spots)
        self.goals = OneGoalServer(
            self, "put_down", "Set down what the hand holds; leave `spots` empty.", self._put_down
        )
        listen_to_scenes(self, self._on_scene, with_color=False)

    def close(self) -> None:
        self.goals.close()

    def _on_scene(self, frame: Frame, segmentation: Segmentation) -> None:
        self.scans.add(frame, segmentation)
        observation = self.scans.newest
        diameter = self.settings(PreviewSettings).preview_footprint
        is_watched = (
            self._scores_out.get_subscription_count()
            or self._candidates_out.get_subscription_count()
        )
        if observation and diameter and is_watched and not self.goals.is_busy:
            self._plan(observation, PlacementRequest(Footprint(diameter)))

    def _on_find_spots(
        self, request: FindSpots.Request, _: FindSpots.Response
    ) -> FindSpots.Response:
        try:
            fields = self._spots(
                self.scans.fresh(), read_held_object(request.request), request.request
            )
        except SetdownError as error:
            fields = {"error_code": as_fault(error).code, "error_msg": str(error)}
        return to_message(FindSpots.Response, fields)

    def _put_down(self, handle: ServerGoalHandle) -> Place.Result:
        goal = handle.request
        observation = None
        fault = None
        held = read_held_object(goal.request)
        if not goal.spots:
            try:
                observation = self._evidence()
                found = to_message(
                    Place.Goal, self._spots(observation, held, goal.request, is_way_checked=True)
                )
                goal.header = found.header
                goal.spots = found.spots
            except SetdownError as error:
                # The server is asked all the same, since it knows who has the object.
                fault = as_fault(error)
        result = self._forward(handle, goal)
        if fault is not None and result.error_code == Code.NO_SPOT:
            result.error_code = int(fault.code)
            result.error_msg = str(fault)
        if not goal.dry_run:
            self._remember(result, observation, held)
        return result

    def _evidence(self) -> StampedObservation:
        """The scan from before a fault left the arm over the table, while enough of its time is
        left."""
        newest = self.scans.fresh()
        kept = self.scans.kept
        is_good = (
            kept is not None
            and self.scans.age(kept) < self.settings(EvidenceSettings).max_evidence_age / 2
        )
        return kept if kept is not None and is_good else newest

    def _remember(
        self, result: Place.Result, observation: StampedObservation | None, held: HeldObject
    ) -> None:
        has_moved = bool(result.pose.header.frame_id)
        self.scans.kept = observation if has_moved and result.holder == Holder.GRIPPER else None
        if has_moved and result.holder != Holder.GRIPPER:
            pose = inverse(self.scans.still_to_base()) @ read_pose(result.pose.pose)
            is_invisible = result.sight == Verification.GONE
            now_ns = self.get_clock().now().nanoseconds
            self._placed = [*self._placed, PlacedObject(now_ns, held, pose, is_invisible)]

    def _spots(
        self,
        observation: StampedObservation,
        held: HeldObject,
        request: Any,
        is_way_checked: bool = False,
    ) -> Fields:
        """The header and the spots of a goal."""
        tool = observation.transform_tool_to_cloud
        surfaces = observation.segmentation.surfaces
        if tool is not None and surfaces:
            mask = _for_masking(held, tool, surfaces[0].normal)
            frame, segmentation = without(
                observation.frame, observation.segmentation, mask.spheres(tool @ mask.grasp)
            )
            observation = replace(observation, frame=frame, segmentation=segmentation)
        preferred = self._preferred(observation, request)
        plan = self._plan(
            observation, replace(held.request, preferred=preferred, is_way_checked=is_way_checked)
        )
        if not plan.candidates:
            raise Fault(Code.NO_SPOT, f"no safe spot; {plan.reason}")
        to_object = None if held.transform_object_to_tool is None else inverse(held.grasp)
        return {
            "header": header_fields(observation.frame.stamp_ns, observation.frame.frame_id),
            "spots": spots_fields(plan, to_object),
        }

    def _preferred(self, observation: StampedObservation, request: Any) -> Region | None:
        frame_id = request.preferred.header.frame_id
        radius = request.preferred_radius
        point = read_vector(request.preferred.point)
        if not (np.isfinite([*point, radius]).all() and radius >= 0 and (frame_id or not radius)):
            raise InputError(
                "a preferred place needs a frame and finite numbers, and its radius must not be negative"
            )
        if not frame_id:
            return None
        if frame_id != observation.frame.frame_id:
            to_base = self.transforms.lookup(self.settings(ArmFrames).base_frame, frame_id)
            point = transform_points(
                inverse(self.scans.in_base(observation).transform_cloud_to_base) @ to_base, point
            )
        return Region(point, radius or None)

    def _plan(self, observation: StampedObservation, request: PlacementRequest) -> Plan:
        with suppress(Fault):  # With no arm in TF, it is taken to come from the sensor.
            base = inverse(self.scans.in_base(observation).transform_cloud_to_base)
            request = replace(request, robot=base[:3, 3], taken=self._taken_in(observation, base))
        plan = plan_placement(
            observation.frame, observation.segmentation, request, self.settings(PlannerSettings)
        )
        header = header_fields(observation.frame.stamp_ns, observation.frame.frame_id)
        self._scores_out.publish(to_message(OccupancyGrid, scores_fields(plan, header)))
        self._candidates_out.publish(to_message(PoseArray, candidates_fields(plan, header)))
        return plan

    def _taken_in(
        self, observation: StampedObservation, transform_base_to_cloud: np.ndarray
    ) -> tuple[Region, ...]:
        """The spots of objects that were set down, until a later scan sees through the object's
        place, or for `max_evidence_age`. By then any scan that is used shows them, if one can."""
        stamp_ns = observation.frame.stamp_ns
        since_ns = stamp_ns - self.settings(EvidenceSettings).max_evidence_age * 1e9
        to_base = self.scans.still_to_base()
        scan = self.scans.in_base(observation)
        self._placed = [one for one in self._placed if one.stamp_ns > since_ns]
        regions = []
        for placed in self._placed:
            pose = to_base @ placed.transform_object_to_still
            can_tell = stamp_ns > placed.stamp_ns and not placed.is_invisible
            if not can_tell or verify(scan, placed.held, pose, NO_SPHERES) != Verification.GONE:
                center = (transform_base_to_cloud @ pose)[:3, 3]
                regions.append(Region(center, placed.held.request.footprint.diameter / 2))
        return tuple(regions)

    def _forward(self, handle: ServerGoalHandle, goal: Place.Goal) -> Place.Result:
        if not wait_until(
            lambda: self._server.server_is_ready() and self._keep_alive.is_heard(), DISCOVERY
        ):
            raise Fault(
                Code.NOT_READY, f"nobody serves the action {self.resolve_topic_name('place')}"
            )
        relayed = copy(goal)
        relayed.lease = LEASE
        sent = on_executor(
            self,
            lambda: self._server.send_goal_async(
                relayed, lambda news: handle.publish_feedback(news.feedback)
            ),
        )
        if not wait_until(sent.done, ANSWER) or not sent.result().accepted:
            sent.add_done_callback(
                lambda late: late.result().accepted and late.result().cancel_goal_async()
            )
            raise Fault(
                Code.NOT_READY, "the placement server is busy with another goal, or does not answer"
            )
        answer = on_executor(self, sent.result().get_result_async)
        is_canceled = False
        while not wait_until(answer.done, 0.02):
            self._keep_alive.send()
            is_unwanted = handle.is_cancel_requested or self.goals.is_orphaned(handle)
            if (is_unwanted or self.goals.is_closing) and not is_canceled:
                is_canceled = bool(on_executor(self, sent.result().cancel_goal_async))
            if not self._server.server_is_ready() and not wait_until(answer.done, DISCOVERY):
                raise Fault(Code.UNKNOWN, "the placement server has disappeared")
        return answer.result().result


def _for_masking(held: HeldObject, tool_pose: np.ndarray, up: np.ndarray) -> HeldObject:
    """Only the server knows along which axis the fingers close. So an object with no pose is cut
    out of the scan at every yaw."""
    if held.transform_object_to_tool is not None:
        return held
    request = replace(held.request, footprint=Footprint(held.request.footprint.diameter))
    return replace(held, request=request).grasped(tool_pose, up, (0.0, 1.0, 0.0))


def main() -> None:
    keep_freed_memory()
    share_cores()
    run(PlacementPlanner)
