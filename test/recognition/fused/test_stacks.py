import numpy as np
import pytest

from recognition.fused.stacks import split_stack

UP = np.array([0.0, 0.0, 1.0])


def wall(radius, bottom, top):
    """The near half of an upright cylinder."""
    angles, z = np.mgrid[0 : np.pi : 0.05, bottom:top:0.002].reshape(2, -1)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), z])


def test_a_can_on_a_wider_one_is_cut_where_they_meet_and_one_can_is_not_cut():
    points = np.vstack([wall(0.05, 0, 0.08), wall(0.034, 0.08, 0.18)])
    lower, upper = split_stack(points, UP)
    assert points[lower, 2].max() == pytest.approx(0.08, abs=0.012)
    assert points[upper, 2].min() > points[lower, 2].max()
    assert split_stack(wall(0.05, 0, 0.18), UP) == []
