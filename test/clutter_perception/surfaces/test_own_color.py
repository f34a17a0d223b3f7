"""A thing's patch goes on through soft shade, and ends at a sheet's edge."""

import numpy as np
import pytest

from clutter_perception.surfaces.own_color import own_colored

CELL = 0.006
ROWS, COLUMNS = np.indices((40, 80))
FLOOR = np.pad(np.ones((32, 72), bool), 4)
YELLOW = np.array([220.0, 180.0, 40.0])


def patch_of(gains, seed):
    """Of a yellow floor whose brightness varies so, for a point near its left end."""
    noise = np.random.default_rng(seed).normal(0, 1.5, (*gains.shape, 3))
    distances = CELL * np.hypot(ROWS - 20, COLUMNS - 12)
    return own_colored(FLOOR, gains[..., None] * YELLOW + noise, distances, 0.0 * gains, CELL)


@pytest.mark.parametrize("seed", range(3))
def test_soft_shade_is_part_of_the_thing(seed):
    assert patch_of(np.interp(COLUMNS, (30, 40), (1.0, 0.4)), seed)[FLOOR].all()


@pytest.mark.parametrize("seed", range(3))
def test_a_sheet_as_dark_as_the_shade_is_not(seed):
    patch = patch_of(np.where(COLUMNS < 35, 1.0, 0.4), seed)
    assert np.array_equal(patch, FLOOR & (COLUMNS < 35))


def test_a_sheet_in_the_shade_is_not():
    is_sheet = (np.abs(ROWS - 20) < 8) & (np.abs(COLUMNS - 60) < 8)
    patch = patch_of(np.interp(COLUMNS, (30, 40), (1.0, 0.4)) * np.where(is_sheet, 0.6, 1.0), 0)
    assert not patch[is_sheet].any() and patch[4:-4, 45].all()
