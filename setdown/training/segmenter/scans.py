"""Scans of every kind of table, by every kind of sensor."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid
from clutter_perception.semantics import UNLABELLED, Semantic
from setdown.simulation.assets import Assets
from setdown.simulation.color_camera import Optics
from setdown.simulation.contents.palette import pick
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import Lidar, sense_sweep
from setdown.simulation.materials import GAMMA, Material
from setdown.simulation.meshes import turn
from setdown.simulation.observation import Observation
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.views import look_at, paper_view, random_camera, random_view
from setdown.training.segmenter.hard_scenes import (
    harden,
    under_paper,
    with_faint_sheets,
    with_glassware,
    with_neighbours,
    with_thin_things,
)
from setdown.training.segmenter.hard_sensors import wear
from setdown.training.segmenter.homes import (
    as_counter,
    covered,
    furnished,
    room_with_no_table,
    with_cloth,
    with_household,
    with_laid_mat,
)

FIRST_SEED = 7_000_000_000
"""Far from the seeds that the benchmarks use."""
LIDAR_SHARE = 0.4
COLORLESS_SHARE = 0.03
TURNED_SHARE = 0.05
"""Of cameras, which are on their side or upside down."""
VIEWS = {"far": (15, 35, 1.8, 3.2), "close": (25, 60, 0.5, 0.9), "above": (70, 89, 0.4, 1.4)}
"""The least and the most degrees down, and metres away."""
LOOSE = ("box", "crate", "can", "cup", "bowl", "bottle", "lump", "tape", "gadget", "laptop")
"""Objects that are background when they stand away from the table."""


class SimulatedScan(NamedTuple):
    frame: Frame
    truth: np.ndarray
    """Each point's `Kind`."""
    classes: np.ndarray | None
    """Each pixel's `Semantic` class, or 255; None for a LIDAR's sweep."""


Seen = tuple[Scene, Observation]


def simulated_scans(count: int, assets: Assets | None) -> Iterator[SimulatedScan]:
    """Each of a scene of its own, seen by a sensor of its own."""
    return (simulated_scan(number, assets) for number in range(count))


def simulated_scan(number: int, assets: Assets | None) -> SimulatedScan:
    """The kinds of scene take turns."""
    usual = (_ordinary, _home, _no_table, _drill, _home, _swept_drill, _lounge_drill, _home)
    rare = (_mat_drill, _faint_drill, _swept_faint_drill, _plain)
    turn_number, place = divmod(number, len(usual) + len(rare))
    serial = turn_number * len(usual) + place % len(usual)
    scene, seen = (*usual, *rare)[place](serial, assets)
    classes = None
    if seen.frame.is_organised:
        classes = scene.look_up(map(_semantic_class, scene.bodies), UNLABELLED).astype(np.uint8)
        classes = classes[seen.instances]
    return SimulatedScan(degrade(seen.frame, seen.truth, serial), seen.truth, classes)


def _semantic_class(body: Body) -> int:
    if body.kind != Kind.BACKGROUND:
        return Semantic[body.kind.name]
    if body.name in ("", "shelves"):  # Partly the top of something, and partly not.
        return UNLABELLED
    named = {"floor": Semantic.FLOOR, "seat": Semantic.SOFT, "chair": Semantic.SOFT}
    return Semantic.STANDING if body.name in LOOSE else named.get(body.name, Semantic.UPRIGHT)


def _rgbd(scene: Scene, pose: np.ndarray, rng: np.random.Generator) -> Seen:
    camera = random_camera(rng, int(rng.choice([320, 480, 640], p=[0.06, 0.34, 0.6])))
    if rng.random() < TURNED_SHARE:
        pose = pose @ turn("z", rng.integers(1, 4) * np.pi / 2 + rng.normal(0, 0.3))
    return scene, sense_rgbd(scene, camera, pose, rng, DepthSensor.random(rng), Optics.random(rng))


def _no_table(number: int, assets: Assets | None) -> Seen:
    rng = np.random.default_rng([FIRST_SEED + 5, number])
    return _rgbd(*room_with_no_table(rng, assets), rng)


def _home(number: int, assets: Assets | None) -> Seen:
    """A laid table, a counter or a covered desk in a furnished room, from near, far or above."""
    rng = np.random.default_rng([FIRST_SEED + 6, number])
    is_counter = rng.random() < 0.15
    recipe = Recipe(0.3 * rng.beta(1.2, 2.5), glass=False, free_standing=rng.random() < 0.4)
    if is_counter:
        size = (0.62, rng.uniform(1, 2.4))
        recipe = replace(recipe, shape="rectangle", size=size, height=0.9, free_standing=False)
    elif rng.random() < 0.1:
        recipe = replace(recipe, shape="rectangle", size=tuple(rng.uniform(0.3, 0.55, 2)))
    scene = random_scene(5 * FIRST_SEED + number, recipe, assets)
    table = scene.table
    assert table is not None
    pose = random_view(scene, rng)
    target = table.center + np.append(rng.normal(0, 0.1, 2), 0)
    view = pick(rng, {"usual": 6, "far": 1.5, "close": 2, "above": 0.8})
    if view != "usual":
        low, high, least, most = VIEWS[view]
        forward = turn("z", rng.normal(0, 0.4)) @ turn("y", np.radians(rng.uniform(low, high)))
        pose = look_at(target - rng.uniform(least, most) * forward[:3, 0], target)
    if is_counter:
        scene = as_counter(scene, table, rng, assets)
    elif rng.random() < 0.12:
        scene = with_cloth(scene, table, rng)
    scene = harden(furnished(scene, table, pose[:3, 3], rng, assets), table, pose[:3, 3], rng)
    if rng.random() < 0.17:
        scene = covered(scene, table, rng, assets)
    elif rng.random() < 0.7:
        scene = with_household(scene, table, rng)
    return _rgbd(scene, pose, rng)


def _mat_drill(number: int, assets: Assets | None) -> Seen:
    """A mat from so close by that it fills as much of the view as the table does."""
    rng = np.random.default_rng([FIRST_SEED + 7, number])
    recipe = Recipe(rng.uniform(0, 0.04), shape="rectangle", glass=False)
    scene = random_scene(6 * FIRST_SEED + number, recipe, assets)
    assert scene.table is not None
    scene, target = with_laid_mat(scene, scene.table, rng, assets)
    down = np.radians(89.5 - rng.uniform(0, 1) ** 2 * 55)
    forward = (turn("z", rng.normal(0, 0.7)) @ turn("y", down))[:3, 0]
    pose = look_at(target - rng.uniform(0.38, 0.85) * forward, target, rng.normal(0, 0.1))
    return _rgbd(scene, pose, rng)


def _plain(number: int, assets: Assets | None) -> Seen:
    """As a robot's own simulator may draw a room: plain colours, even light, at times no legs."""
    rng = np.random.default_rng([FIRST_SEED + 10, number])
    recipe = Recipe(rng.uniform(0, 0.15), glass=False, free_standing=True, flat=rng.random() < 0.6)
    scene = random_scene(9 * FIRST_SEED + number, recipe, None)
    pose = random_view(scene, rng)
    unwanted = ("table legs", "table rim", "wall", "notice") if rng.random() < 0.6 else ()
    bodies = [
        replace(body, material=Material(body.material.mean_albedo ** (1 / GAMMA)))
        if body.kind != Kind.CLEAR and body.kind != Kind.FLAT
        else body
        for body in scene.bodies
        if body.name not in unwanted
    ]
    if rng.random() < 0.12:
        bodies = [body for body in bodies if body.name == "floor"] + [
            replace(body, pose=rigid(translation=(0, 0, -scene.focus[2])) @ body.pose)
            for body in bodies
            if body.kind == Kind.STANDING
        ]
    scene, seen = _rgbd(replace(scene, bodies=bodies), pose, rng)
    if rng.random() < 0.5:
        return scene, seen
    colors = scene.look_up(
        (255 * body.material.mean_albedo ** (1 / GAMMA) for body in bodies), (9,) * 3
    )
    noise = rng.normal(0, rng.uniform(0, 3), (*seen.instances.shape, 3))
    image = np.clip(colors[seen.instances] + noise, 1, 255).astype(np.uint8)
    assert seen.frame.photo is not None
    frame = replace(seen.frame, colors=image, photo=replace(seen.frame.photo, image=image))
    return scene, replace(seen, frame=frame)


def _faint_scene(number: int, rng: np.random.Generator, assets: Assets | None) -> Scene:
    scene = random_scene(number, Recipe(rng.uniform(0.03, 0.45), glass=False), assets)
    assert scene.table is not None
    return with_faint_sheets(scene, scene.table, rng)


def _faint_drill(number: int, assets: Assets | None) -> Seen:
    """Sheets of nearly the table's own colour."""
    rng = np.random.default_rng([FIRST_SEED + 8, number])
    scene = _faint_scene(7 * FIRST_SEED + number, rng, assets)
    return _rgbd(scene, random_view(scene, rng), rng)


def _swept_faint_drill(number: int, assets: Assets | None) -> Seen:
    rng = np.random.default_rng([FIRST_SEED + 9, number])
    scene = _faint_scene(8 * FIRST_SEED + number, rng, assets)
    pose = paper_view(scene, rng.normal(0, 0.3))
    pose[:3, 3] += pose[:3, 0] * rng.uniform(0, 0.2) + (0, 0, rng.uniform(-0.05, 0.2))
    return scene, sense_sweep(
        scene, pose, rng, Lidar(rng.uniform(0.008, 0.016)), Optics.random(rng)
    )


def _drill(number: int, assets: Assets | None) -> Seen:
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
        if rng.random() < 0.5
        else under_paper(scene, scene.table, eye, rng)
    )
    return _rgbd(scene, look_at(eye, target), rng)


def _swept_drill(number: int, assets: Assets | None) -> Seen:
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
    return scene, sense_sweep(scene, pose, rng, lidar, Optics.random(rng))


def _lounge_drill(number: int, assets: Assets | None) -> Seen:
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
    return _rgbd(scene, pose, rng)


def _ordinary(number: int, assets: Assets | None) -> Seen:
    rng = np.random.default_rng([FIRST_SEED, number])
    scene = random_scene(FIRST_SEED + number, _recipe(rng), assets)
    table = scene.table
    optics = Optics.random(rng)
    assert table is not None
    if rng.random() < LIDAR_SHARE:
        pose = paper_view(scene, rng.normal(0, 0.5))
        pose[:3, 3] += pose[:3, 0] * rng.uniform(0, 0.3) + (0, 0, rng.uniform(-0.1, 0.25))
        lidar = Lidar(rng.uniform(0.003, 0.018), True, rng.uniform(0, 0.008))
        scene = harden(scene, table, pose[:3, 3], rng)
        return scene, sense_sweep(scene, pose, rng, lidar, optics)
    pose = random_view(scene, rng)
    return _rgbd(harden(scene, table, pose[:3, 3], rng), pose, rng)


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
        frame = replace(frame, colors=None, photo=None, pixels=None)
    return frame if rng.random() < 0.6 else replace(frame, intensity=None)
