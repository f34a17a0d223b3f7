"""`pcl_outputs.npz` holds generated shapes with normals, and what PCL 1.13 made of them.

VFH was given its size component and the centroid. OUR-CVFH had its defaults; of its 308 values, the
five between the octants and the last 64 are left over from VFH and were dropped.
"""

from pathlib import Path

import numpy as np
import pytest

from recognition.paper.shape.our_cvfh import our_cvfh
from recognition.paper.shape.vfh import vfh

SHAPES = ["box", "can", "wedge"]


def load(shape):
    with np.load(Path(__file__).with_name("pcl_outputs.npz")) as stored:
        cloud = stored[shape].astype(float)
        return (
            (cloud[:, :3], cloud[:, 3:6], cloud[:, 6]),
            stored[f"{shape}_vfh"],
            stored[f"{shape}_our_cvfh"],
        )


@pytest.mark.parametrize("shape", SHAPES)
def test_vfh_is_pcls(shape):
    (points, normals, _), expected, _ = load(shape)
    assert np.abs(vfh(points, normals) - expected).sum() < 0.002 * expected.sum()


@pytest.mark.parametrize("shape", SHAPES)
def test_our_cvfh_is_pcls(shape):
    cloud, _, expected = load(shape)
    found = our_cvfh(*cloud)
    assert found.shape == expected.shape == (len(expected), 303)
    differences = np.abs(found[:, None] - expected).sum(axis=2) / expected.sum(axis=1)
    assert differences.min(axis=0).max() < 0.005


def test_the_order_of_the_points_changes_nothing():
    """It does in PCL 1.13, whose region growing passes over the first neighbour of an unsorted
    search."""
    cloud, _, _ = load("can")
    order = np.random.default_rng(0).permutation(len(cloud[0]))
    assert our_cvfh(*(values[order] for values in cloud)).sum(axis=0) == pytest.approx(
        our_cvfh(*cloud).sum(axis=0)
    )


def test_rolling_the_camera_changes_nothing():
    (points, normals, curvature), _, _ = load("box")
    roll = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    assert vfh(points @ roll, normals @ roll) == pytest.approx(vfh(points, normals))
    rolled = our_cvfh(points @ roll, normals @ roll, curvature)
    assert rolled.sum(axis=0) == pytest.approx(our_cvfh(points, normals, curvature).sum(axis=0))
