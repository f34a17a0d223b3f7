"""A room built from a real scan: its solids, and a place for the robot to stand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, move_spheres, rigid, transform_points
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.scene_map import SceneMap
from clutter_perception.mapping.view import View
from clutter_perception.robot.description import Positions
from clutter_perception.segmentation import Segmentation
from placement_planner.execution.preparation import Goal, prepare
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.faults import Fault
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.settings import MotionSettings
from placement_planner.plan import CELL, Candidate
from placement_planner.planner import PlannerSettings, plan_on_map
from placement_planner.robot.held_object import HeldObject
from setdown.simulation.cabinets import DISTANCES
from setdown.simulation.caster import make_rays
from setdown.simulation.meshes import turn
from setdown.simulation.robot.description import FINGER_JOINT, description
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.objects import PILL_BOTTLE, SimulatedObject
from setdown.simulation.robot.rooms import Room
from setdown.simulation.robot.scanned_solids import obstacles, slab
from setdown.simulation.robot.tasks import PITCHES
from setdown.simulation.robot.world_description import (
    BASE_DROP,
    EDGE_DISTANCES,
    WorldDescription,
    parked_configuration,
    robot_of,
)
from setdown.simulation.scene import Body, Scene

TABLE_HEIGHT, LOWEST_TABLE = 0.75, 0.3
"""Metres from the floor: given to the lowest board if the scan shows no floor, and the least."""
EVERYWHERE = ("-2 -2 -0.1 2 2 2",)
"""The workspace. Off the boards, this room holds nothing that the scan does not show."""
STANCES = 16
BEST_SPOTS, ENOUGH_SPOTS = 12, 3
STYLES = (
    (PILL_BOTTLE, EDGE_DISTANCES[0]),
    (replace(PILL_BOTTLE, pitch=PITCHES["shelf"]), DISTANCES[0]),
)
"""The grasp and the metres from the edge: for a table, and for a cabinet."""


class Stance(NamedTuple):
    base: np.ndarray
    """Its pose in the world."""
    thing: SimulatedObject
    surface: int
    target: np.ndarray
    """The place on that surface which the robot faces."""


def scanned_room(frame: Frame, segmentation: Segmentation) -> Room:
    """The robot stands before the table or the cabinet, at the best place from which it has spots
    that it can safely reach."""
    scene_map = SceneMap()
    scene_map.add(View(frame, segmentation))
    request = replace(PILL_BOTTLE.held.request, is_way_checked=True)
    plan = plan_on_map(scene_map, request, PlannerSettings())
    if not scene_map.layers:
        raise InputError(f"the scan shows no table to stand the robot at; {plan.reason}")
    local = scene_map.over_surfaces()
    to_world = _world_of(local, segmentation)
    local = local.moved(to_world)
    spots = plan.moved(to_world).candidates[: PlannerSettings().max_candidates]
    sensor = transform_points(to_world, np.asarray(frame.origin, float))
    styles = STYLES[::-1] if len(local.surfaces) > 1 else STYLES
    stances = [one for style in styles for one in _stances(spots, local, sensor, *style)]
    robot = description()
    robot_model = RobotModel(
        robot_of(robot), PlacementSettings(motion=MotionSettings(workspace=EVERYWHERE))
    )

    def parked(thing: SimulatedObject) -> Positions:
        joints = zip(robot_model.chain.names, parked_configuration(robot, thing), strict=True)
        return {**dict(joints), FINGER_JOINT: thing.width / 2}

    best = stances[0]
    most = 0
    for stance in tqdm(stances, "finding where to stand", unit="place", disable=None, leave=False):
        if most >= ENOUGH_SPOTS or not spots or (most and stance.thing is not best.thing):
            break
        to_base = inverse(stance.base) @ to_world
        scan = SegmentedScan(frame, segmentation, to_base, parked(stance.thing))
        if (count := _count_reachable(robot_model, scan, stance.thing.held)) > most:
            best = stance
            most = count
    spheres = move_spheres(best.base, robot_model.spheres(parked(best.thing), best.thing.held))
    fixed = obstacles(local, best.base[:3, 3], spheres)
    stage = WorldDescription(robot, best.base, _slabs(local, best), (), fixed, [best.thing])
    return Room(stage, to_world, partial(_overlaid, frame, to_world), workspace=EVERYWHERE)


def _world_of(local: LocalMap, segmentation: Segmentation) -> np.ndarray:
    """`transform_cloud_to_world`, for a world whose axes are those of the map's voxels."""
    to_grid = inverse(local.transform_grid_to_frame)
    heights = [transform_points(to_grid, one.center)[2] for one in segmentation.surfaces]
    lowest = min(heights[: segmentation.labelled])
    floors = [z for z, one in zip(heights, segmentation.surfaces, strict=True) if one.is_floor]
    height = max(lowest - floors[0], LOWEST_TABLE) if floors else TABLE_HEIGHT
    return rigid(translation=(0.0, 0.0, height - lowest)) @ to_grid


def _slabs(local: LocalMap, stance: Stance) -> list[np.ndarray]:
    """Real depth bends a board. That which the robot faces is flat at the level that it faces."""
    strips = []
    for index, table in enumerate(local.surfaces):
        level = np.median(table.level[table.table]) if table.table.any() else 0.0
        if index == stance.surface:
            level = table.level.take(table.locate(stance.target)[0])
        strips += slab(table, float(level))
    return strips


def _stances(
    spots: Sequence[Candidate],
    local: LocalMap,
    sensor: np.ndarray,
    thing: SimulatedObject,
    distance: float,
) -> list[Stance]:
    """Those that face a good spot from about the sensor's side, `distance` metres from the edge of
    every board, the likeliest first."""
    outlines = [
        transform_points(
            table.transform_grid_to_cloud,
            np.insert((np.argwhere(table.table) + 0.5) * CELL, 2, 0.0, axis=1),
        )
        for table in local.surfaces
    ]
    boards = cKDTree(np.vstack(outlines)[:, :2])
    targets = [(one.position, one.score, one.surface) for one in spots]
    steps = np.arange(0.4, 4.0, CELL)
    found = []
    for target, score, surface in targets or [(outlines[0].mean(axis=0), 1.0, 0)]:
        for swing in np.radians(range(-75, 76, 25)):
            heading = np.arctan2(*(sensor - target)[1::-1]) + swing
            line = target[:2] + steps[:, None] * (np.cos(heading), np.sin(heading))
            step = np.argmax(boards.query(line, distance_upper_bound=distance)[0] >= distance)
            place = rigid(translation=(*line[step], target[2] - BASE_DROP))
            merit = score * np.cos(swing / 2) / (1 + (steps[step] / (distance + 0.36)) ** 6)
            found.append(
                (merit, Stance(place @ turn("z", heading + np.pi), thing, surface, target))
            )
    stances: list[Stance] = []
    for _, stance in sorted(found, key=lambda entry: -entry[0]):
        if all(np.linalg.norm((stance.base - other.base)[:3, 3]) > 0.1 for other in stances):
            stances.append(stance)
    return stances[:STANCES]


def _count_reachable(robot_model: RobotModel, scan: SegmentedScan, held: HeldObject) -> int:
    """Of the best spots that are left once the robot hides its part of the table, up to
    `ENOUGH_SPOTS`."""
    count = 0
    scan = scan.without(robot_model.spheres(scan.positions, held))
    scene_map = DirectMap(robot_model).add(scan)
    with suppress(Fault):
        spots = scene_map.find_spots(held)[:BEST_SPOTS]
        while spots and count < ENOUGH_SPOTS:
            job = prepare(robot_model, Goal(held, spots), scan.positions, scene_map)
            taken = job.motion_plan.pose[:3, 3]
            spots = tuple(spot for spot in spots if not np.allclose(spot.pose[:3, 3], taken))
            count = count + 1
    return count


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
