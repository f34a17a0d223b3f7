"""From a goal and the robot as it stands, to a checked way."""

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

GRASP_TOLERANCE = 0.008
"""Metres by which the fingers' gap may differ from the width that they are said to hold."""
EMPTY_GAP = 0.002
LEAST_OPENING = 0.004


@dataclass(frozen=True)
class Goal:
    held: HeldObject
    spots: tuple[Spot, ...]
    scan: SegmentedScan | None
    """The evidence. With none, the caller vouches for the way, and only the keep-out boxes bound
    it."""
    dry_run: bool = False
    descend_only: bool = False
    refusal: Fault | None = None
    """Why there are no spots. An arm that a fault left in contact still backs out."""


@dataclass(frozen=True)
class PlannedPlacement:
    """A way, and what it was checked with."""

    motion_plan: MotionPlan
    held: HeldObject
    carrying: CollisionModel
    opened: CollisionModel
    open_gap: float
    voxel_map: VoxelMap


def check_grasp(held: HeldObject, gap: float) -> None:
    """Raises unless the fingers are as far apart as the object is wide."""
    request = held.request
    widest = request.grasp_width or 2 * request.footprint.half_sizes[1]
    narrowest = max(EMPTY_GAP, (request.grasp_width or 0.0) - GRASP_TOLERANCE)
    if not narrowest < gap < widest + GRASP_TOLERANCE:
        sizes = f"its fingers are {1000 * gap:.0f} mm apart, and the object is {1000 * widest:.0f} mm wide"
        raise Fault(Code.NOT_HOLDING, f"the gripper does not hold the object: {sizes}")


def prepare(
    robot_model: RobotModel,
    goal: Goal,
    positions: Positions,
    newer: SegmentedScan | None = None,
    standing: np.ndarray | None = None,
    between: Callable[[], None] = lambda: None,
) -> PlannedPlacement:
    """`standing` are the spheres of objects that were set down after the scan was taken."""
    chain = robot_model.chain
    settings = robot_model.settings
    start = np.array([positions[name] for name in chain.names])
    gap = robot_model.hand.gap(positions[robot_model.hand.joint])
    tool = chain.tool_pose(start)
    held = goal.held.grasped(tool, goal.spots[0].pose[:3, 2])
    open_gap = min(gap + 2 * settings.hand.finger_opening, robot_model.hand.gaps[-1])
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
    if held.distance(tool @ held.grasp, spheres[: carrying.own_count]).min() > 0.02:
        raise Fault(
            Code.INVALID_REQUEST, "the object's pose in the tool frame is not where the fingers are"
        )
    spots = _within_reach(robot_model, goal.spots, held)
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


def _within_reach(robot_model: RobotModel, spots: tuple[Spot, ...], held: HeldObject) -> list[Spot]:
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
