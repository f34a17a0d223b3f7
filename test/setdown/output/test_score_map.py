"""The score map, and the sentence that goes with an empty one."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.bags import CAMERA_TO_BASE, TABLE_HEIGHT, table_frame

from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Segmentation, Surface
from placement_planner.cells.candidate_set import CandidateSet
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest
from setdown.output.marks import BADGE_RADIUS, WHITE, place_badges
from setdown.output.score_map import HEIGHT, KINDS, ROBOT, score_picture


@given(st.lists(st.tuples(st.floats(0, 60), st.floats(0, 60)), min_size=2, max_size=10))
def test_numbers_cover_neither_each_other_nor_a_spot(spots):
    badges = place_badges(list(np.array(spots)), (640, 480))
    assert all(np.linalg.norm(a - b) > 2 * BADGE_RADIUS for a, b in combinations(badges, 2))
    assert np.linalg.norm(np.array(badges)[:, None] - spots, axis=-1).min() > BADGE_RADIUS
    assert np.min(badges) >= BADGE_RADIUS


def test_the_scale_and_the_robot_are_true_and_the_legend_is_whole():
    frame = table_frame()
    to_cloud = inverse(CAMERA_TO_BASE)
    heights = transform_points(CAMERA_TO_BASE, frame.points)[..., 2] - TABLE_HEIGHT
    labels = np.select([heights > 0.005, heights > -0.005], [2, 1]).astype(np.uint8)
    surface = Surface(to_cloud @ rigid(translation=(0.65, 0, TABLE_HEIGHT)), 0.5)
    segmentation = Segmentation((surface,), labels, (labels == 1).astype(np.float32))
    plan = plan_placement(frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings())
    pictures = [
        score_picture(plan, transform_points(to_cloud, np.array([x, 0.3, 0]))) for x in (0.5, 0.7)
    ]
    near, far = (np.nonzero((picture == ROBOT).all(axis=-1))[0].mean() for picture in pictures)
    legend = pictures[0][HEIGHT:]
    bar = (legend[:, 400:] == WHITE).all(axis=-1).sum(axis=1).max()
    assert near - far == pytest.approx(bar, rel=0.15)  # both are 20 cm
    assert all((legend == color).all(axis=-1).sum() >= 144 for color in KINDS.values())


def test_a_reasons_counts_add_up():
    cells = CandidateSet.of(np.ones((40, 50), bool), "unseen: nothing")
    cells.require(cells.cells >= 1200, "edge: too near it")
    cells.require(cells.cells >= 0, "flatness: uneven")
    cells.require(cells.cells >= 1700, "clutter: covered")
    cells.require(cells.cells < 0, "gripper: the fingers have no room")
    assert cells.reason == (
        "gripper: the fingers have no room. Of the surface's 2,000 cells, the edge rule left out 1,200, "
        "the clutter rule 500 and the gripper rule 300"
    )
