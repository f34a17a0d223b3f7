import numpy as np
import pytest

from clutter_perception.segmentation import Surface
from recognition.proposals.limbs import join_limbs


def slab(left, right, half_width, height, y=0.0):
    x, across = np.mgrid[left:right:0.002, -half_width:half_width:0.002].reshape(2, -1)
    return np.column_stack([x, y + across, np.full(len(x), height)])


def lengths(standing, flat):
    """Along x, of each blob once the flat points have been offered to them."""
    local = np.vstack([*standing, flat])
    *blobs, loose = np.split(np.arange(len(local)), np.cumsum([len(each) for each in standing]))
    return sorted(
        round(np.ptp(local[blob, 0]), 2)
        for blob in join_limbs(blobs, loose, local, Surface(np.eye(4), 1.0))
    )


BOWL = slab(0, 0.04, 0.015, 0.012)
HANDLE = slab(0.04, 0.16, 0.006, 0.002)


def test_a_spoon_keeps_its_flat_handle_and_the_handles_raised_tip():
    assert lengths([BOWL], HANDLE) == [0.16]
    assert lengths([BOWL, slab(0.16, 0.18, 0.008, 0.01)], HANDLE) == [0.18]


@pytest.mark.parametrize(
    "flat",
    [slab(0.04, 0.16, 0.05, 0), slab(0.04, 0.5, 0.003, 0), slab(0.04, 0.05, 0.015, 0)],
    ids=["paper", "cable", "shadow"],
)
def test_other_flat_clutter_is_no_limb(flat):
    assert lengths([BOWL], flat) == [0.04]


def test_a_pen_beside_a_can_is_not_the_cans():
    assert lengths([slab(0, 0.04, 0.015, 0.1)], HANDLE) == [0.04]


def test_a_handle_that_passes_a_neighbour_does_not_join_the_two():
    assert lengths([BOWL, slab(0.07, 0.15, 0.02, 0.02, y=0.03)], HANDLE) == [0.08, 0.16]
