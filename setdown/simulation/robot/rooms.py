"""A stage together with what a camera sees of it: generated, or built from a real scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Segmentation
from placement_planner.cells.shapes import distance_to
from placement_planner.plan import CELL, Plan, TableMap
from placement_planner.planner import PlannerSettings, plan_placement
from setdown.simulation.caster import make_rays
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.meshes import turn
from setdown.simulation.robot.eyes import camera_pose, observe
from setdown.simulation.robot.outfit import outfit
from setdown.simulation.robot.stage import BASE_DROP, EDGE_DISTANCES, Stage, stage_of
from setdown.simulation.robot.things import PILL_BOTTLE
from setdown.simulation.scene import Body, Scene

TABLE_HEIGHT, TABLE_THICKNESS = 0.75, 0.03
"""Metres, given to a scanned table."""
OBSTACLE_HEIGHT, OBSTACLE_RANGE = 0.012, 1.1
"""Scanned clutter that is higher than this, and this near to the robot, becomes solid."""
SPARE_THINGS = 3


@dataclass(frozen=True)
class Room:
    stage: Stage
    transform_camera_to_world: np.ndarray
    look: Callable[[Sequence[Body], np.random.Generator], Frame]
    """The camera's frame, with these bodies added."""
    scene: Scene | None = None


def generated_room(seed: int) -> Room:
    edge = float(np.mean(EDGE_DISTANCES))
    recipe = Recipe(0.15, 0.74, "rectangle", (0.7, 1.2), edge, glass=False, free_standing=True, piles=False)
    scene = random_scene(seed, recipe)

    def look(bodies: Sequence[Body], rng: np.random.Generator) -> Frame:
        return observe(scene.with_bodies(bodies), "rgbd", rng).frame

    return Room(stage_of(scene, outfit(), [PILL_BOTTLE] * (1 + SPARE_THINGS)), camera_pose(scene), look, scene)


def scanned_room(frame: Frame, segmentation: Segmentation) -> Room:
    """The scan's table and its clutter as solids, with the robot at the table's edge, on the sensor's side."""
    plan = plan_placement(frame, segmentation, PILL_BOTTLE.load.request, PlannerSettings())
    table = plan.table_map
    if table is None:
        raise InputError(f"the scan shows no table to stand the robot at; {plan.reason}")
    to_world = rigid(translation=(0.0, 0.0, TABLE_HEIGHT)) @ inverse(table.transform_grid_to_cloud)
    base, level = _stand(plan, table, transform_points(to_world, np.asarray(frame.origin, float)))
    top = TABLE_HEIGHT + level
    strips = [_solid(row, first, last, top) for row, first, last in _runs(table.table)]
    cells = np.argwhere(table.table & (np.where(table.clutter, table.top, -np.inf) - table.level > OBSTACLE_HEIGHT))
    cells = cells[np.linalg.norm(cells * CELL - base[:2, 3], axis=1) < OBSTACLE_RANGE]
    lows = np.column_stack([cells * CELL, np.full(len(cells), top - TABLE_THICKNESS)])
    highs = np.column_stack([(cells + 1) * CELL, TABLE_HEIGHT + table.top[tuple(cells.T)]])
    highs[:, 2] = np.maximum(highs[:, 2], top)
    stage = Stage(outfit(), base, strips, fixed=np.stack([lows, highs], axis=1))
    return Room(stage, to_world, partial(_overlaid, frame, to_world))


def _stand(plan: Plan, table: TableMap, sensor: np.ndarray) -> tuple[np.ndarray, float]:
    """The base's pose, facing the good spot that is least far in, and the table's level at that spot."""
    to_grid, gaps = inverse(table.transform_grid_to_cloud), np.pad(distance_to(table.table), 1, constant_values=np.inf)
    targets = [(transform_points(to_grid, one.position), one.score) for one in plan.candidates]
    best, steps = (-np.inf, np.eye(4), 0.0), np.arange(0.0, 10.0, CELL)
    for target, score in targets or [(np.append(np.argwhere(table.table).mean(axis=0) * CELL, 0.0), 1.0)]:
        toward_sensor = np.arctan2(*(sensor - target)[1::-1])
        for swing in np.radians([0, -20, 20, -40, 40]):
            heading = toward_sensor + swing
            line = target[:2] + steps[:, None] * (np.cos(heading), np.sin(heading))
            rows, columns = (np.floor(line / CELL).astype(int) + 1).clip(0, np.array(gaps.shape) - 1).T
            step = max(int(np.argmax(gaps[rows, columns] >= EDGE_DISTANCES[0])), round(0.4 / CELL))
            merit = score * np.cos(swing) / (1 + (steps[step] / 0.6) ** 6)
            if merit > best[0]:
                place = rigid(translation=(*line[step], TABLE_HEIGHT + target[2] - BASE_DROP))
                best = merit, place @ turn("z", heading + np.pi), float(target[2])
    return best[1:]


def _runs(mask: np.ndarray) -> list[tuple[int, int, int]]:
    """The row, the first column and the column after the last of each run of set cells."""
    steps = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(int), axis=1)
    return [
        (row, first, last)
        for (row, first), (_, last) in zip(np.argwhere(steps > 0), np.argwhere(steps < 0), strict=True)
    ]


def _solid(row: int, first: int, last: int, top: float) -> np.ndarray:
    return np.array(
        [(x * CELL, y * CELL, z) for x in (row, row + 1) for y in (first, last) for z in (top - TABLE_THICKNESS, top)]
    )


def _overlaid(frame: Frame, to_world: np.ndarray, bodies: Sequence[Body], _: np.random.Generator) -> Frame:
    """The scan, with each ray cut short where it would now meet one of the bodies."""
    scene, origin = Scene(bodies), np.asarray(frame.origin, np.float32)
    rays = np.nan_to_num(frame.points - origin, posinf=0.0, neginf=0.0)
    found = scene.caster.cast(
        make_rays(transform_points(to_world, origin), transform_points(rigid(to_world[:3, :3]), rays))
    )
    shares = found.distances.reshape(*frame.shape, 1)
    points = np.where(shares < 1, origin + rays * np.minimum(shares, 1), frame.points)
    paints = scene.look_up((255 * np.array(body.material.color) for body in bodies), (0, 0, 0)).astype(np.uint8)
    colors = (
        None
        if frame.colors is None
        else np.where(shares < 1, paints[found.instances].reshape(points.shape), frame.colors)
    )
    return replace(frame, points=points, colors=colors)
