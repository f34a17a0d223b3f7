"""The surface's level and certainty, as means over neighbouring cells."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.mapping.statistics import CellStatistics


def wide_level(statistics: CellStatistics) -> np.ndarray:
    """The mean height of the surface in 21 x 21 cells; 0 with no reading."""
    count, total = (
        cv2.boxFilter(one, -1, (21, 21), normalize=False)
        for one in (statistics.readings, statistics.height_sum)
    )
    return total * (count > 0.5) / np.maximum(count, 1)


def level_and_certainty(
    statistics: CellStatistics, bare: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A bare cell's level is the mean of 3 x 3 cells, and any other's is the wide one."""
    level = wide_level(statistics)
    return level, _near_means(
        statistics.readings, statistics.height_sum, statistics.probability_sum, bare, level
    )


def level_error(statistics: CellStatistics, bare: np.ndarray, level: np.ndarray) -> float:
    """The standard error of a bare cell's level, in metres, by how single cells differ from it."""
    cells = np.flatnonzero(bare.ravel()[::7] & (statistics.readings.ravel()[::7] > 0)) * 7
    misses = statistics.height_sum.take(cells) / statistics.readings.take(cells) - level.take(cells)
    return 0.5 * float(np.median(np.abs(misses))) if len(cells) else 0.0


@kernel
def _near_means(
    readings: np.ndarray,
    height_sum: np.ndarray,
    probability_sum: np.ndarray,
    bare: np.ndarray,
    level: np.ndarray,
) -> np.ndarray:
    """Sets the level of the bare cells, and returns the certainty: of a cell with no reading, its
    neighbours'."""
    certainty = np.zeros(readings.shape, np.float32)
    for row in range(readings.shape[0] - 2):
        for column in range(readings.shape[1] - 2):
            count = height = probability = np.float32(0)
            for down in range(3):
                for across in range(3):
                    cell = row + down, column + across
                    count += readings[cell]
                    height += height_sum[cell]
                    probability += probability_sum[cell]
            cell = (row + 1, column + 1)
            count = max(count, np.float32(1))
            own = probability_sum[cell] / readings[cell]
            wide = level[cell]
            level[cell] = height / count if bare[cell] else wide
            certainty[cell] = own if readings[cell] > 0 else probability / count
    return certainty
