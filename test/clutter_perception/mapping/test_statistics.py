import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clutter_perception.mapping.statistics import BAND, BENEATH, LOW, cell_statistics


@given(st.integers(0, 10_000), st.integers(1, 3000))
def test_every_reading_near_the_surface_is_tallied(seed, count):
    rng, shape = np.random.default_rng(seed), (9, 13)
    points = rng.uniform((-2, -2, BENEATH), (11, 15, 0.12), (count, 3)).astype(np.float32)
    points[rng.random(count) < 0.1] = np.nan
    labels, probability = rng.integers(3, size=count, dtype=np.uint8), rng.random(count, np.float32)
    statistics = cell_statistics(
        points, labels, probability, np.eye(3, 4, dtype=np.float32), np.float32([0, 0, 2]), shape
    )

    def reduced(operation, start, values, chosen):
        chosen = chosen & ((points[:, :2] >= 0) & (points[:, :2] < shape)).all(axis=1)
        chosen &= is_surface | (heights < LOW)
        grid = np.full(shape, start)
        operation.at(grid, tuple(points[chosen, :2].astype(int).T), values[chosen])
        return grid

    heights, is_surface = points[:, 2], (labels == 1) & (points[:, 2] < BAND)
    assert statistics.readings == pytest.approx(reduced(np.add, 0, is_surface, True))
    assert statistics.probability_sum == pytest.approx(
        reduced(np.add, 0.0, probability, is_surface), abs=1e-5
    )
    assert np.array_equal(statistics.top, reduced(np.maximum, -np.inf, heights, True))
    assert np.array_equal(statistics.clutter, reduced(np.logical_or, False, labels == 2, True))
    assert np.array_equal(
        statistics.low_obstacle, reduced(np.logical_or, False, heights < LOW, ~is_surface)
    )
