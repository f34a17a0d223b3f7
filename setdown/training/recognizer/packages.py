"""Boxes, books and cans that differ in little but their print, as a kitchen's do. The scanned
objects have no such look-alikes, and a network that has met none takes any cereal box for the one
that it knows."""

from collections.abc import Callable
from functools import cache

import numpy as np

from setdown.simulation.contents.prints import cover
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh, box, cylinder
from setdown.simulation.scene import Body

COUNT = 24
FAMILIES: tuple[tuple[Callable[..., Mesh], tuple[float, ...]], ...] = (
    (box, (0.15, 0.06, 0.2)),
    (cylinder, (0.038, 0.13)),
    (box, (0.17, 0.12, 0.035)),
)
"""A shape and its usual dimensions in metres."""
SPREAD = 0.12


@cache
def packages() -> list[Body]:
    return [_package(number) for number in range(COUNT)]


def _package(number: int) -> Body:
    """Its print has a pale ground of small print, with two bolder panels on it."""
    rng = np.random.default_rng([number, 5])
    shape, dimensions = FAMILIES[number % len(FAMILIES)]
    texture = np.vstack([np.hstack([cover(rng), cover(rng)]) for _ in range(2)])[
        ::2, ::2
    ] // 2 + np.uint8(110)
    for top, left in rng.integers(0, 128, (2, 2)):
        texture[top : top + 128, left : left + 128] = cover(rng)[::2, ::2]
    mesh = shape(*dimensions * np.exp(rng.normal(0, SPREAD, len(dimensions))))
    return Body(mesh, Material(texture=texture, gloss=0.3), name=f"package {number}")
