"""The compiled grids against plain references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt

from placement_planner.cells.distances import distance_to
from placement_planner.cells.statistics import BENEATH, CEILING, LOW, cell_statistics

SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.integers(1, 70), st.integers(1, 70), st.sampled_from([0.0, 0.05, np.inf]))
def test_distances_are_exact_up_to_ample_and_never_too_long(seed, rows, columns, ample):
    rng = np.random.default_rng(seed)
    blocked = rng.random((rows, columns)) < rng.uniform() ** 6
    blocked[rng.integers(rows), rng.integers(columns)] = True
    truth, found = (
        (distance_transform_edt(~blocked) - np.sqrt(0.5)) / 100,
        distance_to(blocked, ample),
    )
    assert np.minimum(found, ample) == pytest.approx(np.minimum(truth, ample), abs=1e-6)
    assert (found <= truth + 1e-6).all()


@given(SEEDS, st.integers(1, 3000))
def test_every_reading_on_or_over_the_map_is_tallied(seed, count):
    rng, shape = np.random.default_rng(seed), (9, 13)
    points = rng.uniform((-2, -2, BENEATH), (11, 15, 1.2), (count, 3)).astype(np.float32)
    points[rng.random(count) < 0.1] = np.nan
    labels, probability = rng.integers(3, size=count, dtype=np.uint8), rng.random(count, np.float32)
    statistics = cell_statistics(
        points, labels, probability, np.eye(3, 4, dtype=np.float32), np.float32([0, 0, 2]), shape
    )

    def reduced(operation, start, values, chosen):
        chosen = chosen & ((points >= (0, 0, -1)) & (points < (*shape, CEILING))).all(axis=1)
        grid = np.full(shape, start)
        operation.at(grid, tuple(points[chosen, :2].astype(int).T), values[chosen])
        return grid

    heights, is_surface = points[:, 2], labels == 1
    assert statistics.readings == pytest.approx(reduced(np.add, 0, is_surface, True))
    assert statistics.probability_sum == pytest.approx(
        reduced(np.add, 0.0, probability, is_surface), abs=1e-5
    )
    assert np.array_equal(statistics.top, reduced(np.maximum, -np.inf, heights, True))
    assert np.array_equal(
        statistics.overhead, reduced(np.minimum, np.inf, heights, ~is_surface & (heights >= LOW))
    )
    assert np.array_equal(statistics.clutter, reduced(np.logical_or, False, labels == 2, True))
    assert np.array_equal(
        statistics.low_obstacle, reduced(np.logical_or, False, heights < LOW, ~is_surface)
    )
