"""A world together with what a camera sees of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.robot.choice import ChosenRobot, own_robot
from setdown.simulation.robot.grasps import fitted
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.sensors import camera_pose, observe
from setdown.simulation.robot.tasks import Task, random_task
from setdown.simulation.robot.world_description import (
    CABINET_WORKSPACE,
    EDGE_DISTANCES,
    WorldDescription,
    model_of,
    stage_of,
    station_of,
)
from setdown.simulation.scene import Body, Kind, Scene

SPARE_THINGS = 3
FEWEST_STANDING = 7
"""One newspaper can cover as much of a table as a dozen things, and makes a dull scene."""


@dataclass(frozen=True)
class Room:
    stage: WorldDescription
    transform_camera_to_world: np.ndarray
    look: Callable[[Sequence[Body], np.random.Generator], Frame]
    """The camera's frame, with these bodies added."""
    scene: Scene | None = None
    workspace: tuple[str, ...] = ()
    """In place of the one in the robot's settings."""
    robot: ChosenRobot = field(default_factory=own_robot)
    task: Task | None = None
    """Where the object should go, if not anywhere."""


def task_room(name: str, seed: int, robot: ChosenRobot) -> Room:
    """One of `TASKS`. The seed picks the kind of object too."""
    description = robot.description
    rng = np.random.default_rng(seed)
    task = random_task(name, seed, model_of(description), description.has_own_hand, rng)
    scene = task.scene
    stage = stage_of(scene, description, [task.thing])
    workspace = () if scene.cabinet is None else CABINET_WORKSPACE
    return Room(stage, camera_pose(scene), partial(_look, scene), scene, workspace, robot, task)


def generated_room(seed: int, robot: ChosenRobot | None = None) -> Room:
    """With a table and a pill bottle that are sized to the robot, which by default is ours."""
    robot = robot or own_robot()
    description = robot.description
    scale = station_of(description).scale
    bottle = fitted(PILL_BOTTLE, model_of(description)) if description.has_own_hand else PILL_BOTTLE
    edge = float(np.mean(EDGE_DISTANCES))
    recipe = Recipe(
        0.18, 0.74, "rectangle", (0.7, 1.2), edge, glass=False, free_standing=True, piles=False
    )
    if scale < 1:
        recipe = replace(
            recipe, clutter=0.12, size=(0.85 * scale, 1.4 * scale), tallest=0.3 * scale
        )
    scenes = (
        random_scene(int(one), recipe)
        for one in np.random.default_rng(seed).integers(2**31, size=1000)
    )
    scene = next(
        one
        for one in scenes
        if sum(body.kind == Kind.STANDING for body in one.clutter) >= FEWEST_STANDING * scale**2
    )

    return Room(
        stage_of(scene, description, [bottle] * (1 + SPARE_THINGS)),
        camera_pose(scene),
        partial(_look, scene),
        scene,
        robot=robot,
    )


def _look(scene: Scene, bodies: Sequence[Body], rng: np.random.Generator) -> Frame:
    return observe(scene.with_bodies(bodies), "rgbd", rng).frame
