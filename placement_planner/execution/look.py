"""The `LOOK` phase: when unseen space keeps a placement from being planned, seeing it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Protocol

import numpy as np

from clutter_perception.geometry import inverse, rigid, unit
from placement_planner.execution.map_access import MapAccess
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.preparation import Goal, PlannedPlacement
from placement_planner.execution.scene_monitor import SCAN_WAIT, SceneMonitor
from placement_planner.faults import Code, Fault, Phase, Unseen
from placement_planner.looking.camera_model import CameraModel
from placement_planner.looking.next_view import plan_look, suggest_view
from placement_planner.looking.targets import Targets, best_seen_first, in_the_way, over_the_table
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.rrt import densify
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.validity import ValidityChecker
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.plan import CELL
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

CURABLE = (Code.NO_SPOT, Code.UNREACHABLE)
"""The refusals that another view may end."""
SETTLING = 0.4
"""Seconds after arriving from which a scan counts. The segmenter must look at a new picture anew."""
SEARCHED = 0.6
"""The share of the arm's reach, around its shoulder, in which views are sought."""
LEAST_READ = 0.4
"""The share of the picture with depth, under which it is the scene that gives none."""
CROSSING = 0.3
"""The worth of seeing a whole motion, against that of its landing alone. Other crossings may do."""
SEEN_BEFORE = 0.15
"""What is left of a target's weight once a view that should have shown it has not."""


class Host(Protocol):
    """What looking needs of the placement that it is part of."""

    def prepare(self, goal: Goal, hopes: bool = False) -> PlannedPlacement: ...

    def set_out_to_look(self, held: HeldObject, up: np.ndarray) -> None: ...

    def between(self) -> None: ...

    enter: Callable[[Phase], None]


class Looking:
    def __init__(
        self, host: Host, motion: MotionExecutor, scene: SceneMonitor, scene_map: MapAccess
    ) -> None:
        self._host = host
        self._motion = motion
        self._safety = motion.safety
        self._robot_model = motion.safety.robot_model
        self._scene = scene
        self._map = scene_map
        self._views: list[np.ndarray] = []
        """The camera's poses so far."""
        self._has_read: np.ndarray | bool = False
        """For each patch of its picture, whether any of those views had depth there. A held object
        shades more of it than it hides."""

    def until_planned(self, goal: Goal) -> PlannedPlacement:
        """Plans the placement, after as many views as that takes. Raises `Unseen` if unseen space is
        to blame, and the arm cannot or may not show it."""
        while True:
            try:
                goal = replace(goal, spots=goal.spots or self._map.find_spots(goal.held))
                return self._host.prepare(goal)
            except Fault as fault:
                if fault.code not in CURABLE:
                    raise
                refusal = Fault(fault.code, str(fault))  # A traceback would keep the voxels alive.
            self._look(goal, refusal)
            goal = replace(goal, spots=())

    def show_spot(self, job: PlannedPlacement) -> np.ndarray | None:
        """Moves a camera on the hand to where it sees the spot. Returns the waypoints that it took,
        or None if it is not on the hand, or there is no such view."""
        scan = self._safety.arm.scan()
        if scan is None or not self._robot_model.has_on_hand(scan.mounts):
            return None
        checker = ValidityChecker(job.carrying, job.opened, job.held, job.voxel_map, job.hazards)
        around = np.vstack([job.held.rim * (1.5, 1.5, 1.0, 1.0), (0.0, 0.0, 0.0, 1.0)])
        points = around @ job.motion_plan.pose[:3].T + CELL * job.motion_plan.pose[:3, 2]
        self._views.clear()
        targets = Targets(points, np.ones(len(points)))
        route = self._route(checker, scan, CameraModel.of(scan.frame), targets)
        if route is not None:
            self._scene.add_detour(densify(route, job.carrying.levers, 0.04))
            self._motion.travel(route, job.carrying)
        return route

    def _look(self, goal: Goal, refusal: Fault) -> None:
        scan = self._safety.arm.scan()
        if scan is None:
            raise refusal
        checker, stamp = self._checker(goal.held)
        shoulder = checker.chain.offsets[0, :3, 3]
        unseen_table = over_the_table(checker.voxel_map, shoulder, checker.chain.reach)
        spots = best_seen_first(goal.spots, checker.voxel_map, shoulder, goal.held.request.height)
        unseen_way = self._unseen_way(replace(goal, spots=spots))
        targets = unseen_way.worth(1.0) | unseen_table.worth(unseen_table.weights.sum())
        if not len(targets.points):
            raise refusal
        camera = CameraModel.of(scan.frame)
        most = self._robot_model.settings.evidence.max_views
        may_move = goal.may_look and not goal.dry_run and len(self._views) < most
        if may_move and self._robot_model.has_on_hand(scan.mounts):
            route = self._route(checker, scan, camera, targets)
            if route is not None:
                self._go(goal.held, checker, route, stamp)
                return
        where = unseen_way if len(unseen_way.points) else unseen_table
        is_to_blame = len(unseen_way.points) or not goal.spots
        if not is_to_blame:
            raise refusal
        what = "a way to a spot leads through" if goal.spots else "a spot may lie in"
        tried = f", which {len(self._views)} more views did not show" if self._views else ""
        x, y, z = np.median(where.points, axis=0)
        raise Unseen(
            refusal.code,
            f"{refusal}; {what} unseen space around {x:.2f} {y:.2f} {z:.2f}{tried}",
            where.worth(1.0).points,
            suggest_view(checker, camera, scan.origin, targets),
        )

    def _checker(self, held: HeldObject) -> tuple[ValidityChecker, float]:
        """For motions around the arm, and the stamp of the map that it has."""
        robot_model = self._robot_model
        chain = robot_model.chain
        self._safety.read_joints()
        positions = self._safety.arm.joints().positions
        carrying = CollisionModel(robot_model.robot, chain, positions, held)
        spheres = carrying.spheres(self._safety.joints)[0]
        corners = np.array(list(product((-1, 1), (-1, 1), (0, 1)))) * SEARCHED * chain.reach
        local = self._map.read(held, np.vstack([spheres[:, :3], chain.offsets[0, :3, 3] + corners]))
        surface = local.surfaces[0] if local.surfaces else None
        voxel_map = VoxelMap(local, surface, robot_model.settings.motion)
        voxel_map.free_robot(spheres)
        voxel_map.finish(spheres[:, 3].max())
        hazards = None if surface is None else Hazards(surface, local.glass[0].copy())
        if hazards is not None:
            hazards.rule_out(spheres, voxel_map.settings.arm_clearance + CELL / 2)
        return ValidityChecker(carrying, carrying, held, voxel_map, hazards), local.stamp_ns / 1e9

    def _unseen_way(self, goal: Goal) -> Targets:
        """What is unseen of the motion that would be taken if all that is unseen were free."""
        try:
            job = self._host.prepare(goal, hopes=True) if goal.spots else None
        except Fault as fault:
            if fault.code not in CURABLE:
                raise
            job = None
        if job is None:
            return Targets(np.empty((0, 3)), np.empty(0))
        plan = job.motion_plan

        def unseen_on(there: np.ndarray, back: np.ndarray) -> Targets:
            spheres = np.hstack(
                [job.carrying.spheres(there).ravel(), job.opened.spheres(back).ravel()]
            )
            return in_the_way(job.voxel_map, job.voxel_map.hoped, spheres.reshape(-1, 4))

        landing = unseen_on(plan.descent.until(plan.drop)[::4], plan.retreat_line[::4])
        whole = unseen_on(
            plan.path_there(job.carrying.levers, 0.04), plan.path_back(job.opened.levers, 0.04)
        )
        return landing.worth(1.0) | whole.worth(CROSSING)

    def _route(
        self, checker: ValidityChecker, scan: SegmentedScan, camera: CameraModel, targets: Targets
    ) -> np.ndarray | None:
        start = self._safety.joints
        then = scan.transform_cloud_to_base @ rigid(translation=scan.frame.origin)
        to_tool = inverse(self._robot_model.tool_pose(scan.positions)) @ then
        self._views.append(checker.chain.tool_pose(start) @ to_tool)
        on_hand = checker.carrying.owners >= len(start) - 1
        camera = camera.behind(checker.carrying.spheres(start)[0, on_hand], self._views[-1])
        self._has_read |= camera.readings_in(scan.frame)
        is_open = camera.is_open & self._has_read
        if is_open.sum() > LEAST_READ * camera.is_open.sum():
            camera = replace(camera, is_open=is_open)
        misses = camera.sees(np.array(self._views), targets.points, checker.voxel_map).sum(axis=0)
        targets = Targets(targets.points, targets.weights * SEEN_BEFORE**misses)
        route = plan_look(checker, start, camera, to_tool, targets, self._host.between)
        if route is None:
            self._views.pop()
        return route

    def _go(
        self, held: HeldObject, checker: ValidityChecker, route: np.ndarray, stamp: float
    ) -> None:
        """Moves to the view, and waits until the map has it."""
        safety = self._safety
        self._scene.follow_look(
            checker.carrying,
            densify(route, checker.carrying.levers, 0.04),
            checker.voxel_map,
            stamp,
        )
        self._host.set_out_to_look(held, unit(checker.voxel_map.transform_voxel_to_base[:3, 2]))
        self._motion.travel(route, checker.carrying)
        settled = safety.arm.now() + SETTLING
        deadline = settled + max(self._robot_model.settings.evidence.look_timeout, SCAN_WAIT)
        while self._map.stamp() < settled:
            if safety.arm.now() > deadline:
                raise Fault(Code.NO_SCAN, "the arm has moved to look, but no new scan has come")
            safety.pause(0.1)
        self._host.enter(Phase.PLAN)
