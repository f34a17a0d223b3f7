"""How far each cell is from the nearest blocked one."""

import numpy as np

from clutter_perception.compiled import kernel
from placement_planner.plan import CELL

HALF_DIAGONAL = 0.5**0.5
"""Cells."""


def distance_to(blocked: np.ndarray, ample: float = np.inf) -> np.ndarray:
    """Metres from each cell's middle to the nearest part of a blocked cell, never more than the
    truth.

    Past `ample` metres it stops growing. That makes it several times quicker than OpenCV's exact
    transform.
    """
    return _distances(np.ascontiguousarray(blocked), int(min(ample / CELL + 2, sum(blocked.shape))))


@kernel
def _distances(blocked: np.ndarray, far: int) -> np.ndarray:
    """Along each column first. Then each row looks sideways, until nothing farther out could be
    nearer."""
    rows, columns = blocked.shape
    steps = _steps_along_columns(blocked, far)
    distances = np.empty((rows, columns), np.float32)
    squares = np.full(columns + 2 * far, far * far, np.int32)
    least = np.empty(columns, np.int32)
    middle = squares[far:]
    for row in range(rows):
        for column in range(columns):
            middle[column] = least[column] = steps[row, column] * steps[row, column]
        for aside in range(1, far):
            left = squares[far - aside :]
            right = squares[far + aside :]
            extra = aside * aside
            largest = np.int32(0)
            for column in range(columns):
                least[column] = square = min(
                    least[column], np.int32(min(left[column], right[column]) + extra)
                )
                largest = max(largest, square)
            if largest <= (aside + 1) ** 2:
                break
        for column in range(columns):
            distances[row, column] = (
                np.sqrt(np.float32(least[column])) - np.float32(HALF_DIAGONAL)
            ) * np.float32(CELL)
    return distances


@kernel
def _steps_along_columns(blocked: np.ndarray, far: int) -> np.ndarray:
    rows, columns = blocked.shape
    steps = np.full((rows + 1, columns), far, np.int32)
    most = np.int32(far)
    for row in range(rows):
        before = steps[row - 1]
        here = steps[row]
        is_blocked = blocked[row]
        for column in range(columns):
            step = min(np.int32(before[column] + 1), most)
            here[column] = np.int32(0) if is_blocked[column] else step
    for row in range(rows - 1, -1, -1):
        before = steps[row + 1]
        here = steps[row]
        for column in range(columns):
            here[column] = min(here[column], np.int32(before[column] + 1))
    return steps
