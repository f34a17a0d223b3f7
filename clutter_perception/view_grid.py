"""A grid of directions from a sensor.

The projection is Lambert's equal-area one, about the mean direction of view, which holds for any
field of view.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import basis_about

NEAREST, FARTHEST = 0.02, 30.0
"""Metres from the sensor. A point outside these is no reading."""

STEPS = 1 << 20
"""In a radian."""


@dataclass(frozen=True)
class ViewGrid:
    origin: np.ndarray
    """float32: the sensor, in the cloud's frame."""
    forward: np.ndarray
    """The mean direction of view."""
    corner: np.ndarray
    """Of the first cell, in radians down and across from that direction."""
    angle: float
    """A cell's side, in radians."""
    shape: tuple[int, int]

    @classmethod
    def around(
        cls, points: np.ndarray, origin: np.ndarray, forward: np.ndarray, angle: float
    ) -> "ViewGrid":
        """The smallest grid with cells of `angle` radians that holds the float32 points (n, 3)."""
        down, across = np.empty((2, len(points)), np.float32)
        low, high, _ = project_directions(points, down, across, origin, view_axes(forward))
        rows, columns = (np.maximum(high - low, 0) / angle).astype(int) + 1
        return cls(origin, forward, low, angle, (int(rows), int(columns)))

    @cached_property
    def axes(self) -> np.ndarray:
        """The rotation from the cloud's axes to the view's: across, down and forward."""
        return view_axes(self.forward)

    def locate(self, points: np.ndarray) -> np.ndarray:
        """The flat index of the cell in which each of some float32 points (n, 3) lies, or -1."""
        down, across = np.empty((2, len(points)), np.float32)
        project_directions(points, down, across, self.origin, self.axes)
        return _cells(down, across, self.corner, np.float32(self.angle), self.shape)

    def directions(self) -> np.ndarray:
        """float32 (rows, columns, 3): the unit vector through the middle of each cell."""
        cells = np.indices(self.shape, np.float32) + np.float32(0.5)
        down, across = cells * np.float32(self.angle) + self.corner[:, None, None]
        square = down * down + across * across
        sideways = np.sqrt(np.maximum(1 - square / 4, 0))
        return np.dstack([across * sideways, down * sideways, 1 - square / 2]) @ self.axes


def view_axes(forward: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(
        basis_about(forward, np.eye(3)[0 if abs(forward[0]) < 0.5 else 1]).T, dtype=np.float32
    )


@kernel
def project_directions(
    points: np.ndarray, rows: np.ndarray, columns: np.ndarray, origin: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.int32]:
    """Fills in each point's row and column in radians. Returns two corners of their bounding box,
    and their number."""
    (ax, ay, az) = axes[0]
    (bx, by, bz) = axes[1]
    (cx, cy, cz) = axes[2]
    ox, oy, oz = origin
    flat = points.ravel()
    for index in range(len(points)):
        x = flat[3 * index] - ox
        y = flat[3 * index + 1] - oy
        z = flat[3 * index + 2] - oz
        distance = np.sqrt(x * x + y * y + z * z)
        reach = max(distance + x * cx + y * cy + z * cz, np.float32(1e-3) * distance)
        scale = np.sqrt(np.float32(2) / (distance * reach))
        scale = (
            scale
            if (distance > np.float32(NEAREST)) & (distance < np.float32(FARTHEST))
            else np.float32(np.nan)
        )
        rows[index] = scale * (x * bx + y * by + z * bz)
        columns[index] = scale * (x * ax + y * ay + z * az)
    (top, bottom, count) = _span(rows)
    (left, right, _) = _span(columns)
    return np.array([top, left], np.float32), np.array([bottom, right], np.float32), count


@kernel
def _span(angles: np.ndarray) -> tuple[float, float, np.int32]:
    """Bounds of those that are not NaN, and their number. In whole steps, since the least of floats
    does not vectorise."""
    least = np.int32(4 * STEPS)
    most = np.int32(0)
    count = np.int32(0)
    for index in range(len(angles)):
        is_reading = not np.isnan(angles[index])
        steps = np.int32(
            (angles[index] + np.float32(2)) * np.float32(STEPS) if is_reading else np.float32(0)
        )
        least = min(least, steps if is_reading else np.int32(4 * STEPS))
        most = max(most, steps)
        count = np.int32(count + is_reading)
    return (least - 1) / STEPS - 2, (most + 1) / STEPS - 2, count


@kernel
def _cells(
    down: np.ndarray,
    across: np.ndarray,
    corner: np.ndarray,
    angle: np.float32,
    shape: tuple[int, int],
) -> np.ndarray:
    cells = np.empty(len(down), np.int32)
    for index in range(len(down)):
        row = np.floor((down[index] - corner[0]) / angle)
        column = np.floor((across[index] - corner[1]) / angle)
        is_inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
        cells[index] = np.int32(row * shape[1] + column if is_inside else -1)
    return cells
