"""What the simulated robot is asked to do: a scene, an object, and where that should go."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from placement_planner.execution.robot_model import RobotModel
from placement_planner.request import PlacementRequest, Region, Side, Target
from placement_planner.targets import moved_request
from setdown.simulation.assets import Assets
from setdown.simulation.cabinets import Cabinet
from setdown.simulation.containers import Container
from setdown.simulation.contents import household, standing
from setdown.simulation.generator import (
    Recipe,
    cabinet_scene,
    cleared,
    random_scene,
    with_container,
)
from setdown.simulation.robot.grasps import fitted
from setdown.simulation.robot.handover import handed_over
from setdown.simulation.robot.objects import KINDS, SimulatedObject, random_thing
from setdown.simulation.robot.sensors import OVER_BIN, UNDER_CEILING, view_pose
from setdown.simulation.robot.world_description import EDGE_DISTANCES, scale_of
from setdown.simulation.scene import Body, Scene
from setdown.simulation.table import Table

TASKS = {
    "table": "on a messy table",
    "shelf": "on a shelf of a cabinet or a rack",
    "tray": "on a tray",
    "bin": "in a bin",
    "beside": "beside another object",
}
PITCHES = {"shelf": np.radians(10), "bin": np.radians(80)}
"""How far below level the hand points. A robot picks an object up to suit where it is to go."""
OBJECTS = {
    "tray": ("cup", "box", "bowl", "bottle"),
    "bin": ("pill bottle", "box", "can", "cutlery"),
}
BODIES = {
    "bowl": standing.bowl,
    "bottle": standing.bottle,
    "can": standing.can,
    "cutlery": household.cutlery,
}
LONGEST = {"bowl": 0.17, "can": 0.13}
"""Metres. Larger ones are drawn again."""
CUTLERY_DROP = 0.04
"""Metres. Fingers around a thin handle would meet the surface before it does."""
DIRECTIONS = {Side.LEFT: (0, 1), Side.RIGHT: (0, -1), Side.FRONT: (-1, 0), Side.BEHIND: (1, 0)}
FARTHEST_BESIDE = 0.25
YAW_TOLERANCE = np.radians(5)


@dataclass(frozen=True)
class Task:
    """Places are in the world."""

    scene: Scene
    thing: SimulatedObject
    surface: Table
    """What the object should stand on."""
    clutter: float
    """The share of the table or the board that is covered."""
    beside: Target | None = None
    side: Side = Side.ANY
    neighbour: Body | None = None
    """What `beside` points at, if the side is to be judged."""
    yaw: float | None = None
    max_drop: float = 0.0
    first_views: tuple[np.ndarray, ...] = ()
    """Poses from which the head scans before it takes its usual one."""

    def request(self, transform_world_to_frame: np.ndarray) -> PlacementRequest:
        """What a user would ask for, with its places in some frame."""

        request = replace(
            self.thing.held.request,
            beside=self.beside,
            side=self.side,
            yaw=self.yaw,
            max_drop=self.max_drop,
            forward=np.array([1.0, 0.0, 0.0]),
        )
        if self.scene.container is not None:
            request = replace(request, on=Target.at(self.surface.center))
        elif self.scene.cabinet is not None and self.beside is None:
            radius = float(np.linalg.norm(np.ptp(self.surface.outline, axis=0))) / 2
            request = replace(request, preferred=Region(self.surface.center, radius))
        return moved_request(request, transform_world_to_frame)

    def is_where_asked(self, pose: np.ndarray) -> bool:
        """Whether an object at this pose is on the surface, at the side and at the yaw."""
        place = pose[:3, 3]
        if not self.surface.contains(place[:2]) or abs(place[2] - self.surface.height) > 0.02:
            return False
        if self.yaw is not None:
            heading = pose[:2, 0] @ (np.cos(self.yaw), np.sin(self.yaw))
            if heading < np.cos(YAW_TOLERANCE):
                return False
        if self.neighbour is None:
            return True
        corners = self.neighbour.hull()[:, :2]
        direction = np.array(DIRECTIONS[self.side])
        is_past = place[:2] @ direction > (corners @ direction).max()
        return bool(is_past and np.linalg.norm(corners - place[:2], axis=1).min() < FARTHEST_BESIDE)


def add_task_option(parser: argparse.ArgumentParser) -> None:
    places = "; ".join(f"{name}: {where}" for name, where in TASKS.items())
    parser.add_argument("--task", choices=TASKS, default="table", help=f"{places} (default: table)")


def random_task(
    name: str,
    index: int,
    robot_model: RobotModel,
    has_own_hand: bool,
    rng: np.random.Generator,
    assets: Assets | None = None,
) -> Task:
    """One of `TASKS`.

    Args:
        name: The task's.
        index: Picks the kind of object, in turn.
        robot_model: The robot that is to hold it.
        has_own_hand: Whether objects must be made to fit a hand that is not the simulator's.
        rng: The source of all else.
        assets: Scanned meshes and photographed materials to draw from.
    """
    kinds = OBJECTS.get(name, KINDS)
    kind = kinds[index % len(kinds)]
    pitch = PITCHES.get(name, SimulatedObject.pitch)
    if kind in KINDS:
        thing = replace(random_thing(kind, rng), pitch=pitch)
        if name == "bin":
            thing = replace(thing, grasp_height=max(thing.grasp_height, thing.height - 0.04))
        thing = fitted(thing, robot_model) if has_own_hand else thing
    else:
        thing = _first_that_fits(BODIES[kind], LONGEST.get(kind, 0.25), robot_model, pitch, rng)
    if name == "shelf":
        return _shelf_task(thing, rng, assets)
    clutter = rng.uniform(0.05, 0.5 if name == "table" else 0.3)
    edge = rng.uniform(*EDGE_DISTANCES)
    recipe = Recipe(clutter, edge_distance=edge, glass=False, free_standing=True, piles=False)
    if (scale := scale_of(robot_model.chain)) < 1:
        size = tuple(scale * rng.uniform((0.7, 1.1), (1.0, 1.7)))
        recipe = replace(recipe, shape="rectangle", size=size, tallest=scale * recipe.tallest)
    elif name != "table":
        recipe = replace(recipe, shape="rectangle", size=tuple(rng.uniform((0.6, 0.9), (0.9, 1.5))))
    scene = random_scene(int(rng.integers(2**31)), recipe, assets)
    assert scene.table is not None
    task = Task(scene, thing, scene.table, clutter)
    if name == "table":
        return task
    if name == "beside":
        return _with_neighbour(task, rng)
    container = Container.random(name, scene.table, rng)
    scene = with_container(scene, container, rng.uniform(0.0, 0.15), rng)
    max_drop = CUTLERY_DROP if kind == "cutlery" else 0.0
    views = (view_pose(scene, OVER_BIN),) if name == "bin" else ()
    return replace(task, scene=scene, surface=container.floor, max_drop=max_drop, first_views=views)


def _first_that_fits(
    make: Callable[[np.random.Generator], Body],
    longest: float,
    robot_model: RobotModel,
    pitch: float,
    rng: np.random.Generator,
) -> SimulatedObject:
    for _ in range(100):
        body = make(rng)
        if np.ptp(body.vertices, axis=0).max() < longest:
            with suppress(InputError):
                return handed_over(body, robot_model, pitch)
    raise InputError(f"the hand can hold no {body.name}")


def _shelf_task(thing: SimulatedObject, rng: np.random.Generator, assets: Assets | None) -> Task:
    cabinet = Cabinet.random(rng, (0.6, 1.0))
    clutter = rng.uniform(0.05, 0.3)
    board = cabinet.in_use[rng.integers(len(cabinet.in_use))]
    scene = replace(cabinet_scene(cabinet, clutter, rng, assets), table=board)
    return Task(scene, thing, board, clutter, first_views=(view_pose(scene, UNDER_CEILING),))


def _with_neighbour(task: Task, rng: np.random.Generator) -> Task:
    """A can is stood within reach, in place of what lay there. A box must also be given a yaw."""
    table = task.surface
    can = standing.can(rng)
    x = table.outline[:, 0].min() + rng.uniform(0.2, 0.3)
    place = np.array([x, rng.uniform(-0.15, 0.15), table.height])
    can = replace(can, pose=rigid(translation=place))
    scene = cleared(task.scene, np.array([place - 0.06, place + 0.06])).with_bodies([can])
    side = list(DIRECTIONS)[rng.integers(len(DIRECTIONS))]
    yaw = None if task.thing.footprint.is_round else rng.uniform(-0.6, 0.6)
    beside = Target.at(can.hull().mean(axis=0))
    return replace(task, scene=scene, beside=beside, side=side, neighbour=can, yaw=yaw)
