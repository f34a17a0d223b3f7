"""Groceries of a few kinds, and a cabinet that is part filled with them, kind by kind."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.geometry import rigid
from setdown.simulation.cabinets import Cabinet
from setdown.simulation.contents.standing import packaging
from setdown.simulation.meshes import Mesh, box, cylinder, lathe, turn
from setdown.simulation.scene import Body
from setdown.simulation.table import Table

SIZES = {
    "drinks": ((0.052, 0.13), (0.066, 0.17)),
    "tins": ((0.06, 0.07), (0.068, 0.11)),
    "spices": ((0.042, 0.08), (0.052, 0.11)),
    "cereals": ((0.08, 0.04, 0.12), (0.11, 0.055, 0.16)),
    "snacks": ((0.06, 0.035, 0.08), (0.09, 0.05, 0.12)),
    "teas": ((0.06, 0.05, 0.07), (0.08, 0.065, 0.1)),
}
"""For each category, the least and the most metres: of diameter and height, or along x, y and z."""
PRODUCTS = 3
"""In each category."""


@dataclass(frozen=True)
class Product:
    category: str
    body: Body
    """It stands at the origin, and has the product's name."""


def random_products(rng: np.random.Generator) -> list[Product]:
    """Each in a packaging of its own."""
    return [
        Product(category, Body(_shape(category, rng), packaging(rng), name=f"{category}-{number}"))
        for category in SIZES
        for number in range(PRODUCTS)
    ]


def stock(
    cabinet: Cabinet, products: list[Product], rng: np.random.Generator
) -> tuple[list[Body], dict[str, Table]]:
    """Two products of each category, which has the left or the right half of a board.

    Returns:
        The bodies, and each category's board.
    """
    bodies = []
    boards = {}
    for index, category in enumerate(rng.permutation(list(SIZES)).tolist()):
        board = boards[category] = cabinet.in_use[index // 2]
        front = board.outline[:, 0].min()
        middle = (-1) ** index * board.outline[:, 1].max() * rng.uniform(0.45, 0.6)
        own = [product.body for product in products if product.category == category]
        for number, offset in zip(rng.permutation(len(own)), (-0.065, 0.065), strict=False):
            place = (front + rng.uniform(0.17, 0.24), middle + offset, board.height + 0.0003)
            pose = rigid(translation=place) @ turn("z", rng.uniform(0, 2 * np.pi))
            bodies.append(replace(own[number], pose=pose))
    return bodies, boards


def _shape(category: str, rng: np.random.Generator) -> Mesh:
    sizes = rng.uniform(*SIZES[category])
    if len(sizes) == 3:
        return box(*sizes)
    radius = sizes[0] / 2
    height = sizes[1]
    if category != "drinks":
        return cylinder(radius, height)
    neck = [(0.014, 0.87 * height), (0.014, height), (0, height)]
    return lathe([(0, 0), (radius, 0), (radius, 0.72 * height), *neck])
