"""Scans of every kind of table, by every kind of sensor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.assets import Assets
from setdown.simulation.color_camera import Optics
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import Lidar, sense_sweep
from setdown.simulation.meshes import turn
from setdown.simulation.observation import Observation
from setdown.simulation.views import look_at, paper_view, random_camera, random_view
from setdown.training.segmenter.hard_scenes import (
    harden,
    under_paper,
    with_glassware,
    with_neighbours,
    with_thin_things,
)
from setdown.training.segmenter.hard_sensors import wear

FIRST_SEED = 7_000_000_000
"""Far from the seeds that the benchmarks use."""
LIDAR_SHARE = 0.25
COLORLESS_SHARE = 0.05


def simulated_scans(count: int, assets: Assets | None) -> Iterator[tuple[Frame, np.ndarray]]:
    """Each of a scene of its own, seen by a sensor of its own, with its truth."""
    for number in range(count):
        seen = training_sample(number, assets)
        yield degrade(seen.frame, seen.truth, number), seen.truth


def training_sample(number: int, assets: Assets | None) -> Observation:
    """Of every six, three are ordinary."""
    turns, place = divmod(number, 6)
    if place < 3:
        return _ordinary(3 * turns + place, assets)
    return (_drill, _swept_drill, _lounge_drill)[place - 3](turns, assets)


def _drill(number: int, assets: Assets | None) -> Observation:
    """A close view of glassware or of paperwork, the two things that are hardest to tell from
    table."""
    rng = np.random.default_rng([FIRST_SEED + 2, number])
    recipe = Recipe(rng.uniform(0, 0.1), shape="rectangle", glass=False)
    scene = random_scene(2 * FIRST_SEED + number, recipe, assets)
    assert scene.table is not None
    target = scene.table.center + np.append(rng.normal(0, 0.1, 2), 0)
    down = np.radians(rng.uniform(25, 70))
    azimuth = rng.normal(0, 0.4)
    eye = target - rng.uniform(0.5, 1.1) * (turn("z", azimuth) @ turn("y", down))[:3, 0]
    scene = (
        with_glassware(scene, scene.table, rng)
        if number % 2
        else under_paper(scene, scene.table, eye, rng)
    )
    camera = random_camera(rng, int(rng.choice([480, 640])))
    return sense_rgbd(
        scene, camera, look_at(eye, target), rng, DepthSensor.random(rng), Optics.random(rng)
    )


def _swept_drill(number: int, assets: Assets | None) -> Observation:
    """A LIDAR's noise hides all that is flat, and its few points leave an edge faint. The head may
    be anywhere."""
    rng = np.random.default_rng([FIRST_SEED + 3, number])
    scene = random_scene(
        3 * FIRST_SEED + number, Recipe(rng.uniform(0.08, 0.65), glass=False), assets
    )
    pose = paper_view(scene, rng.normal(0, 0.3))
    pose[:3, 3] += pose[:3, 0] * rng.uniform(0, 0.35) + (0, 0, rng.uniform(-0.05, 0.35))
    pose = pose @ turn("y", np.radians(rng.uniform(-3, 20)))
    lidar = Lidar(rng.uniform(0.006, 0.016), True, rng.uniform(0, 0.004))
    return sense_sweep(scene, pose, rng, lidar, Optics.random(rng))


def _lounge_drill(number: int, assets: Assets | None) -> Observation:
    """A tidy table with pens and cables on it, among furniture of its own height."""
    rng = np.random.default_rng([FIRST_SEED + 4, number])
    scene = random_scene(
        4 * FIRST_SEED + number, Recipe(rng.uniform(0.01, 0.2), glass=False), assets
    )
    assert scene.table is not None
    table = scene.table
    pose = random_view(scene, rng)
    scene = harden(
        with_thin_things(with_neighbours(scene, table, pose[:3, 3], rng), table, rng),
        table,
        pose[:3, 3],
        rng,
    )
    camera = random_camera(rng, int(rng.choice([480, 640])))
    return sense_rgbd(scene, camera, pose, rng, DepthSensor.random(rng), Optics.random(rng))


def _ordinary(number: int, assets: Assets | None) -> Observation:
    rng = np.random.default_rng([FIRST_SEED, number])
    scene = random_scene(FIRST_SEED + number, _recipe(rng), assets)
    optics = Optics.random(rng)
    assert scene.table is not None
    if rng.random() < LIDAR_SHARE:
        pose = paper_view(scene, rng.normal(0, 0.5))
        pose[:3, 3] += pose[:3, 0] * rng.uniform(0, 0.3) + (0, 0, rng.uniform(-0.1, 0.25))
        lidar = Lidar(rng.uniform(0.003, 0.018), True, rng.uniform(0, 0.008))
        return sense_sweep(harden(scene, scene.table, pose[:3, 3], rng), pose, rng, lidar, optics)
    pose = random_view(scene, rng)
    camera = random_camera(rng, int(rng.choice([320, 480, 640, 848], p=[0.15, 0.25, 0.55, 0.05])))
    return sense_rgbd(
        harden(scene, scene.table, pose[:3, 3], rng),
        camera,
        pose,
        rng,
        DepthSensor.random(rng),
        optics,
    )


def _recipe(rng: np.random.Generator) -> Recipe:
    """Now and then a meeting room's table. Most desks are less crowded than the generator's."""
    if rng.random() < 0.1:
        return Recipe(
            rng.uniform(0, 0.1),
            shape="rectangle",
            size=tuple(rng.uniform((1, 1.6), (2.4, 3))),
            glass=False,
        )
    return Recipe(rng.uniform(0.02, 0.35) if rng.random() < 0.3 else None, glass=False)


def degrade(frame: Frame, truth: np.ndarray, number: int) -> Frame:
    rng = np.random.default_rng([FIRST_SEED + 1, number])
    if frame.is_organised and rng.random() < 0.85 and np.isfinite(frame.points).any():
        frame = wear(frame, truth, rng)
    if rng.random() < COLORLESS_SHARE:
        frame = replace(frame, colors=None)
    return frame if rng.random() < 0.6 else replace(frame, intensity=None)
