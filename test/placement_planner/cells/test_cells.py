"""The compiled grids against plain references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt

from placement_planner.cells.distances import distance_to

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
