"""A camera that tilts with the scanner, and is mounted on its side."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from clutter_perception.calibration.procedure import Procedure, RigSettings
from clutter_perception.calibration.recording import Recording, Sighting
from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.head.tilt_driver import SweepSettings
from setdown.simulation.head.board_session import (
    BOARD,
    TRANSFORM_BOARD_TO_TOOL,
    board_body,
    board_poses,
)
from setdown.simulation.head.rig import HeadRig
from setdown.simulation.head.sensors import MOUNT, HeadDesign
from setdown.simulation.lidar import WEBCAM
from setdown.simulation.meshes import sheet
from setdown.simulation.scene import Body, Scene
from setdown.simulation.views import look_at

ON_LASER = look_at((0.02, 0.08, 0.05), (1.0, 0.0, 0.0), roll=1.5)
ON_ROBOT = rigid(translation=(0.1, -0.05, 1.3))
TILTING = RigSettings(camera_on="laser", tool_frame="tool")


@pytest.fixture(scope="module")
def recording():
    rng = np.random.default_rng(0)
    design = HeadDesign(
        rays=361, scan_delay=0.02, transform_camera_to_parent=ON_LASER, camera_tilts=True
    )
    with HeadRig(design, ON_ROBOT, SweepSettings(min_tilt=0.1, max_tilt=1.3, speed=1.2)) as rig:
        recording = Recording(
            BOARD, size=(640, 480), camera=WEBCAM, camera_frame="optical", transforms=rig.transforms
        )
        for pose in islice(board_poses(WEBCAM, rng), 7):
            board = ON_ROBOT @ MOUNT.transform_laser_to_mount(0.7) @ ON_LASER @ pose
            stretch = rig.run(Scene([Body(sheet(9, 9)), board_body(BOARD, board)]), 2.08)
            stamp_ns = min(
                stretch.readings[:50], key=lambda reading: abs(reading.angle - 0.7)
            ).stamp_ns
            seen = transform_points(
                inverse(rig.head.transform_camera_to_world(stamp_ns)) @ board, BOARD.corners
            )
            recording.sightings.append(
                Sighting(stamp_ns, WEBCAM.project(seen) + rng.normal(0, 0.1, (54, 2)), None)
            )
            recording.scans += stretch.scans
            for step_ns in (-300_000_000, 300_000_000):
                rig.transforms.add(
                    "base_link",
                    "tool",
                    board @ inverse(TRANSFORM_BOARD_TO_TOOL),
                    stamp_ns + step_ns,
                )
    return recording


def test_finds_the_camera_on_the_scanner_and_the_head_on_the_arm(recording):
    found = Procedure(recording, TILTING, "tilt_mount").run().calibration
    assert found.camera is None
    assert found.scan_time_offset == pytest.approx(-0.02, abs=0.0005)
    assert found.links().keys() == {("laser", "optical"), ("base_link", "tilt_mount")}
    assert found.links()["laser", "optical"] == pytest.approx(ON_LASER, abs=0.008)
    assert found.links()["base_link", "tilt_mount"] == pytest.approx(ON_ROBOT, abs=0.008)


def test_a_wrong_square_size_is_refused(recording):
    with pytest.raises(InputError, match="--square"):
        Procedure(
            replace(recording, board=replace(BOARD, square=0.039)), TILTING, "tilt_mount"
        ).run()


def test_poses_that_tilt_about_one_axis_only_are_refused(recording):
    few = replace(recording, sightings=[recording.sightings[index] for index in (2, 3, 6)])
    with pytest.raises(InputError, match="tilt the board"):
        Procedure(few, TILTING, "tilt_mount").run()


def test_intrinsics_that_do_not_fit_are_refused(recording):
    with pytest.raises(InputError, match="--new-lens"):
        Procedure(recording, TILTING, "tilt_mount").run(replace(WEBCAM, fx=200.0, fy=240.0))
