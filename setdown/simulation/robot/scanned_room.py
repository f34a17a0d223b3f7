"""A room built from a real scan: its table, its clutter as solids, and a place for the robot to
stand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Segmentation
from placement_planner.cells.distances import distance_to
from placement_planner.execution.preparation import Goal, prepare
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.faults import Fault
from placement_planner.motion.planner import Spot
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.settings import MotionSettings
from placement_planner.plan import CELL, Plan, TableMap
from placement_planner.planner import PlannerSettings, plan_placement
from setdown.simulation.caster import make_rays
from setdown.simulation.meshes import turn
from setdown.simulation.robot.description import FINGER_JOINT, description
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.rooms import Room
from setdown.simulation.robot.world_description import (
    BASE_DROP,
    EDGE_DISTANCES,
    WorldDescription,
    parked_configuration,
    robot_of,
)
from setdown.simulation.scene import Body, Scene

TABLE_HEIGHT, TABLE_THICKNESS = 0.75, 0.03
"""Metres, given to the scanned table."""
OBSTACLE_HEIGHT, OBSTACLE_RANGE = 0.012, 1.1
"""Scanned clutter that is higher than this, and this near to the robot, becomes solid."""
EVERYWHERE = ("-2 -2 -0.1 2 2 2",)
"""The workspace. Off the table, this room holds nothing that the scan does not show."""
STANCES = 16
ENOUGH_SPOTS = 3


def scanned_room(frame: Frame, segmentation: Segmentation) -> Room:
    """The robot stands at the table's edge, at the best place from which it has spots that it can
    safely reach."""
    plan = plan_placement(frame, segmentation, PILL_BOTTLE.held.request, PlannerSettings())
    table = plan.table_map
    if table is None:
        raise InputError(f"the scan shows no table to stand the robot at; {plan.reason}")
    to_world = rigid(translation=(0.0, 0.0, TABLE_HEIGHT)) @ inverse(table.transform_grid_to_cloud)
    stances = _stances(plan, table, transform_points(to_world, np.asarray(frame.origin, float)))
    robot = description()
    base = stances[0]
    most = 0
    robot_model = RobotModel(
        robot_of(robot), PlacementSettings(motion=MotionSettings(workspace=EVERYWHERE))
    )
    positions = {
        **dict(zip(robot_model.chain.names, parked_configuration(robot), strict=True)),
        FINGER_JOINT: PILL_BOTTLE.width / 2,
    }
    for stance in tqdm(stances, "finding where to stand", unit="place", disable=None, leave=False):
        count = _count_reachable(
            robot_model, SegmentedScan(frame, segmentation, inverse(stance) @ to_world, positions)
        )
        if count > most:
            base = stance
            most = count
        if most >= ENOUGH_SPOTS or not plan.candidates:
            break
    top = base[2, 3] + BASE_DROP
    strips = [_solid(row, first, last, top) for row, first, last in _runs(table.table)]
    stage = WorldDescription(robot, base, strips, fixed=_obstacles(table, base, top))
    return Room(stage, to_world, partial(_overlaid, frame, to_world), workspace=EVERYWHERE)


def _stances(plan: Plan, table: TableMap, sensor: np.ndarray) -> list[np.ndarray]:
    """Poses of the base that face a good spot from about the sensor's side, the likeliest first."""
    to_grid = inverse(table.transform_grid_to_cloud)
    gaps = np.pad(distance_to(table.table), 1, constant_values=np.inf)
    targets = [(transform_points(to_grid, one.position), one.score) for one in plan.candidates]
    found = []
    steps = np.arange(0.4, 10.0, CELL)
    for target, score in targets or [
        (np.append(np.argwhere(table.table).mean(axis=0) * CELL, 0.0), 1.0)
    ]:
        for swing in np.radians(range(-75, 76, 25)):
            heading = np.arctan2(*(sensor - target)[1::-1]) + swing
            line = target[:2] + steps[:, None] * (np.cos(heading), np.sin(heading))
            rows, columns = (
                (np.floor(line / CELL).astype(int) + 1).clip(0, np.array(gaps.shape) - 1).T
            )
            step = np.argmax(gaps[rows, columns] >= EDGE_DISTANCES[0])
            pose = rigid(translation=(*line[step], TABLE_HEIGHT + target[2] - BASE_DROP)) @ turn(
                "z", heading + np.pi
            )
            found.append((score * np.cos(swing / 2) / (1 + (steps[step] / 0.6) ** 6), pose))
    stances: list[np.ndarray] = []
    for _, pose in sorted(found, key=lambda entry: -entry[0]):
        if all(np.linalg.norm(pose[:2, 3] - other[:2, 3]) > 0.1 for other in stances):
            stances.append(pose)
    return stances[:STANCES]


def _count_reachable(robot_model: RobotModel, scan: SegmentedScan) -> int:
    """Of the best spots that are left once the robot hides its part of the table, up to
    `ENOUGH_SPOTS`."""
    held = PILL_BOTTLE.held
    count = 0
    scan = scan.without(robot_model.spheres(scan.positions, held))
    scene_map = DirectMap(robot_model).add(scan)
    request = replace(held.request, robot=np.zeros(3))
    plan = scene_map.keeper.plan(request, PlannerSettings(max_candidates=8), 0)
    spots = [Spot(one.transform_object_to_cloud, one.yaws) for one in plan.candidates]
    with suppress(Fault):
        while spots and count < ENOUGH_SPOTS:
            job = prepare(robot_model, Goal(held, tuple(spots)), scan.positions, scene_map)
            taken = job.motion_plan.pose[:3, 3]
            spots = [spot for spot in spots if not np.allclose(spot.pose[:3, 3], taken)]
            count = count + 1
    return count


def _obstacles(table: TableMap, base: np.ndarray, top: float) -> np.ndarray:
    """A column for each cell of clutter."""
    heights = np.where(table.table & table.clutter, table.top - table.level, 0.0)
    cells = np.argwhere(heights > OBSTACLE_HEIGHT)
    cells = cells[np.linalg.norm(cells * CELL - base[:2, 3], axis=1) < OBSTACLE_RANGE]
    lows = np.column_stack([cells * CELL, np.full(len(cells), top - TABLE_THICKNESS)])
    highs = np.column_stack(
        [(cells + 1) * CELL, np.maximum(TABLE_HEIGHT + table.top[tuple(cells.T)], top)]
    )
    return np.stack([lows, highs], axis=1)


def _runs(mask: np.ndarray) -> list[tuple[int, int, int]]:
    """The row, the first column and the column after the last of each run of set cells."""
    steps = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(int), axis=1)
    return [
        (row, first, last)
        for (row, first), (_, last) in zip(
            np.argwhere(steps > 0), np.argwhere(steps < 0), strict=True
        )
    ]


def _solid(row: int, first: int, last: int, top: float) -> np.ndarray:
    return np.array(
        [
            (x * CELL, y * CELL, z)
            for x in (row, row + 1)
            for y in (first, last)
            for z in (top - TABLE_THICKNESS, top)
        ]
    )


def _overlaid(
    frame: Frame, to_world: np.ndarray, bodies: Sequence[Body], _: np.random.Generator
) -> Frame:
    """The scan, with each ray cut short where it would now meet one of the bodies."""
    scene = Scene(bodies)
    origin = np.asarray(frame.origin, np.float32)
    rays = np.nan_to_num(frame.points - origin, posinf=0.0, neginf=0.0)
    found = scene.caster.cast(
        make_rays(
            transform_points(to_world, origin), transform_points(rigid(to_world[:3, :3]), rays)
        )
    )
    shares = found.distances.reshape(*frame.shape, 1)
    points = np.where(shares < 1, origin + rays * np.minimum(shares, 1), frame.points)
    paints = scene.look_up(
        (255 * np.array(body.material.color) for body in bodies), (0, 0, 0)
    ).astype(np.uint8)
    colors = (
        None
        if frame.colors is None
        else np.where(shares < 1, paints[found.instances].reshape(points.shape), frame.colors)
    )
    return replace(frame, points=points, colors=colors)
