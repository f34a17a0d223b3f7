from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.hand_eye import ArmView, find_camera_on_arm
from clutter_perception.calibration.poses import nudges
from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid, transform_points
from setdown.simulation.head.board_session import BOARD, board_poses
from setdown.simulation.lidar import WEBCAM
from setdown.simulation.meshes import turn

CAMERA = replace(WEBCAM, distortion=(-0.2, 0.05, 0.0, 0.0, 0.0))


def session(seed=0, poses=None):
    rng = np.random.default_rng(seed)
    camera, grip = nudges(rng.normal(0, [2, 2, 2, 0.3, 0.3, 0.3], (2, 6)))
    views = []
    for pose in poses or islice(board_poses(CAMERA, rng), 9):
        pixels = CAMERA.project(transform_points(pose, BOARD.corners)) + rng.normal(0, 0.1, (54, 2))
        views.append(ArmView(pixels, camera @ pose @ inverse(grip), np.eye(4)))
    return views, camera


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_finds_the_camera_however_it_is_mounted(seed):
    views, camera = session(seed)
    assert find_camera_on_arm(BOARD, CAMERA, views).transform_anchor_to_stand == pytest.approx(
        camera, abs=0.001
    )


def test_a_pose_in_which_the_board_slipped_is_left_out():
    views, camera = session()
    views[3] = replace(
        views[3],
        transform_holder_to_stand=views[3].transform_holder_to_stand @ rigid(None, (0.04, 0, 0)),
    )
    fit = find_camera_on_arm(BOARD, CAMERA, views)
    assert len(fit.misses) == 8
    assert fit.transform_anchor_to_stand == pytest.approx(camera, abs=0.001)


def test_turns_about_one_axis_are_refused():
    views, _ = session(
        poses=[rigid(None, (0.02 * step, 0, 0.5)) @ turn("y", 0.15 * step) for step in range(-3, 4)]
    )
    with pytest.raises(InputError, match="two axes"):
        find_camera_on_arm(BOARD, CAMERA, views)


@pytest.mark.parametrize(
    ("board", "count", "complaint"),
    [(BOARD, 4, "5 or more"), (Board(9, 7), 9, "upside down"), (Board(9, 6, 0.05), 9, "--square")],
)
def test_what_cannot_fix_the_answer_is_refused(board, count, complaint):
    with pytest.raises(InputError, match=complaint):
        find_camera_on_arm(board, CAMERA, session()[0][:count])
