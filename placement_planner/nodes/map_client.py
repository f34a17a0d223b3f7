"""The placing sequence's `MapAccess`, over the planner's service."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull
from setdown_interfaces.msg import PlacedObject
from setdown_interfaces.srv import ReadMap

from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.messages.basics import (
    SECOND,
    header_fields,
    pose_fields,
    read_stamp,
    vector_fields,
)
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Fault
from placement_planner.map_messages import read_map
from placement_planner.messages import held_object_fields, read_spots
from placement_planner.motion.planner import Spot
from placement_planner.nodes.waiting import DISCOVERY, on_executor, wait_until
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.settings import ArmFrames

ANSWER = 60.0
"""Seconds that the planner may take. Its first answer may have to be compiled."""


class MapClient:
    def __init__(self, node: SetdownNode) -> None:
        self._node = node
        node.document("service client", ReadMap, "map/read", "The planner's map.")
        self._client = node.create_client(ReadMap, "map/read")
        self._placed_out = node.publisher(
            PlacedObject, "placement/placed", "Each object as it is let go, for the map.", depth=5
        )
        self.request: Any = None
        """The goal's PlacementRequest message."""

    def read(self, held: HeldObject, around: np.ndarray) -> LocalMap:
        corners = [
            vector_fields(point)
            for point in around[ConvexHull(around, qhull_options="QJ").vertices]
        ]
        query = to_message(
            ReadMap.Request, {"request": held_object_fields(held), "around": corners}
        )
        return read_map(self._ask(query).map)

    def stamp(self) -> float:
        query = ReadMap.Request(only_stamp=True)
        return read_stamp(self._ask(query).map.header.stamp) / SECOND

    def find_spots(self, held: HeldObject) -> tuple[Spot, ...]:
        return read_spots(self._ask(ReadMap.Request(request=self.request)).spots, np.eye(4))

    def add_object(self, held: HeldObject, pose: np.ndarray, is_invisible: bool = False) -> None:
        now_ns = self._node.get_clock().now().nanoseconds
        header = header_fields(now_ns, self._node.settings(ArmFrames).base_frame)
        fields = {
            "request": held_object_fields(held),
            "pose": {"header": header, "pose": pose_fields(pose)},
            "is_invisible": is_invisible,
        }
        self._placed_out.publish(to_message(PlacedObject, fields))

    def _ask(self, query: ReadMap.Request) -> ReadMap.Response:
        name = self._node.resolve_topic_name("map/read")
        if not wait_until(self._client.service_is_ready, DISCOVERY):
            raise Fault(Code.NOT_READY, f"nobody serves {name}; is placement_planner running?")
        answer = on_executor(self._node, lambda: self._client.call_async(query))
        wait_until(lambda: answer.done() or not self._client.service_is_ready(), ANSWER)
        if not answer.done():
            raise Fault(Code.NOT_READY, f"{name} does not answer")
        if answer.result().error_code:
            raise Fault(Code(answer.result().error_code), answer.result().error_msg)
        return answer.result()
