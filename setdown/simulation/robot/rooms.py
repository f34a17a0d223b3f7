"""A world together with what a camera sees of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.robot.description import description
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.sensors import camera_pose, observe
from setdown.simulation.robot.world_description import (
    EDGE_DISTANCES,
    WORKSPACE,
    WorldDescription,
    stage_of,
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
    workspace: tuple[str, ...] = WORKSPACE


def generated_room(seed: int) -> Room:
    edge = float(np.mean(EDGE_DISTANCES))
    recipe = Recipe(
        0.18, 0.74, "rectangle", (0.7, 1.2), edge, glass=False, free_standing=True, piles=False
    )
    scenes = (
        random_scene(int(one), recipe)
        for one in np.random.default_rng(seed).integers(2**31, size=1000)
    )
    scene = next(
        one
        for one in scenes
        if sum(body.kind == Kind.STANDING for body in one.clutter) >= FEWEST_STANDING
    )

    def look(bodies: Sequence[Body], rng: np.random.Generator) -> Frame:
        return observe(scene.with_bodies(bodies), "rgbd", rng).frame

    return Room(
        stage_of(scene, description(), [PILL_BOTTLE] * (1 + SPARE_THINGS)),
        camera_pose(scene),
        look,
        scene,
    )
