import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.head import STEP

from clutter_perception.head.veiling import find_veiling, range_noise

TILTS = STEP * np.arange(40)


def wall(noise=0.0):
    return 1.2 + np.random.default_rng(0).normal(0, noise, (40, 40))


@pytest.mark.parametrize("flip", [np.asarray, np.transpose], ids=["upright edges", "level edges"])
@pytest.mark.parametrize("veil", [[0.95], [0.85, 1.05]])
def test_the_veils_on_both_sides_of_a_box_go_and_nothing_else(flip, veil):
    ranges, expected = wall(), np.zeros((40, 40), bool)
    ranges[:, 10 : 20 + 2 * len(veil)] = [*veil[::-1], *[0.7] * 10, *veil]
    expected[:, 10 : 10 + len(veil)] = expected[:, 20 + len(veil) : 20 + 2 * len(veil)] = True
    assert (find_veiling(flip(ranges), STEP, TILTS) == flip(expected)).all()


@pytest.mark.parametrize("flip", [np.asarray, np.transpose], ids=["standing", "level"])
@given(width=st.integers(1, 3), distance=st.floats(0.3, 0.9))
def test_a_pen_stays_though_its_own_veils_go(flip, width, distance):
    ranges = wall(0.012)
    ranges[:, 19 : 21 + width] += np.array([0.5, *[1] * width, 0.5]) * (distance - 1.2)
    veiling = flip(find_veiling(flip(ranges), STEP, TILTS))
    assert veiling[:, 20 : 20 + width].mean() <= 0.03
    assert veiling[:, [19, 20 + width]].all()


@pytest.mark.parametrize("noise", [0.0, 0.01, 0.02])
def test_a_noisy_table_at_a_grazing_angle_stays(noise):
    tilts = np.radians(np.arange(10, 60, 0.3))
    ranges = 0.5 / np.sin(tilts)[:, None] + np.random.default_rng(1).normal(
        0, noise, (len(tilts), 200)
    )
    assert range_noise(ranges) == pytest.approx(noise, rel=0.1)
    assert find_veiling(ranges, STEP, tilts).mean() < 0.005


def test_lines_at_one_tilt_do_not_vouch_for_each_other():
    ranges = np.repeat([0.7, 0.7, 0.95, 1.2, 1.2], 4)[:, None] * np.ones(10)
    assert (find_veiling(ranges, STEP, np.repeat(TILTS[:5], 4)) == (ranges == 0.95)).all()
