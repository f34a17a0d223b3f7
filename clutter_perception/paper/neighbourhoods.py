"""Normals and histograms over the ball around a point."""

import numpy as np

from clutter_perception.compiled import kernel

RADIUS = 0.03
BINS = 5
CELL_BITS = 20
"""A cell's key packs its three grid coordinates, each in this many bits."""


def describe_neighbourhoods(
    points: np.ndarray, bins: np.ndarray, chosen: np.ndarray, most_neighbours: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each chosen point, the unit normal (of either sign) and the normalised histogram of each
    column of `bins`.

    Only the nearest `most_neighbours` in the ball count, the point itself among them; 0 means all
    of them.
    """
    cells = ((points - points.min(axis=0)) / RADIUS).astype(np.int64) + 1
    keys = (cells[:, 0] << 2 * CELL_BITS) + (cells[:, 1] << CELL_BITS) + cells[:, 2]
    order = np.argsort(keys)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    visits = np.argsort(places[chosen])
    scatter = np.empty((len(chosen), 3, 3))
    histograms = np.empty((len(chosen), bins.shape[1] * BINS), np.float32)
    scatter[visits], histograms[visits] = _sum_up(
        points[order],
        keys[order],
        bins[order],
        places[chosen][visits],
        most_neighbours or len(points),
    )
    return np.linalg.eigh(scatter)[1][..., 0], histograms


@kernel
def _sum_up(
    points: np.ndarray, keys: np.ndarray, bins: np.ndarray, chosen: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    scatter = np.zeros((len(chosen), 3, 3))
    histograms = np.zeros((len(chosen), bins.shape[1] * BINS), np.float32)
    members = np.empty(len(points), np.int64)
    squares = np.empty(len(points))
    mean = np.empty(3)
    spans = np.empty((9, 2), np.int64)
    spans_key = -1
    for row, center in enumerate(chosen):
        if keys[center] != spans_key:
            spans_key = keys[center]
            _find_spans(keys, spans_key, spans)
        count = _ball(points, center, spans, members, squares)
        if count > most:
            count = _keep_nearest(members, squares, count, most)
        mean[:] = 0
        for member in members[:count]:
            for k in range(3):
                mean[k] += points[member, k] / count
            for k in range(bins.shape[1]):
                histograms[row, k * BINS + bins[member, k]] += 1
        histograms[row] /= count
        for member in members[:count]:
            for i in range(3):
                for j in range(i + 1):
                    scatter[row, i, j] += (points[member, i] - mean[i]) * (
                        points[member, j] - mean[j]
                    )
    return scatter, histograms


@kernel
def _find_spans(keys: np.ndarray, key: int, spans: np.ndarray) -> None:
    """The 27 cells around one are nine runs of the sorted points."""
    for index in range(9):
        column = key + (index // 3 - 1) * (1 << 2 * CELL_BITS) + (index % 3 - 1) * (1 << CELL_BITS)
        spans[index, 0] = np.searchsorted(keys, column - 1)
        spans[index, 1] = np.searchsorted(keys, column + 2)


@kernel
def _ball(
    points: np.ndarray, center: int, spans: np.ndarray, members: np.ndarray, squares: np.ndarray
) -> int:
    x, y, z = points[center]
    count = 0
    for span in range(9):
        for other in range(spans[span, 0], spans[span, 1]):
            members[count] = other
            squares[count] = (
                (points[other, 0] - x) ** 2
                + (points[other, 1] - y) ** 2
                + (points[other, 2] - z) ** 2
            )
            count += squares[count] <= RADIUS**2
    return count


@kernel
def _keep_nearest(members: np.ndarray, squares: np.ndarray, count: int, most: int) -> int:
    """Moves the nearest to the front. Their radius is found by bisection, so points that tie on it
    all stay."""
    low = 0.0
    high = RADIUS**2
    for _ in range(40):
        middle = (low + high) / 2
        within = 0
        for index in range(count):
            within += squares[index] <= middle
        low, high = (middle, high) if within < most else (low, middle)
        if within == most:
            break
    kept = 0
    for index in range(count):
        members[kept] = members[index]
        kept += squares[index] <= high
    return kept
