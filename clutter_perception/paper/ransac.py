"""The post-processing of section V-C: surface points lie on one level plane."""

import numpy as np

from clutter_perception.geometry import unit

TOLERANCE = 0.04
LEAST_SUPPORT = 0.4
STEEPEST = np.radians(30)
TRIALS = 700
JUDGES = 2000
"""The points on which the trials are compared."""


def on_level_plane(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The consensus set of the best near-level plane. If none has enough support, no point is ruled
    out."""
    everything = np.ones(len(points), bool)
    if len(points) < 3:
        return everything
    first, second, third = points[rng.integers(len(points), size=(3, TRIALS))]
    normals = np.cross(second - first, third - first)
    level = np.abs(normals[:, 2]) > np.cos(STEEPEST) * np.linalg.norm(normals, axis=1)
    if not level.any():
        return everything
    normals = unit(normals[level])
    offsets = np.einsum("ij,ij->i", normals, first[level])
    judges = points[rng.permutation(len(points))[:JUDGES]]
    best = np.argmax((np.abs(judges @ normals.T - offsets) < TOLERANCE).sum(axis=0))
    consensus = np.abs(points @ normals[best] - offsets[best]) < TOLERANCE
    return consensus if consensus.mean() >= LEAST_SUPPORT else everything
