from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from clutter_perception.calibration.intrinsics import find_lens
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid, transform_points
from setdown.simulation.color_camera import Optics, photograph
from setdown.simulation.head.board_session import BOARD, board_body, board_poses
from setdown.simulation.lidar import WEBCAM
from setdown.simulation.meshes import turn
from setdown.simulation.scene import Scene

CAMERA = replace(WEBCAM, cx=328.0, distortion=(-0.2, 0.05, 0.0, 0.0, 0.0))


def corners(poses, noise=0.1):
    rng = np.random.default_rng(0)
    return [
        CAMERA.project(transform_points(pose, BOARD.corners)) + rng.normal(0, noise, (54, 2))
        for pose in poses
    ]


def test_finds_the_lens_and_leaves_out_a_blurred_view():
    poses = list(islice(board_poses(CAMERA, np.random.default_rng(0)), 12))
    lens = find_lens(BOARD, corners(poses[1:]) + corners(poses[:1], noise=3), 640, 480)
    assert lens.views == 11
    assert lens.camera.matrix == pytest.approx(CAMERA.matrix, abs=1.5)
    assert lens.camera.distortion == pytest.approx(CAMERA.distortion, abs=0.01)


@pytest.mark.parametrize("tilt", [0.0, 0.4])
def test_a_board_that_is_only_shifted_is_refused(tilt):
    poses = [
        rigid(None, (x, y, 0.6)) @ turn("x", tilt) for x in (-0.15, 0, 0.15) for y in (-0.1, 0.1)
    ]
    with pytest.raises(InputError, match="tilt the board"):
        find_lens(BOARD, corners(poses), 640, 480)


def test_one_pose_many_times_is_one_pose():
    with pytest.raises(InputError, match="but it is in 1"):
        find_lens(BOARD, corners([rigid(None, (0, 0, 0.5))] * 20), 640, 480)


@pytest.mark.parametrize("roll", [0.1, 1.7, 3.2, 4.6])
def test_corners_keep_their_order_when_an_overexposed_board_is_turned(roll):
    camera, pose = (
        Camera(320, 240, 250.0, 250.0, 160.0, 120.0),
        rigid(None, (0, 0, 0.55)) @ turn("z", roll),
    )
    upside_down = turn("x", np.pi)
    scene = Scene([board_body(BOARD, upside_down @ pose)])
    image = photograph(
        scene, camera, upside_down, np.random.default_rng(0), Optics(exposure=2)
    ).image
    assert BOARD.find(image) == pytest.approx(
        camera.project(transform_points(pose, BOARD.corners)), abs=0.6
    )
