"""Covering a collision shape with spheres, for which distances to a scan are cheap."""

from functools import lru_cache
from itertools import product

import coal
import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

BULGE_SHARE, LEAST_BULGE, MOST_BULGE = 0.05, 0.004, 0.02
"""The spheres stand out from a shape by this share of its length, kept within these metres."""
CENTRES, SAMPLES = 600, 1200


def cover_shape(shape: coal.CollisionGeometry) -> np.ndarray:
    """(x, y, z, radius) of spheres that hold the shape's surface. A mesh counts as its convex hull."""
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
    return _cover_hull(np.array(list(product((-half_x, half_x), (-half_y, half_y), (-half_z, half_z)))))


@lru_cache(maxsize=256)
def cover_cylinder(radius: float, half_length: float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = radius / np.cos(np.pi / 16) * np.column_stack([np.cos(angles), np.sin(angles)])
    return _cover_hull(np.vstack([np.insert(ring, 2, z, axis=1) for z in (-half_length, half_length)]))


def _cover_hull(vertices: np.ndarray) -> np.ndarray:
    """Takes, again and again, the sphere about an inner point that holds the most surface not yet held."""
    hull = ConvexHull(vertices, qhull_options="QJ")
    corners = vertices[hull.vertices]
    bulge = np.clip(BULGE_SHARE * np.ptp(corners, axis=0).max(), LEAST_BULGE, MOST_BULGE)
    mesh = trimesh.Trimesh(vertices, hull.simplices, process=False)
    rng = np.random.default_rng(0)
    edges = vertices[mesh.edges[rng.integers(len(mesh.edges), size=SAMPLES // 3)]]
    on_edges = edges[:, 0] + rng.random((len(edges), 1)) * (edges[:, 1] - edges[:, 0])
    surface = np.vstack(
        [corners[:: 1 + len(corners) // CENTRES], on_edges, trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)[0]]
    )
    centres = _inner_points(surface, corners, rng)
    depths = np.maximum(-(centres @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1), 0.0)
    distances = cdist(centres, surface)
    holds = distances <= (depths + 0.7 * bulge)[:, None]  # The rest of the bulge spans the gaps between samples.
    holds[distances.argmin(axis=0), np.arange(len(surface))] |= ~holds.any(axis=0)
    spheres, left, gains = [], np.ones(len(surface), bool), holds.sum(axis=1)
    while left.any():
        best = gains.argmax()
        spheres.append([*centres[best], distances[best, holds[best]].max() + 0.3 * bulge])
        gains -= holds[:, holds[best] & left].sum(axis=1)
        left &= ~holds[best]
    return _closed(np.array(spheres), trimesh.remesh.subdivide_to_size(vertices, hull.simplices, 1.5 * bulge)[0])


def _closed(spheres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Grows the nearest sphere over each point that the samples missed."""
    gaps = cdist(points, spheres[:, :3]) - spheres[:, 3]
    nearest = gaps.argmin(axis=1)
    np.maximum.at(spheres[:, 3], nearest, spheres[nearest, 3] + gaps.min(axis=1))
    return spheres


def _inner_points(surface: np.ndarray, corners: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points on the shape's long axis, and between that axis and its surface."""
    middle = corners.mean(axis=0)
    axis = np.linalg.eigh(np.cov(corners.T))[1][:, -1]
    along = (corners - middle) @ axis
    ends = [corners[along >= 0.8 * along.max()].mean(axis=0), corners[along <= 0.8 * along.min()].mean(axis=0)]
    spine = np.linspace(*ends, 41)
    outer = np.vstack([surface[: CENTRES // 2], surface[-CENTRES // 2 :]])
    inner = spine[2:-2][(cdist(outer, spine[2:-2]).argmin(axis=1) + rng.integers(-3, 4, len(outer))).clip(0, 36)]
    return np.vstack([spine, outer + rng.uniform(0.1, 1.0, (len(outer), 1)) * (inner - outer)])
