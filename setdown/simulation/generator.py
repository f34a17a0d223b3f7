"""Seeded scenes of a messy table or a cabinet in a room. The robot's place is the world's origin,
facing +x."""

from dataclasses import replace

import numpy as np

from setdown.simulation.assets import Assets
from setdown.simulation.cabinets import Cabinet
from setdown.simulation.containers import Container
from setdown.simulation.contents.clutter import strew
from setdown.simulation.contents.furniture import (
    cabinet_bodies,
    container_body,
    room_bodies,
    table_bodies,
)
from setdown.simulation.contents.lighting import random_lights
from setdown.simulation.contents.palette import pick
from setdown.simulation.contents.recipe import Recipe
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Kind, Scene
from setdown.simulation.table import Table

__all__ = ["Recipe", "cabinet_scene", "cleared", "random_scene", "with_container"]

ANY_SCENE = Recipe()
GLASS_SHARE = 0.03


def random_scene(seed: int, recipe: Recipe = ANY_SCENE, assets: Assets | None = None) -> Scene:
    """A messy table in a room. The same arguments give the same scene.

    Args:
        seed: Any whole number from 0.
        recipe: What to fix of the scene. All that it leaves open is drawn at random.
        assets: Scanned meshes and photographed materials to draw from, beside generated ones.
    """
    rng = np.random.default_rng(seed)
    table = _random_table(recipe, rng)
    glass = rng.random() < GLASS_SHARE if recipe.glass is None else recipe.glass
    furniture = table_bodies(table, glass, rng, assets) + room_bodies(
        table, recipe.free_standing, rng, assets
    )
    room = Scene(furniture, table=table)
    lights, ambient = random_lights(room, rng)
    return replace(room, lights=lights, ambient=ambient).with_bodies(
        strew(table, recipe, rng, assets)
    )


def cabinet_scene(
    cabinet: Cabinet, clutter: float, rng: np.random.Generator, assets: Assets | None = None
) -> Scene:
    """A cabinet in a room, with things on the share `clutter` of each board in use."""
    furniture = cabinet_bodies(cabinet, rng, assets) + room_bodies(
        cabinet.outside, False, rng, assets
    )
    room = Scene(furniture, table=cabinet.in_use[0], cabinet=cabinet)
    # Lamps hang in the room, so they are placed about the air before the cabinet.
    before = Table.build("rectangle", (0.2, 0.2), cabinet.in_use[0].height, edge_distance=-0.5)
    lights, ambient = random_lights(replace(room, table=before), rng)
    scene = replace(room, lights=lights, ambient=ambient)
    for board in cabinet.in_use:
        recipe = Recipe(clutter, flat=False, piles=False, tallest=cabinet.headroom(board) - 0.02)
        things = strew(board, recipe, rng, assets)
        scene = scene.with_bodies(one for one in things if board.contains(one.hull()[:, :2]).all())
    return scene


def with_container(
    scene: Scene, container: Container, clutter: float, rng: np.random.Generator
) -> Scene:
    """The scene with a tray or a bin in place of what lay there, and things on the share `clutter`
    of its floor."""
    floor = container.floor
    things = strew(floor, Recipe(clutter, flat=False, piles=False, tallest=0.15), rng, None)
    inside = [one for one in things if floor.contains(one.hull()[:, :2], 0.002).all()]
    scene = replace(cleared(scene, container.bounds), container=container)
    return scene.with_bodies([container_body(container, rng), *inside])


def cleared(scene: Scene, bounds: np.ndarray) -> Scene:
    """Without the clutter that reaches over or into a box, given by its two corners."""
    low, high = bounds[:, :2]
    kept = [
        body
        for body in scene.bodies
        if body.kind < Kind.STANDING
        or (body.vertices[:, :2].max(axis=0) < low).any()
        or (body.vertices[:, :2].min(axis=0) > high).any()
    ]
    return replace(scene, bodies=kept)


def _random_table(recipe: Recipe, rng: np.random.Generator) -> Table:
    shape = recipe.shape or pick(rng, {"rectangle": 7, "round": 1.7, "L": 0.9, "ring": 0.4})
    diameter = rng.uniform(1.5, 2.2) if shape == "ring" else rng.uniform(0.55, 1.2)
    sizes = {
        "rectangle": (rng.uniform(0.5, 1.0), rng.uniform(0.7, 1.7)),
        "L": (rng.uniform(1.0, 1.5), rng.uniform(1.2, 1.8)),
    }
    size = recipe.size or sizes.get(shape, (diameter, diameter * pick(rng, {1.0: 3, 1.4: 1})))
    usual = pick(
        rng, {rng.uniform(0.35, 0.58): 3, rng.uniform(0.68, 0.8): 6, rng.uniform(0.85, 1.05): 1}
    )
    return Table.build(
        shape, size, recipe.height or usual, log_uniform(rng, 0.015, 0.06), recipe.edge_distance
    )
