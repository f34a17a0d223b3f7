"""`setdown calibrate`, and `setdown replay` on raw scans with what it wrote."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.commands import run

from clutter_perception.files.calibration import Calibration, read_calibration, write_calibration
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.head.tilt_driver import SweepSettings
from setdown.bags.writer import BagWriter
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.head.board_session import (
    TRANSFORM_WRIST_CAMERA_TO_TOOL,
    record_gripper_session,
    record_wrist_session,
)
from setdown.simulation.head.recorder import record
from setdown.simulation.head.rig import HeadRig
from setdown.simulation.head.sensors import HeadDesign
from setdown.simulation.lidar import WEBCAM
from setdown.simulation.views import paper_view

DESIGN = HeadDesign(
    rays=401, scan_delay=0.03, camera=replace(WEBCAM, distortion=(-0.12, 0.04, 0.0, 0.0, 0.0))
)
SCENE = random_scene(
    2, Recipe(0.05, 0.75, "rectangle", (0.7, 1.0), glass=False, clear=False, tallest=0.15)
)
MOUNT_POSE = paper_view(SCENE)


def calibrate(*words):
    return run("calibrate", *words)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrate")
    with HeadRig(DESIGN, MOUNT_POSE, SweepSettings(min_tilt=0.2, max_tilt=1.3, speed=1.1)) as rig:
        record_gripper_session(folder / "bag", rig, SCENE, 7, 3.09, np.random.default_rng(0))
    assert (
        calibrate(
            folder / "bag", "--square", 0.035, "--tool-frame", "tool", "--out", folder / "out"
        )
        == 0
    )
    return folder


def test_one_bag_gives_the_lens_the_clock_and_both_transforms(folder):
    found = read_calibration(folder / "out")
    assert found.camera.matrix == pytest.approx(WEBCAM.matrix, abs=3)
    assert found.scan_time_offset == pytest.approx(-0.03, abs=0.0005)
    on_head = DESIGN.transform_camera_to_parent
    assert found.camera_to_lidar.transform_child_to_parent == pytest.approx(on_head, abs=0.01)
    assert found.links()["base_link", "tilt_mount"] == pytest.approx(MOUNT_POSE, abs=0.01)
    assert cv2.imread(str(folder / "out" / "overlay.png")).shape == (960, 1920, 3)


def test_replay_finds_a_spot_in_raw_scans_with_that_calibration(folder):
    with (
        HeadRig(DESIGN, MOUNT_POSE, SweepSettings(min_tilt=0.3, max_tilt=0.9)) as rig,
        BagWriter(folder / "scans") as bag,
    ):
        record(bag, rig, SCENE, 3.2)
    options = ["--calibration", folder / "out", "--footprint", "0.05", "--frame", "tilt_mount"]
    assert run("replay", folder / "scans", *options, "--out", folder / "replay") == 0
    (result,) = map(json.loads, (folder / "replay" / "frames.jsonl").read_text().splitlines())
    spot = transform_points(MOUNT_POSE, np.array(result["candidates"][0]["position"]))
    assert spot[2] == pytest.approx(0.75, abs=0.005)
    assert SCENE.table.contains(spot[None, :2], 0.025).all()


def test_a_camera_on_the_wrist(tmp_path, capsys):
    record_wrist_session(tmp_path / "bag", WEBCAM, 7, np.random.default_rng(0))
    options = [tmp_path / "bag", "--camera-on", "wrist", "--out", tmp_path / "out"]
    assert calibrate(*options, "--tool-frame", "tool") == 2
    assert "--square" in capsys.readouterr().err
    assert calibrate(*options, "--square", 0.035, "--tool-frame", "hand") == 2
    assert "no frame 'hand'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    assert calibrate(*options, "--square", 0.035, "--tool-frame", "tool") == 0
    link = read_calibration(tmp_path / "out").camera_to_arm
    assert link.parent == "tool"
    assert inverse(
        TRANSFORM_WRIST_CAMERA_TO_TOOL
    ) @ link.transform_child_to_parent == pytest.approx(np.eye(4), abs=0.01)


def test_real_photos_reproject_within_half_a_pixel(data, tmp_path):
    assert calibrate(data / "files" / "checkerboards", "--out", tmp_path) == 0
    found = read_calibration(tmp_path)
    assert found.residuals["lens_views"] == 13
    assert found.residuals["lens_rms_px"] < 0.5


@pytest.mark.parametrize("has_calibration", [False, True])
def test_a_users_own_camera_file_is_not_overwritten(tmp_path, capsys, has_calibration):
    if has_calibration:
        write_calibration(tmp_path, Calibration(scan_time_offset=0.01))
    (tmp_path / "camera.yaml").write_text("mine")
    assert calibrate(tmp_path, "--out", tmp_path) == 2
    assert "no part of a calibration" in capsys.readouterr().err
    assert (tmp_path / "camera.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [([], "9x6"), (["--square", 35], "metres"), (["--board", "9"], "--board")],
)
def test_bad_input_gets_one_line(tmp_path, capsys, options, complaint):
    cv2.imwrite(str(tmp_path / "blank.png"), np.zeros((48, 64), np.uint8))
    assert calibrate(tmp_path, *options, "--out", tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
