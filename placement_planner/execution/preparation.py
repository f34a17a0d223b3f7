"""From a goal and the robot as it stands, to a checked motion plan."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.geometry import rigid
from clutter_perception.mapping.blocks import State
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.robot.description import Positions
from placement_planner.execution.map_access import ELBOW_ROOM, MapAccess
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.planner import MotionPlan, MotionPlanner, Spot
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.plan import CELL
from placement_planner.request import TIPPING_SHARE
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

LEAST_OPENING = 0.004
STROKE_MARGIN = 0.002
"""Metres by which a real hand may open less than its URDF says."""
RAISED_ELBOW = 0.45
"""Of the arm's reach: how far over the shoulder the motion may need room."""
STEEPEST_BASE = np.radians(30)
"""A base whose z is further from the table's normal is not mounted upright."""


@dataclass(frozen=True)
class Goal:
    held: HeldObject
    spots: tuple[Spot, ...]
    dry_run: bool = False
    descend_only: bool = False
    refusal: Fault | None = None
    """Why there are no spots."""
    may_look: bool = False
    """If none of the spots will do, new ones may be sought after looking around."""


@dataclass(frozen=True)
class PlannedPlacement:
    """A motion plan, and what it was checked with."""

    motion_plan: MotionPlan
    held: HeldObject
    carrying: CollisionModel
    opened: CollisionModel
    open_gap: float
    voxel_map: VoxelMap
    hazards: Hazards | None
    stamp: float | None
    """Of the map's newest view, in seconds. None with no map."""


def prepare(
    robot_model: RobotModel,
    goal: Goal,
    positions: Positions,
    scene_map: MapAccess | None,
    between: Callable[[], None] = lambda: None,
    hopes: bool = False,
) -> PlannedPlacement:
    """Plans the whole motion to the first spot that has a free one.

    Args:
        robot_model: The arm, its gripper and their settings.
        goal: With the object's pose in the hand filled in.
        positions: The robot's joints now.
        scene_map: The evidence. With none, only the keep-out boxes bound the path.
        between: Called now and then. It may raise.
        hopes: Take unseen space for free. Such a motion is never to be run.
    """
    chain = robot_model.chain
    settings = robot_model.settings
    start = np.array([positions[name] for name in chain.names])
    gap = robot_model.hand.gap(positions[robot_model.hand.joint])
    held = goal.held
    widest = robot_model.hand.gaps[-1] - STROKE_MARGIN
    open_gap = min(gap + 2 * settings.hand.finger_opening, widest)
    if open_gap < gap + LEAST_OPENING:
        raise Fault(
            Code.INVALID_REQUEST,
            "the gripper cannot open any wider than the object, so it could not let go",
        )
    carrying = CollisionModel(robot_model.robot, chain, positions, held)
    opened = CollisionModel(
        robot_model.robot,
        chain,
        {**positions, robot_model.hand.joint: robot_model.hand.position(open_gap)},
    )
    spheres = carrying.spheres(start)[0]
    spots = _within_reach(robot_model, list(goal.spots), held)
    elbow = chain.offsets[0, :3, 3] + (0.0, 0.0, RAISED_ELBOW * chain.reach)
    around = np.vstack([spheres[:, :3], elbow, *(spot.pose[:3, 3] for spot in spots)])
    local = _all_free(around) if scene_map is None else scene_map.read(held, around)
    if scene_map is not None and not local.surfaces:
        raise Fault(Code.NO_SPOT, "the map shows no table")
    robot = np.vstack([spheres, opened.spheres(start)[0]])
    backward = robot_model.hand.backward
    motion = settings.motion
    if hopes:  # Less has to be seen for a lower crossing.
        motion = replace(motion, carry_height=motion.carry_height / 2)

    def plan_on(surface: int | None, spots: list[Spot]) -> PlannedPlacement:
        table = None if surface is None else local.surfaces[surface]
        spots = _level_enough(spots, held, local.up, table)
        voxel_map = VoxelMap(local, table, motion)
        if goal.descend_only:
            voxel_map.trust_beside_tables()
        voxel_map.free_robot(robot)
        if hopes:
            voxel_map.hope()
        voxel_map.finish(spheres[:, 3].max())
        hazards = None
        if surface is not None:
            hazards = Hazards(local.surfaces[surface], local.glass[surface].copy())
            hazards.rule_out(robot, settings.motion.arm_clearance + CELL / 2)
        planner = MotionPlanner(
            carrying, opened, held, voxel_map, hazards, backward, settings.contact.touch_window
        )
        motion_plan = (
            planner.straight_down(spots[0], start)
            if goal.descend_only
            else planner.to_first_of(spots, start, between)
        )
        stamp = None if scene_map is None else local.stamp_ns / 1e9
        return PlannedPlacement(
            motion_plan, held, carrying, opened, open_gap, voxel_map, hazards, stamp
        )

    faults = []
    for surface, on_it in _by_surface(local, spots[:1] if goal.descend_only else spots).items():
        try:
            return plan_on(surface, on_it)
        except Fault as fault:
            if fault.code not in (Code.NO_SPOT, Code.UNREACHABLE):
                raise
            faults.append(Fault(fault.code, str(fault)))  # A traceback would keep the voxels alive.
    raise faults[0]


def _all_free(around: np.ndarray) -> LocalMap:
    corner = around.min(axis=0) - ELBOW_ROOM
    shape = np.ceil((around.max(axis=0) + ELBOW_ROOM - corner) / CELL).astype(int)
    return LocalMap(
        rigid(translation=corner), np.full(shape, State.FREE, np.uint8), (), (), None, 0
    )


def _by_surface(local: LocalMap, spots: list[Spot]) -> dict[int | None, list[Spot]]:
    """The spots of each surface, that of the best spot first. One that is on none goes with the
    map's first."""
    groups: dict[int | None, list[Spot]] = {}
    for spot in spots:
        surface = local.surface_at(spot.pose[:3, 3]) if len(local.surfaces) > 1 else 0
        groups.setdefault((surface or 0) if local.surfaces else None, []).append(spot)
    return groups


def _level_enough(
    spots: list[Spot], held: HeldObject, up: np.ndarray | None, table: TableMap | None
) -> list[Spot]:
    """The spots on which the object would not tip over. Unless TF told the map where up is, an
    upright base does."""
    normals = np.array([spot.pose[:3, 2] for spot in spots])
    if up is None:
        if normals[0, 2] <= np.cos(STEEPEST_BASE):
            return spots
        up = np.array([0.0, 0.0, 1.0])
    cosines = normals @ up
    if table is not None:
        cosines = np.minimum(cosines, table.transform_grid_to_cloud[:3, 2] @ up)
    slopes = np.arccos(cosines.clip(-1, 1))
    tipping = held.request.footprint.tipping_angle(held.request.height)
    if slopes.min() > TIPPING_SHARE * tipping:
        raise Fault(
            Code.NO_SPOT,
            f"the surface slopes by {np.degrees(slopes.min()):.0f} degrees, "
            f"and the object tips over at {np.degrees(tipping):.0f}",
        )
    return [spots[index] for index in np.flatnonzero(slopes <= TIPPING_SHARE * tipping)]


def _within_reach(robot_model: RobotModel, spots: list[Spot], held: HeldObject) -> list[Spot]:
    shoulder = robot_model.chain.offsets[0, :3, 3]
    reach = robot_model.chain.reach + np.linalg.norm(held.grasp[:3, 3])
    near = [spot for spot in spots if np.linalg.norm(spot.pose[:3, 3] - shoulder) < reach]
    if not near:
        raise Fault(
            Code.UNREACHABLE, f"all {len(spots)} spots are beyond the arm's {reach:.2f} m of reach"
        )
    return near
