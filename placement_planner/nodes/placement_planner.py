"""The `placement_planner` executable."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from rclpy.action.server import ServerGoalHandle
from setdown_interfaces.action import Place
from setdown_interfaces.srv import FindSpots, ReadMap

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.scene_map import MapSettings
from clutter_perception.mapping.view import StillFrameSettings
from clutter_perception.messages.basics import Fields, header_fields, read_vector
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.nodes.common.throughput import keep_freed_memory, share_cores
from clutter_perception.segmentation import Segmentation
from clutter_perception.settings import Settings, setting
from placement_planner.execution.settings import EvidenceSettings
from placement_planner.faults import NO_SPOTS, Code, Fault
from placement_planner.map_messages import map_fields
from placement_planner.messages import (
    candidates_fields,
    read_held_object,
    scores_fields,
    spots_fields,
)
from placement_planner.nodes.goals import OneGoalServer, as_fault
from placement_planner.nodes.lease import LEASE, KeepAlive
from placement_planner.nodes.map_owner import MapOwner
from placement_planner.nodes.waiting import DISCOVERY, on_executor, wait_until
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings
from placement_planner.request import Footprint, PlacementRequest, Region
from placement_planner.robot.settings import ArmFrames

ANSWER = 10.0
"""Seconds that the server may take to accept a goal."""


@dataclass(frozen=True)
class PreviewSettings(Settings):
    preview_footprint: float = setting(
        0.06, "the diameter for which spots are shown between goals; 0: none", 0.0, 1.0
    )


class PlacementPlanner(SetdownNode):
    """Keeps the map, scores its cells for an object, and has the placement server set it down on
    the best that it can."""

    NAME = "placement_planner"
    SETTINGS = (
        PlannerSettings,
        PreviewSettings,
        MapSettings,
        StillFrameSettings,
        ArmFrames,
        EvidenceSettings,
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.map = MapOwner(self)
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
        self.document("service", ReadMap, "map/read", "A part of the map, for the server.")
        self.create_service(ReadMap, "map/read", self._on_read_map)
        self.goals = OneGoalServer(
            self, "put_down", "Set down what the hand holds; leave `spots` empty.", self._put_down
        )
        listen_to_scenes(self, self._on_scene, with_color=False)

    def close(self) -> None:
        self.goals.close()

    def _on_scene(self, frame: Frame, segmentation: Segmentation) -> None:
        self.map.add(frame, segmentation)
        diameter = self.settings(PreviewSettings).preview_footprint
        is_watched = (
            self._scores_out.get_subscription_count()
            or self._candidates_out.get_subscription_count()
        )
        with self.map.lock:
            if self.map.keeper.map.newest and diameter and is_watched and not self.goals.is_busy:
                self._plan(PlacementRequest(Footprint(diameter)), frame.stamp_ns)

    def _on_find_spots(
        self, request: FindSpots.Request, _: FindSpots.Response
    ) -> FindSpots.Response:
        try:
            fields = self._spots(request.request, is_way_checked=False)
        except SetdownError as error:
            fields = {"error_code": as_fault(error).code, "error_msg": str(error)}
        return to_message(FindSpots.Response, fields)

    def _on_read_map(self, query: ReadMap.Request, _: ReadMap.Response) -> ReadMap.Response:
        fields: Fields
        try:
            with self.map.lock:
                if query.around:
                    self.map.newest()
                    self.map.hold(read_held_object(query.request))
                    local = self.map.read(np.array([read_vector(one) for one in query.around]))
                    fields = {"map": map_fields(local, self.map.still.base)}
                else:
                    plan = self._safe_plan(query.request, is_way_checked=True)
                    fields = {"spots": spots_fields(plan.moved(self.map.to_base()), None)}
        except SetdownError as error:
            fields = {"error_code": as_fault(error).code, "error_msg": str(error)}
        return to_message(ReadMap.Response, fields)

    def _put_down(self, handle: ServerGoalHandle) -> Place.Result:
        goal = handle.request
        fault = None
        read_held_object(goal.request)
        if not goal.spots:
            goal.may_look = not goal.descend_only
            try:
                found = to_message(Place.Goal, self._spots(goal.request, is_way_checked=True))
                goal.header = found.header
                goal.spots = found.spots
            except SetdownError as error:
                # The server is asked all the same, since it knows who has the object.
                fault = as_fault(error)
                goal.may_look = fault.code == Code.NO_SPOT
        result = self._forward(handle, goal)
        if fault is not None and result.error_msg == NO_SPOTS:
            result.error_code = int(fault.code)
            result.error_msg = str(fault)
        return result

    def _spots(self, request: Any, is_way_checked: bool) -> Fields:
        """The header and the spots of a goal, in the frame of the newest scan."""
        with self.map.lock:
            plan = self._safe_plan(request, is_way_checked)
            view = self.map.newest()
        held = read_held_object(request)
        to_object = None if held.transform_object_to_tool is None else inverse(held.grasp)
        return {
            "header": header_fields(view.frame.stamp_ns, view.frame.frame_id),
            "spots": spots_fields(plan.moved(inverse(view.transform_cloud_to_still)), to_object),
        }

    def _safe_plan(self, request: Any, is_way_checked: bool) -> Plan:
        """One with a spot, in the map's frame."""
        held = read_held_object(request)
        self.map.newest()
        self.map.hold(held)
        preferred = self._preferred(request)
        plan = self._plan(replace(held.request, preferred=preferred, is_way_checked=is_way_checked))
        if not plan.candidates:
            raise Fault(Code.NO_SPOT, f"no safe spot; {plan.reason}")
        return plan

    def _preferred(self, request: Any) -> Region | None:
        frame_id = request.preferred.header.frame_id
        radius = request.preferred_radius
        point = read_vector(request.preferred.point)
        if not (np.isfinite([*point, radius]).all() and radius >= 0 and (frame_id or not radius)):
            raise InputError(
                "a preferred place needs a frame and finite numbers, and its radius must not be negative"
            )
        if not frame_id:
            return None
        to_still = self.transforms.lookup(self.map.frame_id, frame_id)
        return Region(transform_points(to_still, point), radius or None)

    def _plan(self, request: PlacementRequest, now_ns: int | None = None) -> Plan:
        """In the map's frame. It is published in that of the newest scan."""
        plan = self.map.plan(request, now_ns)
        view = self.map.keeper.map.newest
        assert view is not None
        shown = plan.moved(inverse(view.transform_cloud_to_still))
        header = header_fields(view.frame.stamp_ns, view.frame.frame_id)
        self._scores_out.publish(to_message(OccupancyGrid, scores_fields(shown, header)))
        self._candidates_out.publish(to_message(PoseArray, candidates_fields(shown, header)))
        return plan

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


def main() -> None:
    keep_freed_memory()
    share_cores()
    run(PlacementPlanner)
