"""Laying one sample of a surface onto another, by iterating closest points."""

import numpy as np

from clutter_perception.compiled import kernel

INDEX_MASK = 1023
"""The highest index that a point of the fixed sample may have."""
SLIDE = 0.3
"""How much an offset along the surface counts, beside one across it. A flat face would slide freely
without it."""


@kernel
def register(
    points: np.ndarray, surface: np.ndarray, pose: np.ndarray, reaches: np.ndarray
) -> tuple[np.ndarray, float]:
    """The pose refined, and how well the points lay before its last step, from 0 to 1.

    Args:
        points: float32 (n, 3 or more), in metres.
        surface: float32 (m, 6 or more): points and their normals.
        pose: (3, 4), from the points' frame to the surface's.
        reaches: For each step, the metres between two points at which the pair counts half.
    """
    pose = pose.copy()
    terms = np.empty(7)
    closeness = 0.0
    for reach in reaches:
        placed = moved(points, pose)
        system = np.zeros((6, 7))
        closeness = 0.0
        for row, other in enumerate(nearest(placed, surface)):
            x, y, z = placed[row, 0], placed[row, 1], placed[row, 2]
            dx, dy, dz = surface[other, 0] - x, surface[other, 1] - y, surface[other, 2] - z
            weight = 1 / (1 + (dx * dx + dy * dy + dz * dz) / reach**2)
            closeness += weight / len(points)
            normal = surface[other, 3] * 1.0, surface[other, 4] * 1.0, surface[other, 5] * 1.0
            for a, b, c in (normal, (SLIDE, 0.0, 0.0), (0.0, SLIDE, 0.0), (0.0, 0.0, SLIDE)):
                terms[0], terms[1], terms[2] = y * c - z * b, z * a - x * c, x * b - y * a
                terms[3], terms[4], terms[5], terms[6] = a, b, c, a * dx + b * dy + c * dz
                for i in range(6):
                    for j in range(7):
                        system[i, j] += weight * terms[i] * terms[j]
        _step(pose, system)
    return pose, closeness


@kernel
def moved(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """float32 (n, 3): the points under a pose of (3, 4)."""
    placed = np.empty((len(points), 3), np.float32)
    for row in range(len(points)):
        x, y, z = points[row, 0], points[row, 1], points[row, 2]
        for i in range(3):
            placed[row, i] = pose[i, 0] * x + pose[i, 1] * y + pose[i, 2] * z + pose[i, 3]
    return placed


@kernel
def nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each point, the index of the nearest of the others. Both are float32."""
    x, y, z = others[:, 0].copy(), others[:, 1].copy(), others[:, 2].copy()
    found = np.empty(len(points), np.int32)
    for row in range(len(points)):
        a, b, c = points[row, 0], points[row, 1], points[row, 2]
        # With the index in the low bits of the distance, the search is one vectorised minimum.
        least = np.int32(2**31 - 1)
        for other in range(len(x)):
            square = np.float32((x[other] - a) ** 2 + (y[other] - b) ** 2 + (z[other] - c) ** 2)
            least = min(least, np.int32((square.view(np.int32) & ~INDEX_MASK) | other))
        found[row] = least & INDEX_MASK
    return found


@kernel
def _step(pose: np.ndarray, system: np.ndarray) -> None:
    """Solves the normal equations of a small turn and shift, and applies those. Both arrays change."""
    for i in range(6):
        system[i, i] += 1e-6
        for other in range(6):
            share = system[other, i] / system[i, i] if other != i else 0.0
            for j in range(7):
                system[other, j] -= share * system[i, j]
    for axis in range(3):
        angle = system[axis, 6] / system[axis, axis]
        cos, sin = np.cos(angle), np.sin(angle)
        u, v = (axis + 1) % 3, (axis + 2) % 3
        for j in range(4):
            first, second = pose[u, j], pose[v, j]
            pose[u, j], pose[v, j] = cos * first - sin * second, sin * first + cos * second
    for axis in range(3):
        pose[axis, 3] += system[3 + axis, 6] / system[3 + axis, 3 + axis]
