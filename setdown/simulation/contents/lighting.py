"""A room's lights."""

import numpy as np

from setdown.simulation.caster import make_rays
from setdown.simulation.contents.palette import pick
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Light, Scene


def random_lights(scene: Scene, rng: np.random.Generator) -> tuple[list[Light], np.ndarray]:
    """One to three lights and the ambient light. Together they are near white, though each is
    not."""
    kinds = {_ceiling_light: 5.0, _window: 3.0, _desk_lamp: 1.0, _sun: 0.5}
    lights = [pick(rng, kinds)(scene, rng) for _ in range(pick(rng, {1: 4, 2: 5, 3: 1}))]
    ambient = _tinted(rng.normal(0, 0.1), rng) * log_uniform(rng, 0.2, 1.1)
    return lights, ambient


def _tinted(warmth: float, rng: np.random.Generator) -> np.ndarray:
    return np.exp(np.array([warmth, rng.normal(0, 0.02), -1.2 * warmth]))


def _position(
    scene: Scene, rng: np.random.Generator, degrees: tuple[float, float], distance: float
) -> np.ndarray:
    """Somewhere at such an elevation, and short of any wall."""
    elevation = np.radians(rng.uniform(*degrees))
    azimuth = rng.uniform(0, 2 * np.pi, 6)
    across = np.cos(elevation)
    directions = np.column_stack(
        [across * np.cos(azimuth), across * np.sin(azimuth), np.full(6, np.sin(elevation))]
    )
    free = np.minimum(
        0.75
        * scene.caster.cast(make_rays(np.add(scene.focus, (0, 0, 0.02)), directions)).distances,
        distance,
    )
    best = np.argmax(np.minimum(free, 0.6 * distance))
    return scene.focus + directions[best] * max(free[best], 0.5)


def _ceiling_light(scene: Scene, rng: np.random.Generator) -> Light:
    color = _tinted(rng.normal(0.04, 0.1), rng) * rng.uniform(0.4, 1.1)
    position = _position(scene, rng, (40, 88), rng.uniform(1.4, 2.4))
    return Light(
        position,
        color,
        log_uniform(rng, 0.06, 0.6),
        mottle=rng.uniform(0.3, 1) * (rng.random() < 0.2),
    )


def _window(scene: Scene, rng: np.random.Generator) -> Light:
    color = _tinted(rng.normal(-0.1, 0.08), rng) * log_uniform(rng, 0.6, 2.5)
    position = _position(scene, rng, (18, 45), rng.uniform(1.2, 3))
    return Light(
        position, color, rng.uniform(0.2, 0.6), mottle=rng.uniform(0.3, 1) * (rng.random() < 0.2)
    )


def _desk_lamp(scene: Scene, rng: np.random.Generator) -> Light:
    color = _tinted(rng.normal(0.18, 0.1), rng) * rng.uniform(0.4, 1.3)
    position = _position(scene, rng, (35, 75), rng.uniform(0.5, 0.9))
    return Light(position, color, rng.uniform(0.02, 0.08), beam=rng.uniform(0, 7))


def _sun(scene: Scene, rng: np.random.Generator) -> Light:
    color = _tinted(rng.normal(0.08, 0.05), rng) * rng.uniform(1, 3)
    return Light(_position(scene, rng, (25, 60), 4.0), color, 0.03, mottle=1.0)
