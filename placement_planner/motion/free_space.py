"""Which voxels a scan saw to be empty: those that its rays passed through."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import basis_about, unit

BIN = np.radians(0.5)
SIDE = 2 * int(2 / BIN) + 3
"""Bins across Lambert's equal-area picture of the whole sphere of directions."""
BRIDGED = np.ones((5, 5), np.uint8)
"""Gaps of up to four bins, between scan lines or from speckle, take the nearest range around
them."""


def mark_seen(free: np.ndarray, origin: np.ndarray, points: np.ndarray, robot: np.ndarray) -> None:
    """Sets the voxels in front of the points, and in front of the robot's spheres where those left
    a hole.

    All is in voxel units, with voxel [i, j, k] at (i, j, k).
    """
    if not len(points):
        return
    rays = np.ascontiguousarray(points - origin.astype(np.float32), dtype=np.float32)
    axes = np.ascontiguousarray(basis_about(unit(unit(rays[::50] + 1e-9).sum(axis=0))).T)
    ranges = _nearest_ranges(rays, axes)
    filled = np.isfinite(ranges).astype(np.uint8)
    ranges = np.where(
        filled, ranges, _robot_ranges(robot[:, :3] - origin, robot[:, 3], axes, filled)
    )
    filled = np.isfinite(ranges).astype(np.uint8)
    bridged = cv2.morphologyEx(filled, cv2.MORPH_CLOSE, BRIDGED) > 0
    _mark(
        free,
        origin.astype(float),
        axes,
        np.where(filled, ranges, np.where(bridged, cv2.erode(ranges, BRIDGED), 0)),
    )


def _robot_ranges(
    centres: np.ndarray, radii: np.ndarray, axes: np.ndarray, filled: np.ndarray
) -> np.ndarray:
    """How far the rays went that the self-filter took out of the scan; inf elsewhere and outside
    the view."""
    ranges = np.full((SIDE, SIDE), np.inf, np.float32)
    distances = np.linalg.norm(centres, axis=1)
    for index in np.argsort(-distances):
        if distances[index] > 2 * radii[index]:
            x, y, z = axes @ centres[index]
            row, column = _bin(x, y, z, distances[index])
            size = int(radii[index] / distances[index] / BIN)
            cv2.circle(ranges, (column, row), size, (float(distances[index]),), -1)
    view = cv2.fillConvexPoly(np.zeros_like(filled), cv2.convexHull(cv2.findNonZero(filled)), (1,))
    return np.where(view, ranges, np.float32(np.inf))


@kernel
def _bin(x: float, y: float, z: float, distance: float) -> tuple[int, int]:
    scale = np.sqrt(2 / max(distance * (distance + z), 1e-3 * distance * distance + 1e-9)) / BIN
    return int(SIDE / 2 + scale * y), int(SIDE / 2 + scale * x)


@kernel
def _nearest_ranges(rays: np.ndarray, axes: np.ndarray) -> np.ndarray:
    ranges = np.full((SIDE, SIDE), np.inf, np.float32)
    for index in range(len(rays)):
        a, b, c = rays[index, 0], rays[index, 1], rays[index, 2]
        x = axes[0, 0] * a + axes[0, 1] * b + axes[0, 2] * c
        y = axes[1, 0] * a + axes[1, 1] * b + axes[1, 2] * c
        z = axes[2, 0] * a + axes[2, 1] * b + axes[2, 2] * c
        distance = np.sqrt(x * x + y * y + z * z)
        if 1 < distance < 1e5:
            row, column = _bin(x, y, z, distance)
            ranges[row, column] = min(ranges[row, column], distance)
    return ranges


@kernel
def _mark(free: np.ndarray, origin: np.ndarray, axes: np.ndarray, ranges: np.ndarray) -> None:
    for i in range(free.shape[0]):
        for j in range(free.shape[1]):
            a = i - origin[0]
            b = j - origin[1]
            x0 = axes[0, 0] * a + axes[0, 1] * b
            y0 = axes[1, 0] * a + axes[1, 1] * b
            z0 = axes[2, 0] * a + axes[2, 1] * b
            for k in range(free.shape[2]):
                if not free[i, j, k]:
                    c = k - origin[2]
                    distance = np.sqrt(a * a + b * b + c * c)
                    row, column = _bin(
                        x0 + axes[0, 2] * c, y0 + axes[1, 2] * c, z0 + axes[2, 2] * c, distance
                    )
                    free[i, j, k] = distance + 0.5 < ranges[row, column]
