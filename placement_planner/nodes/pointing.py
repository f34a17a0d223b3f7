"""The planner's side of a request that points at something: it finds the things that are named,
and has the segmenter label the surface that is meant."""

import secrets
from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np
from setdown_interfaces.msg import Focus as FocusMessage
from vision_msgs.msg import Detection3DArray

from clutter_perception.messages.basics import frame_name, read_stamp
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.segmentation import Focus
from placement_planner.execution.settings import EvidenceSettings
from placement_planner.faults import Code, Fault
from placement_planner.messages import read_held_object
from placement_planner.nodes.map_owner import MapOwner
from placement_planner.nodes.waiting import wait_until
from placement_planner.request import PlacementRequest
from placement_planner.request_messages import point_fields, read_named_objects, with_places
from placement_planner.robot.settings import ArmFrames
from placement_planner.targets import NamedObject, focus_of, locate_targets, needs_objects

LABELLING = 20.0
"""Real seconds that the segmenter may take to follow a focus. Its first may have to be compiled."""
NAMING = 4.0
"""Real seconds that the recognizer may take to name what is on a newly labelled surface."""
SAME_PLACE = 0.005
IN_HAND = 0.12
"""Metres from the tool to the top or the middle of a recognized object that it holds."""


class Pointing:
    """Its calls wait for messages, so they must not be made on the node's executor."""

    def __init__(self, node: SetdownNode, map_owner: MapOwner) -> None:
        self._node = node
        self._map = map_owner
        self.lock = Lock()
        """To be held from pointing until the plan is made."""
        self.heard = 0
        """The id of the focus that the map's newest scan was labelled with."""
        self._focus: Focus | None = None
        self._id = 0
        self._objects: Detection3DArray | None = None
        self._focus_out = node.publisher(
            FocusMessage, "focus", "Where the newest request points.", latched=True
        )
        self._objects_in = node.listen(
            Detection3DArray,
            "objects",
            self._on_objects,
            "For targets that have a name.",
            required=False,
            patience=None,
        )

    def read(self, message: Any) -> PlacementRequest:
        """A PlacementRequest message, with its places in the map's frame."""
        request = read_held_object(message).request
        with self._map.lock:
            self._map.newest()
        frame_id = self._map.frame_id
        request = with_places(
            request, message, lambda source: self._node.transforms.lookup(frame_id, source)
        )
        base = self._map.still.if_known(frame_id, self._map.still.base)
        return request if base is None else replace(request, forward=base[:3, 0])

    def aim(self, request: PlacementRequest, may_refocus: bool = True) -> PlacementRequest:
        """Locates the request's targets, and returns when the map shows the surface for it."""
        if needs_objects(request):
            is_new = may_refocus and self.focus(focus_of(request))
            request = self._located(request, NAMING if is_new or self._objects is None else 0.0)
        if may_refocus:
            self.focus(focus_of(request))
        return request

    def focus(self, focus: Focus | None, wait: bool = True) -> bool:
        """Has the segmenter label for a focus, or with none the work surface. True if that is new."""
        is_new = not _is_same(focus, self._focus)
        if is_new:
            self._focus = focus
            self._id = 1 + secrets.randbelow(2**32 - 1)  # Unlike any from before a restart.
            fields: dict[str, Any] = {"id": self._id}
            if focus is not None:
                fields["point"] = point_fields(focus.point, self._map.frame_id)
                fields["is_object"] = focus.is_object
            self._focus_out.publish(to_message(FocusMessage, fields))
        if wait and self._id and self._focus_out.get_subscription_count():
            self._await_labels()
        return is_new

    def _await_labels(self) -> None:
        wait_until(lambda: self.heard == self._id or not self._node.context.ok(), LABELLING)
        if self.heard != self._id:
            topic = self._node.resolve_topic_name("focus")
            raise Fault(Code.NO_SCAN, f"the segmenter has not followed {topic}; see its status")

    def _on_objects(self, objects: Detection3DArray) -> None:
        self._objects = objects

    def _located(self, request: PlacementRequest, patience: float) -> PlacementRequest:
        if not self._objects_in.has_publisher:
            topic = self._node.resolve_topic_name("objects")
            raise Fault(
                Code.NOT_READY,
                f"a target has a name, but nobody publishes {topic}; is object_recognizer running?",
            )
        wait_until(
            lambda: not needs_objects(locate_targets(request, self._named_objects())), patience
        )
        return locate_targets(request, self._named_objects())

    def _named_objects(self) -> list[NamedObject]:
        """In the map's frame, and without the one in the hand. Old ones do not count."""
        message = self._objects
        if message is None:
            return []
        stamp_ns = read_stamp(message.header.stamp)
        if (self._map.stamp_ns - stamp_ns) / 1e9 > self._node.settings(
            EvidenceSettings
        ).max_scan_age:
            return []
        still = self._map.still
        to_still = still.lookup(self._map.frame_id, frame_name(message.header.frame_id), stamp_ns)
        objects = read_named_objects(message, to_still)
        tool = still.if_known(self._map.frame_id, self._node.settings(ArmFrames).tool_frame)
        return [one for one in objects if tool is None or not _is_held(one, tool[:3, 3])]


def _is_held(thing: NamedObject, tool: np.ndarray) -> bool:
    return any(np.linalg.norm(thing.point_at(share) - tool) < IN_HAND for share in (0.5, 1.0))


def _is_same(first: Focus | None, second: Focus | None) -> bool:
    if first is None or second is None:
        return first is second
    is_near = np.linalg.norm(first.point - second.point) < SAME_PLACE
    return bool(is_near and first.is_object == second.is_object)
