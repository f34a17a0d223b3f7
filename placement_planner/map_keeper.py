"""The one owner of the map, which knows what the hand holds and what it has set down."""

from dataclasses import replace

import numpy as np

from clutter_perception.mapping.scene_map import MapSettings, SceneMap
from clutter_perception.mapping.view import View
from clutter_perception.robot.self_filter import PADDING
from placement_planner.faults import Code, Fault
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings, plan_on_map
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.robot.held_object import HeldObject


class MapKeeper:
    """Poses are in the map's still frame, and times are nanoseconds."""

    def __init__(self, settings: MapSettings | None = None) -> None:
        self.map = SceneMap(settings)
        self._held: HeldObject | None = None
        self._held_until_ns = 0
        self._hand: np.ndarray | None = None
        """Where the tool was when it was last said to hold the object."""

    def add(self, view: View, tool_pose: np.ndarray | None) -> None:
        """Fuses a view, with the held object cut out of it. What that hides stays as it was."""
        if view.frame.stamp_ns >= self._held_until_ns:
            self._held = None
        spheres = self.held_spheres(tool_pose)
        self.map.add(view.without(spheres) if len(spheres) else view)

    def held_spheres(self, tool_pose: np.ndarray | None) -> np.ndarray:
        """(n, 4): those that cover the held object, if it and the tool's pose are known."""
        if self._held is None or tool_pose is None:
            return np.empty((0, 4))
        return self._held.spheres(tool_pose @ self._held.grasp)

    def hold(self, held: HeldObject, tool_pose: np.ndarray, until_ns: int) -> None:
        """Takes the object out of the map, and out of the views until then."""
        if held.transform_object_to_tool is None:
            # Only the server knows along which axis the fingers close, so every yaw is cut out.
            request = replace(held.request, footprint=Footprint(held.request.footprint.diameter))
            up = self.map.layers[0].surface.normal if self.map.layers else np.array([0.0, 0.0, 1.0])
            held = replace(held, request=request).grasped(tool_pose, up, (0.0, 1.0, 0.0))
        self._held = held
        self._hand = tool_pose[:3, 3]
        self._held_until_ns = until_ns
        self.map.forget(self.held_spheres(tool_pose) + np.array([0.0, 0.0, 0.0, PADDING]))

    def set_down(self, held: HeldObject, pose: np.ndarray, until_ns: int) -> None:
        """The object stands at a pose, whatever the views from before `until_ns` show."""
        self._held = None
        self.map.add_object(held.spheres(pose), until_ns)

    def plan(self, request: PlacementRequest, settings: PlannerSettings, now_ns: int) -> Plan:
        if self.map.newest is None:
            raise Fault(Code.NO_SCAN, "the map is empty: no scan has come since it was cleared")
        if self._held is not None:
            request = replace(request, hand=self._hand)
        return plan_on_map(self.map, request, settings, now_ns)
