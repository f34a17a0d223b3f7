"""The map inside the planner's node: placed by TF, and shared between its threads."""

from dataclasses import replace
from threading import RLock
from time import monotonic

import numpy as np
from moveit_msgs.msg import CollisionObject
from sensor_msgs.msg import PointCloud2
from setdown_interfaces.msg import PlacedObject
from std_srvs.srv import Trigger

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, move_spheres, transform_points
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.scene_map import MapSettings
from clutter_perception.mapping.view import View
from clutter_perception.messages.basics import read_pose, read_stamp
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from clutter_perception.segmentation import Segmentation
from placement_planner.execution.map_access import ELBOW_ROOM
from placement_planner.execution.settings import EvidenceSettings
from placement_planner.map_keeper import MapKeeper
from placement_planner.map_messages import occupied_cloud
from placement_planner.messages import read_held_object
from placement_planner.moveit_messages import collision_object_fields
from placement_planner.nodes.still_frame import StillFrame, check_fresh
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings
from placement_planner.request import PlacementRequest
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.settings import ArmFrames

SHOW_PERIOD = 1.0
"""The least seconds between two publications of the map."""


class MapOwner:
    def __init__(self, node: SetdownNode) -> None:
        self._node = node
        self.still = StillFrame(node)
        self.keeper = MapKeeper()
        self.lock = RLock()
        """To be held while the map is in use."""
        self.frame_id = ""
        """The map's still frame."""
        self.stamp_ns = 0
        """Of the last scan that was heard."""
        self._shown_at = -np.inf
        self._voxels_out = node.publisher(
            PointCloud2, "map/voxels", "The occupied voxels, once a second.", latched=True
        )
        self._boxes_out = node.publisher(
            CollisionObject,
            "map/collision_object",
            "The map as boxes for MoveIt, with unseen space over the table, once a second.",
            latched=True,
        )
        node.listen(
            PlacedObject,
            "placement/placed",
            self._on_placed,
            "What the server has set down.",
            depth=5,
            required=False,
        )
        node.document("service", Trigger, "map/clear", "Forgets all that was seen.")
        node.create_service(Trigger, "map/clear", self._on_clear)

    def add(self, frame: Frame, segmentation: Segmentation) -> None:
        """A sensor that TF does not place may be moving, so each of its scans stands alone."""
        try:
            still = self.still.of(frame.frame_id)
            view = View(frame, segmentation)
            if still:
                view = View.placed_by(frame, segmentation, self.still.lookup, still)
            tool_pose = self._tool_pose(still, frame.stamp_ns)
            with self.lock:
                if not still or still != self.frame_id:
                    self.keeper.map.clear()
                self.frame_id = still or frame.frame_id
                self.keeper.map.settings = self._node.settings(MapSettings)
                self.keeper.add(view, tool_pose)
                if monotonic() - self._shown_at > SHOW_PERIOD:
                    self.show()
        finally:
            self.stamp_ns = frame.stamp_ns

    def newest(self) -> View:
        """The newest view, unless it is too old to act on."""
        view = self.keeper.map.newest
        check_fresh(self._node, None if view is None else view.frame.stamp_ns)
        assert view is not None
        return view

    def hold(self, held: HeldObject) -> None:
        if (tool_pose := self._tool_pose(self.frame_id, None)) is not None:
            self.keeper.hold(held, tool_pose, self._now_ns + self._evidence_ns)

    def plan(self, request: PlacementRequest, now_ns: int | None = None) -> Plan:
        """In the map's frame. With no arm in TF, it is taken to come from the sensor."""
        base = self.still.if_known(self.frame_id, self.still.base)
        request = request if base is None else replace(request, robot=base[:3, 3])
        now_ns = self._now_ns if now_ns is None else now_ns
        return self.keeper.plan(request, self._node.settings(PlannerSettings), now_ns)

    def show(self) -> None:
        """Publishes the map, for those that listen."""
        view = self.keeper.map.newest
        outs = (self._voxels_out, self._boxes_out)
        if view is None or not any(out.get_subscription_count() for out in outs):
            return
        self._shown_at = monotonic()
        local = self.keeper.map.over_surfaces()
        if self._voxels_out.get_subscription_count():
            self._voxels_out.publish(cloud_message(occupied_cloud(local, self.frame_id)))
        if self._boxes_out.get_subscription_count():
            robot = move_spheres(view.transform_cloud_to_still, view.frame.masks)
            held = self.keeper.held_spheres(self._tool_pose(self.frame_id, None))
            fields = collision_object_fields(local, np.vstack([robot, held]), self.frame_id)
            self._boxes_out.publish(to_message(CollisionObject, fields))

    def to_base(self) -> np.ndarray:
        return self.still.lookup(self.still.base, self.frame_id)

    def read(self, around: np.ndarray) -> LocalMap:
        """As `MapAccess.read`."""
        to_base = self.to_base()
        points = transform_points(inverse(to_base), around)
        return self.keeper.map.around(points, ELBOW_ROOM, self._now_ns).moved(to_base)

    @property
    def _now_ns(self) -> int:
        return self._node.get_clock().now().nanoseconds

    @property
    def _evidence_ns(self) -> int:
        return round(self._node.settings(EvidenceSettings).max_evidence_age * 1e9)

    def _tool_pose(self, frame_id: str, stamp_ns: int | None) -> np.ndarray | None:
        frames = self._node.settings(ArmFrames)
        link = self.still.if_known(frame_id, frames.tool_frame, stamp_ns)
        return None if link is None else link @ frames.transform_tool_to_link

    def _on_placed(self, message: PlacedObject) -> None:
        stamp_ns = read_stamp(message.pose.header.stamp) + self._evidence_ns * message.is_invisible
        with self.lock:
            to_still = self.still.if_known(self.frame_id, message.pose.header.frame_id)
            if to_still is not None:
                pose = to_still @ read_pose(message.pose.pose)
                self.keeper.set_down(read_held_object(message.request), pose, stamp_ns)

    def _on_clear(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self.lock:
            self.keeper.map.clear()
        response.success = True
        return response
