"""The scan as the sensor saw it: a coarse image whose cells each gather the points of a narrow
cone.

Every cloud gets one, organised or not, so that one code path serves cameras and LIDARs, neighbours
are found without a tree, and a stray far point costs nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clutter_perception.compiled import in_halves, kernel
from clutter_perception.frame import Frame
from clutter_perception.view_grid import (
    FARTHEST,
    NEAREST,
    ViewGrid,
    project_directions,
    view_axes,
)

CELL_ANGLE = np.radians(0.42)
"""About four pixels of a VGA depth camera. Narrow views get finer cells, and sparse scans coarser
ones."""
FEWEST_CELLS = 12_000
MOST_CELLS = 80_000
POINTS_PER_CELL = 2.5


@dataclass(frozen=True)
class RangeImage:
    cell_of_point: np.ndarray
    """int32 (n,): each point's index into the flattened cells, or -1 for no reading."""
    counts: np.ndarray
    """float32 (rows, columns): the points in each cell."""
    points: np.ndarray
    """float32 (rows, columns, 3): their mean, in the cloud's frame. NaN for an empty cell."""
    ranges: np.ndarray
    """float32 (rows, columns): that mean's distance from the sensor."""
    angle: float
    """A cell's side, in radians."""
    origin: np.ndarray
    forward: np.ndarray
    """The mean direction of view."""
    corner: np.ndarray
    """Of the first cell, in radians from that direction."""
    noise: float
    """Metres: the deviation of a cell's range from what its neighbours imply."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.counts.shape

    @cached_property
    def readings(self) -> np.ndarray:
        """The mean points (n, 3) of the cells that have any."""
        return self.points.reshape(-1, 3).compress(self.counts.ravel() > 0, axis=0)

    @cached_property
    def sample(self) -> np.ndarray:
        """Those of every other row and column."""
        return (
            self.points[::2, ::2].reshape(-1, 3).compress(self.counts[::2, ::2].ravel() > 0, axis=0)
        )

    @cached_property
    def grid(self) -> ViewGrid:
        return ViewGrid(self.origin, self.forward, self.corner, self.angle, self.shape)

    def means(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns, k): the mean in each cell of values (..., k), given for each point."""
        channels = values.reshape(len(self.cell_of_point), -1).T
        bins = self.cell_of_point + 1
        sums = [np.bincount(bins, channel, self.counts.size + 1)[1:] for channel in channels]
        return np.dstack(sums).reshape(*self.shape, -1) / np.maximum(self.counts, 1)[..., None]


def flat_points(frame: Frame) -> np.ndarray:
    """The frame's points as the kernels take them."""
    return np.ascontiguousarray(frame.points, dtype=np.float32).reshape(-1, 3)


def to_range_image(frame: Frame) -> RangeImage:
    points = flat_points(frame)
    origin = np.asarray(frame.origin, dtype=np.float32)
    forward = mean_direction(points, origin)
    cells = np.empty(len(points), np.int32)
    (down, across) = np.empty((2, len(points)), np.float32)
    first, second = in_halves(
        project_directions, (points, down, across), origin, view_axes(forward)
    )
    low = np.minimum(first[0], second[0])
    count = first[2] + second[2]
    size = np.maximum(np.maximum(first[1], second[1]) - low, 0)
    view = float(size[0] * size[1])
    angle = max(min(CELL_ANGLE, np.sqrt(view / FEWEST_CELLS)), np.sqrt(view / MOST_CELLS), 1e-4)
    while True:
        rows, columns = (size / angle).astype(int) + 1
        sums = np.add(
            *in_halves(
                _gather, (points, down, across, cells), low, np.float32(1 / angle), rows, columns
            )
        )
        counts = np.ascontiguousarray(sums[..., 3])
        if rows * columns < 100 or _is_dense(counts > 0, int(count)):
            break
        angle *= 1.2
    means, ranges = _means(sums, origin)
    return RangeImage(
        cells, counts, means, ranges, float(angle), origin, forward, low, _range_noise(ranges)
    )


def _range_noise(ranges: np.ndarray) -> float:
    bends = np.abs(ranges[1:-1:2, 1:-1:2] * 2 - ranges[1:-1:2, :-2:2] - ranges[1:-1:2, 2::2])
    ranked = np.sort(bends[np.isfinite(bends)])
    return (
        float(ranked[int(0.35 * len(ranked))] / (0.454 * np.sqrt(6))) if len(ranked) else 0.0
    )  # as for normal noise


def _is_dense(filled: np.ndarray, point_count: int) -> bool:
    """Whether the cells are large enough to close the gaps between a scan's lines."""
    inner = (
        filled[1:-1, 1:-1]
        & filled[:-2, 1:-1]
        & filled[2:, 1:-1]
        & filled[1:-1, :-2]
        & filled[1:-1, 2:]
    )
    cells = np.count_nonzero(filled)
    return bool(point_count >= POINTS_PER_CELL * cells and np.count_nonzero(inner) >= 0.75 * cells)


@kernel
def mean_direction(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    total = np.array([0.0, 0.0, 1e-9])
    for index in range(0, len(points), 1 + 2 * (len(points) // 20_000)):
        x = points[index, 0] - origin[0]
        y = points[index, 1] - origin[1]
        z = points[index, 2] - origin[2]
        distance = np.sqrt(x * x + y * y + z * z)
        if NEAREST < distance < FARTHEST:
            total[0] += x / distance
            total[1] += y / distance
            total[2] += z / distance
    return total / np.sqrt(total[0] ** 2 + total[1] ** 2 + total[2] ** 2)


@kernel
def _gather(
    points: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    cells: np.ndarray,
    low: np.ndarray,
    scale: np.float32,
    rows: int,
    columns: int,
) -> np.ndarray:
    """Fills in each point's cell. Returns the sums of each cell's points, and their count."""
    (top, left) = low
    last_row = np.float32(rows - 1)
    last_column = np.float32(columns - 1)
    for index in range(len(points)):
        row = np.floor((down[index] - top) * scale)
        column = np.floor((across[index] - left) * scale)
        place = min(row, last_row) * np.float32(columns) + min(column, last_column)
        cells[index] = np.int32(np.float32(-1) if np.isnan(down[index]) else place)
    sums = np.zeros((rows * columns, 4), np.float32)
    xyz = points.ravel()
    for index in range(len(points)):
        if cells[index] >= 0:
            cell = np.uint32(cells[index])
            for axis in range(3):
                sums[cell, axis] += xyz[3 * index + axis]
            sums[cell, 3] += np.float32(1)
    return sums.reshape(rows, columns, 4)


@kernel
def _means(sums: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns, _ = sums.shape
    means = np.empty((rows, columns, 3), np.float32)
    ranges = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            square = np.float32(0)
            for axis in range(3):
                means[row, column, axis] = sums[row, column, axis] / sums[row, column, 3]
                square += (means[row, column, axis] - origin[axis]) ** 2
            ranges[row, column] = np.sqrt(square)
    return means, ranges
