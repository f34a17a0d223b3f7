"""The placing sequence's `MapAccess`, straight on the map's keeper with no ROS between."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clutter_perception.mapping.local_map import LocalMap
from placement_planner.execution.map_access import ELBOW_ROOM
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.map_keeper import MapKeeper
from placement_planner.motion.planner import Spot
from placement_planner.motion.scan import SegmentedScan
from placement_planner.planner import PlannerSettings
from placement_planner.request import PlacementRequest
from placement_planner.robot.held_object import HeldObject


class DirectMap:
    """The base stands still, so its frame is the map's."""

    def __init__(self, robot_model: RobotModel, now: Callable[[], float] = lambda: 0.0) -> None:
        """`now` gives the seconds on the scans' clock. By default, evidence never expires."""
        self.keeper = MapKeeper()
        self.settings = PlannerSettings()
        self.request: PlacementRequest | None = None
        """With its places in the base frame. By default, the held object's own."""
        self._robot_model = robot_model
        self._now = now
        self._tool_pose = np.eye(4)

    def add(self, scan: SegmentedScan) -> "DirectMap":
        """Fuses a scan that does not show the robot."""
        self._tool_pose = self._robot_model.tool_pose(scan.positions)
        self.keeper.add(scan.view, self._tool_pose)
        return self

    def read(self, held: HeldObject, around: np.ndarray) -> LocalMap:
        self.hold(held)
        return self.keeper.map.around(around, ELBOW_ROOM, self._now_ns)

    def stamp(self) -> float:
        newest = self.keeper.map.newest
        return newest.frame.stamp_ns / 1e9 if newest else 0.0

    def find_spots(self, held: HeldObject) -> tuple[Spot, ...]:
        self.hold(held)
        is_way_checked = self.settings.policy != "paper"
        request = replace(
            self.request or held.request, robot=np.zeros(3), is_way_checked=is_way_checked
        )
        plan = self.keeper.plan(request, self.settings, self._now_ns)
        if not plan.candidates:
            raise Fault(Code.NO_SPOT, f"no safe spot; {plan.reason}")
        return tuple(Spot(one.transform_object_to_cloud, one.yaws) for one in plan.candidates)

    def add_object(self, held: HeldObject, pose: np.ndarray, is_invisible: bool = False) -> None:
        self.keeper.set_down(held, pose, self._in_ns(is_invisible))

    def hold(self, held: HeldObject) -> None:
        self.keeper.hold(held, self._tool_pose, self._in_ns(True))

    @property
    def _now_ns(self) -> int:
        return self._in_ns(False)

    def _in_ns(self, is_later: bool) -> int:
        later = self._robot_model.settings.evidence.max_evidence_age * is_later
        now = max(self._now(), self.stamp())
        return round((now + later) * 1e9)
