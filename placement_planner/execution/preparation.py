"""From a goal and the robot as it stands, to a checked motion plan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clutter_perception.robot.description import Positions
from placement_planner.cells.table_map import map_table
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.planner import MotionPlan, MotionPlanner, Spot
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.plan import CELL
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

LEAST_OPENING = 0.004
STROKE_MARGIN = 0.002
"""Metres by which a real hand may open less than its URDF says."""
TIPPING_SHARE = 2 / 3
"""Of the angle at which the object tips over: the steepest slope that it is set down on."""
STEEPEST_BASE = np.radians(30)
"""A base whose z is further from the table's normal is not mounted upright."""


@dataclass(frozen=True)
class Goal:
    held: HeldObject
    spots: tuple[Spot, ...]
    scan: SegmentedScan | None
    """The evidence. With none, the caller vouches for the path, and only the keep-out boxes bound
    it."""
    dry_run: bool = False
    descend_only: bool = False
    refusal: Fault | None = None
    """Why there are no spots."""


@dataclass(frozen=True)
class PlannedPlacement:
    """A motion plan, and what it was checked with."""

    motion_plan: MotionPlan
    held: HeldObject
    carrying: CollisionModel
    opened: CollisionModel
    open_gap: float
    voxel_map: VoxelMap


def prepare(
    robot_model: RobotModel,
    goal: Goal,
    positions: Positions,
    newer: SegmentedScan | None = None,
    standing: np.ndarray | None = None,
    between: Callable[[], None] = lambda: None,
) -> PlannedPlacement:
    """Plans the whole motion to the first spot that has a free one.

    Args:
        robot_model: The arm, its gripper and their settings.
        goal: With the object's pose in the hand filled in.
        positions: The robot's joints now.
        newer: A later scan than the goal's, which can only block space.
        standing: The spheres of objects that were set down after the scan was taken.
        between: Called now and then. It may raise.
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
    spots = _within_reach(robot_model, _level_enough(goal), held)
    around = np.vstack([spheres[:, :3], *(spot.pose[:3, 3] for spot in spots)])
    voxel_map, hazards = _voxel_map(
        robot_model, goal.scan, newer, held, np.vstack([spheres, opened.spheres(start)[0]]), around
    )
    if standing is not None:
        voxel_map.block_spheres(standing)
    voxel_map.finish(spheres[:, 3].max())
    axis = "xyz".index(settings.hand.tool_axis)
    planner = MotionPlanner(
        carrying, opened, held, voxel_map, hazards, axis, settings.contact.touch_window
    )
    motion_plan = (
        planner.straight_down(spots[0], start)
        if goal.descend_only
        else planner.to_first_of(spots, start, between)
    )
    return PlannedPlacement(motion_plan, held, carrying, opened, open_gap, voxel_map)


def _level_enough(goal: Goal) -> list[Spot]:
    """The spots on which the object would not tip over. Unless TF told the scan where up is, an
    upright base does."""
    scan = goal.scan
    normals = np.array([spot.pose[:3, 2] for spot in goal.spots])
    if scan is not None and scan.frame.up is not None:
        up = scan.transform_cloud_to_base[:3, :3] @ scan.frame.up
    elif normals[0, 2] > np.cos(STEEPEST_BASE):
        up = np.array([0.0, 0.0, 1.0])
    else:
        return list(goal.spots)
    cosines = normals @ up
    if scan is not None and scan.segmentation.surfaces:
        table = scan.transform_cloud_to_base[:3, :3] @ scan.segmentation.surfaces[0].normal
        cosines = np.minimum(cosines, table @ up)
    slopes = np.arccos(cosines.clip(-1, 1))
    request = goal.held.request
    tipping = request.footprint.tipping_angle(request.height)
    if slopes.min() > TIPPING_SHARE * tipping:
        raise Fault(
            Code.NO_SPOT,
            f"the surface slopes by {np.degrees(slopes.min()):.0f} degrees, "
            f"and the object tips over at {np.degrees(tipping):.0f}",
        )
    return [goal.spots[index] for index in np.flatnonzero(slopes <= TIPPING_SHARE * tipping)]


def _within_reach(robot_model: RobotModel, spots: list[Spot], held: HeldObject) -> list[Spot]:
    shoulder = robot_model.chain.offsets[0, :3, 3]
    reach = robot_model.chain.reach + np.linalg.norm(held.grasp[:3, 3])
    near = [spot for spot in spots if np.linalg.norm(spot.pose[:3, 3] - shoulder) < reach]
    if not near:
        raise Fault(
            Code.UNREACHABLE, f"all {len(spots)} spots are beyond the arm's {reach:.2f} m of reach"
        )
    return near


def _voxel_map(
    robot_model: RobotModel,
    scan: SegmentedScan | None,
    newer: SegmentedScan | None,
    held: HeldObject,
    now: np.ndarray,
    around: np.ndarray,
) -> tuple[VoxelMap, Hazards | None]:
    if scan is None:
        voxel_map = VoxelMap(around, np.eye(4), robot_model.settings.motion)
        voxel_map.free[:] = True
        return voxel_map, None
    if not scan.segmentation.surfaces:
        raise Fault(Code.NO_SCAN, "the scan shows no table")
    then = robot_model.spheres(scan.positions, held)
    scan = scan.without(then)
    table = map_table(scan.frame, scan.segmentation)
    voxel_map = VoxelMap(
        around,
        scan.transform_cloud_to_base @ table.transform_grid_to_cloud,
        robot_model.settings.motion,
    )
    voxel_map.declare(table)
    voxel_map.see(scan, then, now)
    if newer is not None:
        voxel_map.block_newcomers(newer.without(robot_model.spheres(newer.positions, held)))
    if hazards := Hazards.of(scan, table):
        hazards.rule_out(now, robot_model.settings.motion.arm_clearance + CELL / 2)
    return voxel_map, hazards
