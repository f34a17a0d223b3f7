"""Covering a collision shape with spheres, for which distances to a scan are cheap."""

from functools import lru_cache
from itertools import product

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from clutter_perception.robot.collision import coal

BULGE_SHARE, LEAST_BULGE, MOST_BULGE = 0.03, 0.005, 0.02
"""The spheres stand out from a shape by this share of its length, kept within these metres."""
CENTRES = 600
SAMPLES = 1200
HELD = 0.75
"""The share of the bulge within which a sample counts as held. The rest spans the gaps between
samples."""


def cover_shape(shape: coal.CollisionGeometry) -> np.ndarray:
    """(x, y, z, radius) of spheres that hold the shape's surface. A mesh counts as its convex
    hull."""
    if isinstance(shape, coal.Sphere):
        return np.array([[0.0, 0.0, 0.0, shape.radius]])
    if isinstance(shape, coal.Box):
        return cover_box(*map(float, shape.halfSide))
    if isinstance(shape, coal.Cylinder):
        return cover_cylinder(shape.radius, shape.halfLength)
    if isinstance(shape, coal.Capsule):
        return cover_cylinder(shape.radius, shape.halfLength + shape.radius)
    return _cover_hull(np.array(shape.vertices()))


@lru_cache(maxsize=256)
def cover_box(half_x: float, half_y: float, half_z: float) -> np.ndarray:
    return _cover_hull(
        np.array(list(product((-half_x, half_x), (-half_y, half_y), (-half_z, half_z))))
    )


@lru_cache(maxsize=256)
def cover_cylinder(radius: float, half_length: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = radius / np.cos(np.pi / 16) * np.column_stack([np.cos(angles), np.sin(angles)])
    return _cover_hull(
        np.vstack([np.insert(ring, 2, z, axis=1) for z in (-half_length, half_length)])
    )


def _cover_hull(vertices: np.ndarray) -> np.ndarray:
    """Large spheres from inside hold most of the surface, and small ones on it hold the edges that
    are left."""
    hull = ConvexHull(vertices, qhull_options="QJ")
    corners = vertices[hull.vertices]
    rng = np.random.default_rng(0)
    bulge = float(np.clip(BULGE_SHARE * np.ptp(corners, axis=0).max(), LEAST_BULGE, MOST_BULGE))
    mesh = trimesh.Trimesh(vertices, hull.simplices, process=False)
    count = int(np.clip(mesh.area / (0.6 * bulge) ** 2, SAMPLES, 10 * SAMPLES))
    edges = vertices[mesh.face_adjacency_edges[mesh.face_adjacency_angles > 0.1]]
    edges = np.vstack([edges, np.stack([corners, corners], axis=1)])
    edges = edges[rng.integers(len(edges), size=count // 3)]
    on_edges = edges[:, 0] + rng.random((len(edges), 1)) * (edges[:, 1] - edges[:, 0])
    surface = rng.permutation(
        np.vstack([corners, on_edges, trimesh.sample.sample_surface(mesh, count, seed=0)[0]])
    )
    centres = _medial_points(surface[:CENTRES], hull.equations)
    depths = np.maximum(
        -(centres @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1), 0.0
    )
    spheres = _greedy(np.column_stack([centres, depths + HELD * bulge]), surface[:SAMPLES])
    left = surface[(cdist(surface, spheres[:, :3]) > spheres[:, 3] + 0.1 * bulge).all(axis=1)]
    while len(left):
        spheres = np.vstack([spheres, [*left[0], HELD * bulge]])
        left = left[np.linalg.norm(left - left[0], axis=1) > HELD * bulge]
    return spheres + np.array([0.0, 0.0, 0.0, (1 - HELD) * bulge])


def _greedy(spheres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Takes, again and again, the sphere that holds the most points not yet held."""
    holds = cdist(spheres[:, :3], points) <= spheres[:, 3:]
    chosen = []
    left = np.ones(len(points), bool)
    gains = holds.sum(axis=1)
    while gains.max() > 0:
        chosen.append(gains.argmax())
        gains -= holds[:, holds[chosen[-1]] & left].sum(axis=1)
        left &= ~holds[chosen[-1]]
    return spheres[chosen]


def _medial_points(points: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """For each point of a hull, the centre of the largest sphere inside the hull that touches it
    there."""
    depths = -(points @ planes[:, :3].T + planes[:, 3])
    normals = planes[depths.argmin(axis=1), :3]
    spreads = 1 - normals @ planes[:, :3].T
    radii = np.where(spreads > 1e-3, depths / np.maximum(spreads, 1e-3), np.inf).min(axis=1)
    return points - radii[:, None] * normals
