from dataclasses import replace

import numpy as np
import pytest
from support.disk import files_limited_to

from clutter_perception.calibration.poses import nudges
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.calibration import (
    Calibration,
    Link,
    read_calibration,
    write_calibration,
)
from clutter_perception.messages.transforms import TransformTree

ON_HEAD, ON_ARM, IN_BRACKET = nudges(np.random.default_rng(0).normal(0, 0.5, 18))
WHOLE = Calibration(
    Camera(640, 480, 500.0, 501.0, 320.0, 240.0, (-0.1, 0.02, 0.0, 0.0, 0.0)),
    -0.03,
    Link("mount", "optical", ON_HEAD),
    Link("base", "optical", ON_ARM),
    Link("camera_link", "optical", IN_BRACKET),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_is_read_back_puts_the_camera_in_tf_with_one_parent_for_each_frame(tmp_path, encoding):
    write_calibration(tmp_path, WHOLE)
    for path in tmp_path.iterdir():
        path.write_text(path.read_text(), encoding, newline="\r\n")
    stored, tree = read_calibration(tmp_path), TransformTree()
    tree.add("camera_link", "optical", IN_BRACKET)
    for frames, transform in stored.links().items():
        tree.add(*frames, transform)
    assert (stored.camera, stored.scan_time_offset) == (WHOLE.camera, -0.03)
    assert tree.parents == {"optical": "camera_link", "camera_link": "mount", "mount": "base"}
    assert tree.lookup("mount", "optical") == pytest.approx(ON_HEAD, abs=1e-5)
    assert tree.lookup("base", "optical") == pytest.approx(ON_ARM, abs=1e-5)


def test_a_full_disk_leaves_both_files_as_they_were(tmp_path):
    write_calibration(tmp_path, WHOLE)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    newer = replace(
        WHOLE,
        camera=replace(WHOLE.camera, fx=600.0),
        residuals={f"gap_{n}": 0.5 for n in range(100)},
    )
    # Room for the lens, but not for the transforms.
    with files_limited_to(1000), pytest.raises(OSError, match="too large"):
        write_calibration(tmp_path, newer)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_later_run_keeps_what_it_did_not_measure():
    newer = WHOLE.updated(
        Calibration(WHOLE.camera, camera_to_arm=Link("base", "optical", np.eye(4)))
    )
    assert newer.camera_to_lidar is WHOLE.camera_to_lidar
    assert (newer.camera_to_arm.transform_child_to_parent == np.eye(4)).all()


@pytest.mark.parametrize("lens", [None, replace(WHOLE.camera, fx=600.0)])
def test_a_transform_is_not_kept_for_another_lens(lens):
    assert WHOLE.updated(replace(WHOLE, camera=lens)).camera == lens
    with pytest.raises(InputError, match="camera_to_arm was found with another lens"):
        WHOLE.updated(Calibration(lens, camera_to_lidar=WHOLE.camera_to_lidar))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format: 1", "format: 2", "format 2"),
        ("-0.03", "-30", "must be in seconds"),
        ("-0.03", ".nan", "must be in seconds"),
        ("scan_time_offset", "time_offset", "unknown entry 'time_offset'"),
        ("parent: mount", "parent:", "must each name a frame"),
        ("translation", "xyz", "camera_to_lidar has no 'translation'"),
        ("rotation_xyzw: [", "rotation_xyzw: [1, ", "four numbers"),
    ],
)
def test_a_spoilt_file_is_refused(tmp_path, old, new, complaint):
    write_calibration(tmp_path, WHOLE)
    path = tmp_path / "calibration.yaml"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=complaint):
        read_calibration(tmp_path)
