"""The `placement_planner` executable."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseArray
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from rclpy.action.server import ServerGoalHandle
from setdown_interfaces.action import Place
from setdown_interfaces.msg import PlacementRequest as RequestMessage
from setdown_interfaces.srv import FindSpots, ReadMap

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse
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
    costs_fields,
    read_held_object,
    scores_fields,
    spots_fields,
)
from placement_planner.moveit_messages import place_locations_fields
from placement_planner.nodes.attached import fill_in_attached
from placement_planner.nodes.goals import OneGoalServer, as_fault
from placement_planner.nodes.lease import LEASE, KeepAlive
from placement_planner.nodes.map_owner import MapOwner
from placement_planner.nodes.pointing import Pointing
from placement_planner.nodes.slow_service import serve_slowly
from placement_planner.nodes.waiting import DISCOVERY, on_executor, wait_until
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings
from placement_planner.request import Footprint, PlacementRequest, Target
from placement_planner.robot.settings import ArmFrames
from placement_planner.targets import focus_of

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
        self.pointing = Pointing(self, self.map)
        self._shown: PlacementRequest | None = None
        """The request that points where the segmenter now looks. The preview follows it."""
        self._goal_request: PlacementRequest | None = None
        """Of the running goal, with its targets located."""
        self._scores_out = self.publisher(
            OccupancyGrid, "placement/scores", "Each cell's score.", latched=True
        )
        self._costs_out = self.publisher(
            OccupancyGrid,
            "placement/costs",
            "The same for RViz: 1 is best, 100 forbidden.",
            latched=True,
        )
        self._candidates_out = self.publisher(
            PoseArray, "placement/candidates", "The spots, best first.", latched=True
        )
        self.document("action client", Place, "place", "The placement server.")
        self._server = ActionClient(self, Place, "place")
        self._keep_alive = KeepAlive(self, "place")
        serve_slowly(
            self,
            FindSpots,
            "find_spots",
            "The ranked spots alone; nothing moves.",
            self._find_spots,
        )
        serve_slowly(
            self, ReadMap, "map/read", "A part of the map, for the server.", self._read_map
        )
        self.listen(
            PointStamped,
            "/clicked_point",
            self.newest_only(self._show_spots_at).submit,
            "RViz's Publish Point: shows the spots on or near it, and moves nothing.",
            required=False,
            patience=None,
        )
        self.goals = OneGoalServer(
            self, "put_down", "Set down what the hand holds; leave `spots` empty.", self._put_down
        )
        listen_to_scenes(self, self._on_scene, with_color=False)

    def close(self) -> None:
        self.goals.close()

    def _on_scene(self, frame: Frame, segmentation: Segmentation) -> None:
        self.map.add(frame, segmentation)
        self.pointing.heard = segmentation.focus
        diameter = self.settings(PreviewSettings).preview_footprint
        is_watched = (
            self._scores_out.get_subscription_count()
            or self._costs_out.get_subscription_count()
            or self._candidates_out.get_subscription_count()
        )
        is_idle = not self.goals.is_busy and not self.pointing.lock.locked()
        with self.map.lock:
            if self.map.keeper.map.newest and diameter and is_watched and is_idle:
                self._plan(self._shown or PlacementRequest(Footprint(diameter)), frame.stamp_ns)

    def _show_spots_at(self, click: PointStamped) -> None:
        """On the thing that was clicked if it has room, and else near the point."""
        if self.goals.is_busy:
            return
        diameter = self.settings(PreviewSettings).preview_footprint
        message = RequestMessage(
            length=diameter or PreviewSettings.preview_footprint, preferred=click
        )
        with self.pointing.lock:
            near = self.pointing.read(message)
            if near.preferred is None:
                raise InputError("the clicked point has no frame")
            on = replace(near, preferred=None, on=Target.at(near.preferred.center))
            plan = self._aim_and_plan(near)
            if not _is_bare(plan, near.preferred.center) and not self._aim_and_plan(on).candidates:
                self._aim_and_plan(near)

    def _aim_and_plan(self, request: PlacementRequest) -> Plan:
        self._shown = self.pointing.aim(request)
        with self.map.lock:
            return self._plan(self._shown)

    def _find_spots(self, query: FindSpots.Request) -> Fields:
        """While a goal runs, the segmenter stays with that goal's surface."""
        fill_in_attached(self, query.request)
        with self.pointing.lock:
            request = self._aimed(query.request, may_refocus=not self.goals.is_busy)
            fields = self._spots(query.request, request)
        with self.map.lock:
            self.map.show()
        return {**fields, "locations": place_locations_fields(fields["header"], fields["spots"])}

    def _read_map(self, query: ReadMap.Request) -> Fields:
        if query.only_stamp:
            return {"map": {"header": header_fields(self.map.newest().frame.stamp_ns, "")}}
        if query.around:
            with self.map.lock:
                self.map.newest()
                self.map.hold(read_held_object(query.request))
                local = self.map.read(np.array([read_vector(one) for one in query.around]))
                return {"map": map_fields(local, self.map.still.base)}
        with self.pointing.lock:
            # A goal's places stay where they were, though their frame may move with the camera.
            request = self._goal_request or self.pointing.read(query.request)
            request = self.pointing.aim(request)
            with self.map.lock:
                plan = self._safe_plan(query.request, replace(request, is_way_checked=True))
                return {"spots": spots_fields(plan.moved(self.map.to_base()), None)}

    def _put_down(self, handle: ServerGoalHandle) -> Place.Result:
        goal = handle.request
        fill_in_attached(self, goal.request)
        read_held_object(goal.request)
        try:
            fault = None if goal.spots else self._add_spots(goal)
            result = self._forward(handle, goal)
        finally:
            self._goal_request = None
        if result.success and not goal.dry_run:
            with self.pointing.lock:
                self._shown = None
                self.pointing.focus(None, wait=False)
        if fault is not None and result.error_msg == NO_SPOTS:
            result.error_code = int(fault.code)
            result.error_msg = str(fault)
        return result

    def _add_spots(self, goal: Place.Goal) -> Fault | None:
        """Returns why there are none. The server is asked all the same, since it knows who has the
        object."""
        try:
            with self.pointing.lock:
                self._goal_request = replace(self._aimed(goal.request), is_way_checked=True)
                found = to_message(Place.Goal, self._spots(goal.request, self._goal_request))
        except SetdownError as error:
            fault = as_fault(error)
            goal.may_look = fault.code == Code.NO_SPOT
            return fault
        goal.may_look = not goal.descend_only
        goal.header = found.header
        goal.spots = found.spots
        return None

    def _aimed(self, message: Any, may_refocus: bool = True) -> PlacementRequest:
        """A message's request in the map's frame, once the map shows the surface for it."""
        request = self.pointing.read(message)
        if may_refocus:
            self._shown = None
        request = self.pointing.aim(request, may_refocus)
        if may_refocus and focus_of(request) is not None:
            self._shown = request
        return request

    def _spots(self, message: Any, request: PlacementRequest) -> Fields:
        """The header and the spots of a goal, in the frame of the newest scan."""
        with self.map.lock:
            plan = self._safe_plan(message, request)
            view = self.map.newest()
        held = read_held_object(message)
        to_object = None if held.transform_object_to_tool is None else inverse(held.grasp)
        return {
            "header": header_fields(view.frame.stamp_ns, view.frame.frame_id),
            "spots": spots_fields(plan.moved(inverse(view.transform_cloud_to_still)), to_object),
        }

    def _safe_plan(self, message: Any, request: PlacementRequest) -> Plan:
        """One with a spot, in the map's frame."""
        self.map.newest()
        self.map.hold(read_held_object(message))
        plan = self._plan(request)
        if not plan.candidates:
            raise Fault(Code.NO_SPOT, f"no safe spot; {plan.reason}")
        return plan

    def _plan(self, request: PlacementRequest, now_ns: int | None = None) -> Plan:
        """In the map's frame. It is published in that of the newest scan."""
        plan = self.map.plan(request, now_ns)
        view = self.map.keeper.map.newest
        assert view is not None
        shown = plan.moved(inverse(view.transform_cloud_to_still))
        header = header_fields(view.frame.stamp_ns, view.frame.frame_id)
        self._candidates_out.publish(to_message(PoseArray, candidates_fields(shown, header)))
        self._scores_out.publish(to_message(OccupancyGrid, scores_fields(shown, header)))
        self._costs_out.publish(to_message(OccupancyGrid, costs_fields(shown, header)))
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


def _is_bare(plan: Plan, point: np.ndarray) -> bool:
    """Whether the plan's surface was seen to be bare at a point."""
    return plan.table_map is not None and bool(
        plan.table_map.bare.take(plan.table_map.locate(point)[0])
    )


def main() -> None:
    keep_freed_memory()
    share_cores()
    run(PlacementPlanner)
