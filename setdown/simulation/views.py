"""Where to put a sensor."""

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.camera import Camera
from clutter_perception.geometry import basis_about, rigid, unit
from setdown.simulation.caster import make_rays
from setdown.simulation.meshes import turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.scene import Kind, Scene
from setdown.simulation.table import Table

KINECT = Camera(640, 480, 525.0, 525.0, 319.5, 239.5)
PAPER_STANDOFF = 0.5
"""Metres before the table's edge, and above its top."""
ATTEMPTS = 40


def look_at(eye: ArrayLike, target: ArrayLike, roll: float = 0.0) -> np.ndarray:
    """The transform from the optical frame of an upright camera to the world."""
    forward = unit(np.subtract(target, eye))
    return rigid(basis_about(forward, np.cross(forward, (0.0, 0.0, 1.0))), eye) @ turn("z", roll)


def random_camera(rng: np.random.Generator, width: int = 640) -> Camera:
    """From 52 to 78 degrees wide."""
    height = round(width * (0.75 if rng.random() < 0.8 else 0.5625))
    focal = width * rng.uniform(0.62, 1.02)
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def random_view(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """A camera 0.4 to 2.5 m from a spot on the table, 20 to 85 degrees above it.

    Args:
        scene: One with a table. No wall of it comes between the camera and the spot.
        rng: The source of the random choices.

    Returns:
        The 4x4 `transform_camera_to_world` of an optical frame.
    """
    table = _table_of(scene)
    for _ in range(ATTEMPTS):
        part = table.convex_parts[rng.integers(len(table.convex_parts))]
        target = np.append(
            rng.dirichlet(np.full(len(part), 6 / len(part))) @ part, table.height + 0.03
        )
        down = np.radians(rng.triangular(20, 38, 85))
        azimuth = rng.normal(0, 1.0)
        distance = np.sqrt(log_uniform(rng, 0.4, 2.5) * log_uniform(rng, 0.4, 2.5))
        back = np.array(
            [-np.cos(down) * np.cos(azimuth), -np.cos(down) * np.sin(azimuth), np.sin(down)]
        )
        pose = look_at(target + distance * back, target, rng.normal(0, 0.05))
        if _sees_table(scene, pose):
            break
    return pose


def paper_view(scene: Scene, azimuth: float = 0.0) -> np.ndarray:
    """The transform from a level head to the world, placed as in the paper and facing `azimuth`
    radians from +x."""
    table = _table_of(scene)
    forward = np.array([np.cos(azimuth), np.sin(azimuth)])
    to_edge = ((table.center[:2] - table.outline) @ forward).max()
    position = table.center + np.append(-(to_edge + PAPER_STANDOFF) * forward, PAPER_STANDOFF)
    return rigid(translation=position) @ turn("z", azimuth)


def _sees_table(scene: Scene, transform_camera_to_world: np.ndarray) -> bool:
    slopes = np.stack(
        np.meshgrid(np.linspace(-0.45, 0.45, 9), np.linspace(-0.3, 0.3, 7), [1.0]), axis=-1
    )
    rays = make_rays(transform_camera_to_world[:3, 3], slopes @ transform_camera_to_world[:3, :3].T)
    found = scene.caster.cast(rays)
    kinds = scene.kinds[found.instances]
    return (
        found.distances.min() > 0.3
        and (kinds > 0).mean() > 0.2
        and (kinds == Kind.SURFACE).mean() > 0.06
    )


def _table_of(scene: Scene) -> Table:
    if scene.table is None:
        raise ValueError("the scene has no table to look at")
    return scene.table
