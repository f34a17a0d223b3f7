"""Averaging that flows along smooth shading and glare, and stops at sharp edges.

Unlike a patch, it is not undone by a gap in an edge: only a little leaks through.
"""

from dataclasses import dataclass

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.learned.sheet import Zone

CARRY = 0.96
"""The share that passes from cell to cell where there is no edge."""


@dataclass(frozen=True)
class Flow:
    zone: Zone
    links: np.ndarray
    """(2, rows, columns): the share that passes between each cell and the one above it, and the one to its left."""

    @classmethod
    def over(cls, zone: Zone, look: np.ndarray) -> "Flow":
        """`look` is scaled so that a difference of 1 between neighbours is an edge."""
        return cls(zone, _links(look, zone.mask))

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of rows of values (k, n), about each cell, and last the log of how many cells that took in: (k + 1, n)."""
        return _means(np.ascontiguousarray(values, np.float32), self.zone.cells, self.links)


@kernel
def _links(look: np.ndarray, mask: np.ndarray) -> np.ndarray:
    rows, columns = mask.shape
    links = np.zeros((2, rows, columns), np.float32)
    for axis in range(2):
        for row in range(1 - axis, rows):
            for column in range(axis, columns):
                i, j = row - 1 + axis, column - axis
                if mask[row, column] and mask[i, j]:
                    change = np.float32(0)
                    for channel in range(look.shape[2]):
                        change += (look[row, column, channel] - look[i, j, channel]) ** 2
                    links[axis, row, column] = CARRY / (1 + change * change)
    return links


@kernel
def _means(values: np.ndarray, cells: np.ndarray, links: np.ndarray) -> np.ndarray:
    count, (rows, columns) = len(values), links.shape[1:]
    image = np.zeros((count + 1, rows * columns), np.float32)
    for channel in range(count + 1):
        for index in range(len(cells)):
            image[channel, cells[index]] = values[channel, index] if channel < count else 1
    down, across = links[0], links[1].T.copy()
    means = np.empty((count + 1, len(cells)), np.float32)
    for channel in range(count, -1, -1):
        plane = _sweep(image[channel].reshape(rows, columns), down)
        plane = _sweep(_sweep(plane.T.copy(), across).T.copy(), down)
        flat = _sweep(plane.T.copy(), across).T.copy().ravel()
        for index in range(len(cells)):
            means[channel, index] = flat[cells[index]] / (means[count, index] if channel < count else np.float32(1))
    means[count] = np.log(means[count]) / 2
    return means


@kernel
def _sweep(plane: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Each cell's value plus what reaches it from above and from below."""
    rows, columns = plane.shape
    sums, rising = plane.copy(), np.zeros(columns, np.float32)
    for row in range(1, rows):
        for column in range(columns):
            sums[row, column] += links[row, column] * sums[row - 1, column]
    for row in range(rows - 2, -1, -1):
        for column in range(columns):
            rising[column] = links[row + 1, column] * (rising[column] + plane[row + 1, column])
            sums[row, column] += rising[column]
    return sums
