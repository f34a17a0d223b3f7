"""The simulated scans from which the default method's shipped model is learned."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from setdown.simulation.assets import Assets
from setdown.simulation.color_camera import Optics
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import Lidar, sense_sweep
from setdown.simulation.observation import Observation
from setdown.simulation.scene import Scene
from setdown.simulation.views import paper_view, random_camera, random_view

FIRST_SEED = 7_000_000_000
"""Far from the seeds that the benchmarks use."""
LIDAR_SHARE, COLORLESS_SHARE = 0.25, 0.05


def simulated_scan(number: int, assets: Assets | None) -> tuple[Frame, np.ndarray]:
    """A scene of its own, seen by a sensor of its own, and its truth."""
    rng = np.random.default_rng([FIRST_SEED, number])
    seen = _observe(random_scene(FIRST_SEED + number, Recipe(glass=False), assets), rng)
    frame = replace(seen.frame, photo=None, intensity=seen.frame.intensity if rng.random() < 0.6 else None)
    return replace(frame, colors=None) if rng.random() < COLORLESS_SHARE else frame, seen.truth


def simulated_scans(count: int, assets: Assets | None) -> Iterator[tuple[Frame, np.ndarray]]:
    return (simulated_scan(number, assets) for number in range(count))


def _observe(scene: Scene, rng: np.random.Generator) -> Observation:
    optics = Optics.random(rng)
    if rng.random() < LIDAR_SHARE:
        head = paper_view(scene, rng.normal(0, 0.5))
        head[:3, 3] += head[:3, 0] * rng.uniform(0, 0.3) + (0, 0, rng.uniform(-0.1, 0.25))
        return sense_sweep(scene, head, rng, Lidar(rng.uniform(0.003, 0.018), True, rng.uniform(0, 0.008)), optics)
    camera = random_camera(rng, int(rng.choice([320, 480, 640, 848], p=[0.15, 0.15, 0.65, 0.05])))
    return sense_rgbd(scene, camera, random_view(scene, rng), rng, DepthSensor.random(rng), optics)
