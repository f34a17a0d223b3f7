"""A scene's clutter as the physics has it: convex solids that can be pushed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from setdown.simulation.contents.clutter import LIMP
from setdown.simulation.scene import Body

MOST_VERTICES = 3000
MOST_PARTS = 40
CABLE_STRETCH = 0.04
"""Metres."""


@dataclass(frozen=True)
class DynamicBody:
    parts: Sequence[np.ndarray]
    """The vertices of each convex solid, in the world."""
    mass: float
    is_limp: bool
    """It only slides on the table, and meets no other clutter. As a free rigid body it would start
    inside what lies on it, and throw that off when touched."""

    @classmethod
    def of(cls, body: Body) -> "DynamicBody":
        parts = _stretches(body) if body.name == "cable" else _connected_parts(body)
        return cls(parts, body.mass, body.name in LIMP)


def _stretches(cable: Body) -> list[np.ndarray]:
    """One hull would make the bare table inside a loop solid."""
    corners = cable.vertices[cable.mesh.triangles]
    squares = np.unique(
        np.floor(corners.mean(axis=1)[:, :2] / CABLE_STRETCH), axis=0, return_inverse=True
    )[1].ravel()
    return [
        np.unique(corners[squares == square].reshape(-1, 3), axis=0)
        for square in range(squares.max() + 1)
    ]


def _connected_parts(body: Body) -> list[np.ndarray]:
    """One hull would make the air before a laptop's screen solid."""
    if len(body.vertices) > MOST_VERTICES:
        return [body.hull()]
    places, owners = np.unique(body.vertices.round(6), axis=0, return_inverse=True)
    corners = owners.ravel()[body.mesh.triangles]
    edges = coo_array(
        (np.ones(corners.size), (corners.ravel(), np.roll(corners, 1, axis=1).ravel())),
        (len(places),) * 2,
    )
    count, components = connected_components(edges, directed=False)
    parts = [places[components == one] for one in range(count)]
    return (
        [body.hull()]
        if count == 1 or count > MOST_PARTS
        else [part for part in parts if len(part) > 2]
    )
