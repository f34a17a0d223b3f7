"""Each of the nine checks has a false detection that it, and no other, rejects."""

import numpy as np
import pytest

from recognition.paper.keypoints import checks
from recognition.paper.keypoints.checks import LR_CHECKS, OBJ_REC_CHECKS, Evidence, verify
from recognition.paper.keypoints.features import Keypoints
from recognition.paper.keypoints.matching import Gallery, Matches, Model
from recognition.paper.keypoints.voting import vote

CENTER = np.array([50.0, 50.0])
SPOT = np.array([262.5, 212.5])
"""The middle of a Hough bin."""
RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(5) * 2 * np.pi / 5])
TRUE = np.vstack([35 * RING, -22 * RING])


def ramp(width, height):
    """It correlates with itself under any shift and stretch."""
    return np.tile(np.linspace(0, 255, width), (height, 1)).astype(np.uint8)


def pairs(offsets, moved=None, shift=(0, 0), degrees=1.0):
    """Matches from these offsets about the model's centre, to the `moved` ones about the spot in
    the scene."""
    rest = np.tile([2.0, 0.0], (len(offsets), 1))
    in_scene = SPOT + shift + (offsets if moved is None else moved)
    return np.hstack([CENTER + offsets, rest, in_scene, rest + np.array([0, np.radians(degrees)])])


def detect(rows, applied, unmatched=(), grey=None):
    rows = np.vstack(rows)
    places = np.vstack([rows[:, 4:], np.reshape(unmatched, (-1, 4))])
    keypoints = Keypoints(places, np.zeros((len(places), 8), np.float32))
    model = Model(
        "box", ramp(100, 100), np.ones((100, 100), bool), keypoints.select(slice(3)), CENTER, 100
    )
    gallery, matches = Gallery([model]), Matches(np.zeros(len(rows), int), rows[:, :4], rows[:, 4:])
    evidence = Evidence(gallery, ramp(640, 480) if grey is None else grey, keypoints, matches)
    return verify(vote(matches, gallery), evidence, applied)


def false_detections():
    """For each check: the scene, and how many true detections it holds."""
    rng = np.random.default_rng(0)
    line = np.column_stack([np.linspace(-40, 40, 6), [1.2, -1.2] * 3])
    square = 25.0 * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    wallpaper = pairs(np.zeros((60, 2)), rng.uniform(-35, 35, (60, 2)), degrees=180)
    busy = np.column_stack([SPOT + rng.uniform(-45, 45, (2000, 2)), np.ones((2000, 2))])
    return {
        checks.non_maximal_suppression: (
            {"rows": [pairs(TRUE), pairs(28 * RING, shift=(50, 0))]},
            1,
        ),
        checks.linear_correlation: ({"rows": [pairs(line)]}, 0),
        checks.fast_probability: ({"rows": [pairs(30 * RING), wallpaper]}, 0),
        checks.affine_distortion: ({"rows": [pairs(20 * RING, 20 * RING * (1.45, 0.66))]}, 0),
        checks.lowe_probability: ({"rows": [pairs(30 * RING)], "unmatched": busy}, 0),
        checks.ransac: (
            {"rows": [pairs(square, square + np.array([(0, 0), (0, 0), (0, 0), (10, 0)]))]},
            0,
        ),
        checks.transform_fusing: (
            {"rows": [pairs(30 * RING, degrees=-1), pairs(-14 * RING, degrees=31)]},
            1,
        ),
        checks.semi_local_constraints: ({"rows": [pairs(18 * RING, degrees=34)]}, 0),
        checks.pixel_correlation: ({"rows": [pairs(TRUE)], "grey": 255 - ramp(640, 480)}, 0),
    }


@pytest.mark.parametrize("check", LR_CHECKS, ids=lambda check: check.__name__)
def test_a_false_detection_is_rejected_by_this_check_alone(check):
    scene, true_count = false_detections()[check]
    assert len(detect(applied=LR_CHECKS, **scene)) == true_count
    for left_out in LR_CHECKS:
        found = detect(applied=[each for each in LR_CHECKS if each is not left_out], **scene)
        assert (len(found) > true_count) == (left_out is check), left_out.__name__


@pytest.mark.parametrize("applied", [LR_CHECKS, OBJ_REC_CHECKS])
def test_a_true_detection_passes_with_its_transform(applied):
    (found,) = detect([pairs(TRUE)], applied)
    assert found.project(CENTER) == pytest.approx(SPOT, abs=0.5)
    assert found.probability > 0.99


def test_three_votes_are_no_evidence_where_all_the_keypoints_are():
    few, elsewhere = [pairs(TRUE[[0, 2, 3]])], np.tile([600.0, 400.0, 2.0, 0.0], (3000, 1))
    assert detect(few, OBJ_REC_CHECKS, unmatched=elsewhere)
    assert not detect(few, OBJ_REC_CHECKS)


def test_the_simple_test_rejects_what_chance_would_give():
    scene, _ = false_detections()[checks.fast_probability]
    assert detect(applied=(), **scene)
    assert not detect(applied=OBJ_REC_CHECKS, **scene)
