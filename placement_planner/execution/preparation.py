"""From a goal and the robot as it stands, to a checked way."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clutter_perception.robot.description import Positions
from placement_planner.cells.table_map import map_table
from placement_planner.execution.robot_model import Rig
from placement_planner.faults import Code, Fault
from placement_planner.motion.hazards import Risks
from placement_planner.motion.planner import Spot, Way, WayPlanner
from placement_planner.motion.scan import Scan
from placement_planner.motion.voxel_map import Space
from placement_planner.plan import CELL
from placement_planner.robot.collision_model import Body
from placement_planner.robot.held_object import Load

GRASP_TOLERANCE = 0.008
"""Metres by which the fingers' gap may differ from the width that they are said to hold."""
EMPTY_GAP, LEAST_OPENING = 0.002, 0.004


@dataclass(frozen=True)
class Goal:
    load: Load
    spots: tuple[Spot, ...]
    scan: Scan | None
    """The evidence. With none, the caller vouches for the way, and only the keep-out boxes bound it."""
    dry_run: bool = False
    descend_only: bool = False
    refusal: Fault | None = None
    """Why there are no spots. An arm that a fault left in contact still backs out."""


@dataclass(frozen=True)
class Job:
    """A way, and what it was checked with."""

    way: Way
    load: Load
    carrying: Body
    opened: Body
    open_gap: float
    space: Space


def check_grasp(load: Load, gap: float) -> None:
    """Raises unless the fingers are as far apart as the object is wide."""
    request = load.request
    widest = request.grasp_width or 2 * request.footprint.half_sizes[1]
    narrowest = max(EMPTY_GAP, (request.grasp_width or 0.0) - GRASP_TOLERANCE)
    if not narrowest < gap < widest + GRASP_TOLERANCE:
        sizes = f"its fingers are {1000 * gap:.0f} mm apart, and the object is {1000 * widest:.0f} mm wide"
        raise Fault(Code.NOT_HOLDING, f"the gripper does not hold the object: {sizes}")


def prepare(
    rig: Rig,
    goal: Goal,
    positions: Positions,
    newer: Scan | None = None,
    standing: np.ndarray | None = None,
    between: Callable[[], None] = lambda: None,
) -> Job:
    """`standing` are the spheres of objects that were set down after the scan was taken."""
    chain, settings = rig.chain, rig.settings
    start, gap = np.array([positions[name] for name in chain.names]), rig.hand.gap(positions[rig.hand.joint])
    tool = chain.tool_pose(start)
    load = goal.load.grasped(tool, goal.spots[0].pose[:3, 2])
    open_gap = min(gap + 2 * settings.hand.finger_opening, rig.hand.gaps[-1])
    if open_gap < gap + LEAST_OPENING:
        raise Fault(Code.INVALID_REQUEST, "the gripper cannot open any wider than the object, so it could not let go")
    carrying = Body(rig.robot, chain, positions, load)
    opened = Body(rig.robot, chain, {**positions, rig.hand.joint: rig.hand.position(open_gap)})
    spheres = carrying.spheres(start)[0]
    if load.distance(tool @ load.grasp, spheres[: carrying.own_count]).min() > 0.02:
        raise Fault(Code.INVALID_REQUEST, "the object's pose in the tool frame is not where the fingers are")
    spots = _within_reach(rig, goal.spots, load)
    around = np.vstack([spheres[:, :3], *(spot.pose[:3, 3] for spot in spots)])
    space, risks = _space(rig, goal.scan, newer, load, np.vstack([spheres, opened.spheres(start)[0]]), around)
    if standing is not None:
        space.block_spheres(standing)
    space.finish(spheres[:, 3].max())
    axis = "xyz".index(settings.hand.tool_axis)
    planner = WayPlanner(carrying, opened, load, space, risks, axis, settings.contact.touch_window)
    way = planner.straight_down(spots[0], start) if goal.descend_only else planner.to_first_of(spots, start, between)
    return Job(way, load, carrying, opened, open_gap, space)


def _within_reach(rig: Rig, spots: tuple[Spot, ...], load: Load) -> list[Spot]:
    shoulder, reach = rig.chain.offsets[0, :3, 3], rig.chain.reach + np.linalg.norm(load.grasp[:3, 3])
    near = [spot for spot in spots if np.linalg.norm(spot.pose[:3, 3] - shoulder) < reach]
    if not near:
        raise Fault(Code.UNREACHABLE, f"all {len(spots)} spots are beyond the arm's {reach:.2f} m of reach")
    return near


def _space(
    rig: Rig, scan: Scan | None, newer: Scan | None, load: Load, now: np.ndarray, around: np.ndarray
) -> tuple[Space, Risks | None]:
    if scan is None:
        space = Space(around, np.eye(4), rig.settings.motion)
        space.free[:] = True
        return space, None
    if not scan.segmentation.surfaces:
        raise Fault(Code.NO_SCAN, "the scan shows no table")
    then = rig.spheres(scan.positions, load)
    scan = scan.without(then)
    table = map_table(scan.frame, scan.segmentation)
    space = Space(around, scan.transform_cloud_to_base @ table.transform_grid_to_cloud, rig.settings.motion)
    space.declare(table)
    space.see(scan, then, now)
    if newer is not None:
        space.block_newcomers(newer.without(rig.spheres(newer.positions, load)))
    if risks := Risks.of(scan, table):
        risks.rule_out(now, rig.settings.motion.arm_clearance + CELL / 2)
    return space, risks
