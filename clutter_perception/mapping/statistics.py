"""The one pass over every point: what was read in each cell."""

from typing import NamedTuple

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.segmentation import Label

BENEATH = -0.03
"""Metres. A lower reading is not on the surface."""
BAND = 0.08
"""Metres above or below the plane, past which bare surface is that of another board."""
LOW = 0.05
"""Metres. A reading under this height is on the cell; a higher one may only hang over it."""
NEAREST_READING = 0.65
"""Cells. Each quarter of a covered cell has a reading of the surface this near its middle. So
speckle is bridged, but nothing the size of a coin."""
STEPS = 64
"""Across a cell. A sample is a reading's x and y in these, 16 bits each; 0 is none."""
BLOCK = 1024
"""Points that are placed together, by vector instructions, before they are counted one by one."""
OUTSIDE = -1


class CellStatistics(NamedTuple):
    """Grids of cells. Those with no comment are as in `TableMap`, for the readings under `LOW`."""

    readings: np.ndarray
    """The number of the surface's readings. The two sums are over these."""
    height_sum: np.ndarray
    probability_sum: np.ndarray
    top: np.ndarray
    bottom: np.ndarray
    clutter: np.ndarray
    low_obstacle: np.ndarray
    """Something low that is not surface was read here."""
    seen_through: np.ndarray
    """A ray crossed the surface's plane here, and met no table."""
    covered: np.ndarray
    """See `NEAREST_READING`."""


def cell_statistics(
    points: np.ndarray,
    labels: np.ndarray,
    probability: np.ndarray,
    transform_cloud_to_cells: np.ndarray,
    eye: np.ndarray,
    shape: tuple[int, int],
) -> CellStatistics:
    """Counts and bounds the readings in each cell of a grid of `shape`.

    The transform gives x and y in cells and z in metres. `eye` is the sensor in those units.
    """
    numbers, marks, samples = _count(
        points.reshape(-1), labels, probability, transform_cloud_to_cells, eye, shape
    )
    return CellStatistics._make([*numbers, *marks, _covered(numbers[0], samples)])


@kernel
def _count(
    xyz: np.ndarray,
    labels: np.ndarray,
    probability: np.ndarray,
    transform: np.ndarray,
    eye: np.ndarray,
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers and the marks of a `CellStatistics`, and a sample of the surface in each quarter
    cell."""
    rows, columns = shape
    numbers = np.empty((5, rows * columns), np.float32)
    marks = np.zeros((3, rows * columns), np.bool_)
    readings = numbers[0]
    height_sum = numbers[1]
    probability_sum = numbers[2]
    top = numbers[3]
    bottom = numbers[4]
    for index in range(rows * columns):
        readings[index] = height_sum[index] = probability_sum[index] = 0
        top[index] = -np.inf
        bottom[index] = np.inf
    clutter = marks[0]
    low_obstacle = marks[1]
    seen_through = marks[2]
    samples = np.zeros(4 * rows * columns, np.int32)
    places = np.empty((3, BLOCK), np.int32)
    heights = np.empty(BLOCK, np.float32)
    for start in range(0, len(labels), BLOCK):
        kinds = labels[start : start + BLOCK]
        chances = probability[start : start + BLOCK]
        _place(xyz[3 * start :], kinds, transform, eye, shape, places, heights)
        for point in range(len(kinds)):
            if places[0, point] == OUTSIDE:
                continue
            cell = np.uint32(places[0, point])
            z = heights[point]
            if kinds[point] == Label.SURFACE and z > np.float32(-BAND):
                readings[cell] += np.float32(1)
                height_sum[cell] += z
                probability_sum[cell] += chances[point]
                samples[np.uint32(places[1, point])] = places[2, point]
            elif z < np.float32(BENEATH):
                seen_through[cell] = True
                continue
            else:
                if kinds[point] == Label.CLUTTER:
                    clutter[cell] = True
                low_obstacle[cell] = True
            top[cell] = max(top[cell], z)
            bottom[cell] = min(bottom[cell], z)
    return (
        numbers.reshape(5, rows, columns),
        marks.reshape(3, rows, columns),
        samples.reshape(2 * rows, 2 * columns),
    )


@kernel
def _place(
    xyz: np.ndarray,
    labels: np.ndarray,
    transform: np.ndarray,
    eye: np.ndarray,
    shape: tuple[int, int],
    places: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Each point's flat cell, flat quarter cell and sample, and its height. One beneath the surface
    is placed where its ray crossed the surface's plane."""
    (xx, xy, xz, x0) = transform[0]
    (yx, yy, yz, y0) = transform[1]
    (zx, zy, zz, z0) = transform[2]
    ex, ey, ez = eye
    zero = np.float32(0)
    steps = np.float32(STEPS)
    rows = np.float32(shape[0])
    columns = np.float32(shape[1])
    cells = places[0]
    quarters = places[1]
    samples = places[2]
    for point in range(len(labels)):
        a, b, c = xyz[3 * point], xyz[3 * point + 1], xyz[3 * point + 2]
        x = xx * a + xy * b + xz * c + x0
        y = yx * a + yy * b + yz * c + y0
        z = zx * a + zy * b + zz * c + z0
        is_surface = (labels[point] == Label.SURFACE) & (abs(z) < np.float32(BAND))
        back = z / (z - ez) if (not is_surface) & (z < np.float32(BENEATH)) else zero
        x = x + (ex - x) * back
        y = y + (ey - y) * back
        is_low = is_surface | (z < np.float32(LOW))
        is_inside = (x >= zero) & (x < rows) & (y >= zero) & (y < columns) & is_low
        x, y = (x, y) if is_inside else (zero, np.float32(OUTSIDE))
        cells[point] = np.int32(np.floor(x) * columns + np.floor(y))
        quarters[point] = np.int32(np.floor(x + x) * (columns + columns) + np.floor(y + y))
        samples[point] = np.int32(x * steps) << 16 | np.int32(y * steps)
        heights[point] = z


@kernel
def _covered(readings: np.ndarray, samples: np.ndarray) -> np.ndarray:
    covered = np.zeros(readings.shape, np.bool_)
    for row in range(1, readings.shape[0] - 1):
        above = readings[row - 1]
        here = readings[row]
        is_covered = covered[row]
        # Only these four cells can serve the first quarter, and most of a map has no reading.
        for left in range(len(here) - 2):
            is_covered[left + 1] = above[left] + above[left + 1] + here[left] + here[left + 1] > 0
        for column in range(len(here)):
            if is_covered[column]:
                is_covered[column] = (
                    _has_reading(samples, 2 * row, 2 * column)
                    and _has_reading(samples, 2 * row + 1, 2 * column + 1)
                    and _has_reading(samples, 2 * row + 1, 2 * column)
                    and _has_reading(samples, 2 * row, 2 * column + 1)
                )
    return covered


@kernel
def _has_reading(samples: np.ndarray, row: int, column: int) -> bool:
    if samples[row, column]:
        return True
    middle_x = (2 * row + 1) * (STEPS // 4)
    middle_y = (2 * column + 1) * (STEPS // 4)
    for i in range(row - 1, row + 2):
        for j in range(column - 1, column + 2):
            x = samples[i, j] >> 16 & 0xFFFF
            y = samples[i, j] & 0xFFFF
            if (x - middle_x) ** 2 + (y - middle_y) ** 2 < (NEAREST_READING * STEPS) ** 2:
                return True
    return False
