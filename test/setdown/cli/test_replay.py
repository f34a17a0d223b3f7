"""`setdown replay` and `setdown doctor BAG`, through the command line."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support.bags import (
    BOX,
    CAMERA_TO_BASE,
    TABLE,
    TABLE_HEIGHT,
    cloud_records,
    rgbd_records,
    static_record,
    table_frame,
    write_bag,
)
from support.disk import files_limited_to

from clutter_perception.files.calibration import Calibration, Link, write_calibration
from clutter_perception.geometry import rigid, transform_points
from clutter_perception.messages.basics import read_pose
from clutter_perception.messages.scene import read_scene
from setdown.bags.reader import Bag
from setdown.bench.commands import write_scan
from setdown.cli.main import main


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return write_bag(
        tmp_path_factory.mktemp("replay") / "table", [*rgbd_records(2), static_record()]
    )


def replay(bag, out, *options):
    assert main(["replay", str(bag), "--out", str(out), *options]) == 0
    return [json.loads(line) for line in (out / "frames.jsonl").read_text().splitlines()]


def test_spots_are_on_the_table_beside_the_box_in_either_frame(bag, tmp_path):
    own = replay(bag, tmp_path, "--footprint", "0.06")
    results = replay(bag, tmp_path, "--footprint", "0.06", "--frame", "/base_footprint")
    assert [result["frame_id"] for result in own + results] == ["camera"] * 2 + [
        "base_footprint"
    ] * 2
    spots = np.array([spot["position"] for spot in results[1]["candidates"]])
    np.testing.assert_allclose(spots[:, 2], TABLE_HEIGHT, atol=0.005)
    assert (
        (spots[:, :2] > np.add(TABLE[0][:2], 0.03)) & (spots[:, :2] < np.add(TABLE[1][:2], -0.03))
    ).all()
    assert np.linalg.norm(spots - np.clip(spots, *BOX), axis=1).min() > 0.03
    np.testing.assert_allclose(
        results[1]["surfaces"][0]["plane"], [0, 0, 1, -TABLE_HEIGHT], atol=0.01
    )
    best = np.array(own[1]["candidates"][0]["position"])
    np.testing.assert_allclose(transform_points(CAMERA_TO_BASE, best), spots[0], atol=1e-5)

    with Bag(tmp_path / "results") as written:
        last = dict(written.messages(written.topics))
        assert {topic.count for topic in written.topics.values()} == {2}
    _, segmentation = read_scene(last["/labelled_cloud"], last["/scene"])
    assert np.count_nonzero(segmentation.labels == 2) == results[1]["points"]["clutter"] > 0
    np.testing.assert_allclose(
        read_pose(last["/placement/candidates"].poses[0])[:3, 3], best, atol=1e-5
    )
    assert last["/placement/scores"].data.max() > 0


def test_places_are_given_in_the_chosen_frame(bag, tmp_path):
    options = "--frame", "base_footprint", "--prefer", "0.8", "-0.2", "0.7", "--within", "0.03"
    position = replay(bag, tmp_path, *options)[0]["candidates"][0]["position"]
    np.testing.assert_allclose(position, (0.8, -0.2, 0.7), atol=0.03)


def test_a_calibration_takes_the_place_of_the_bags_own_link(bag, tmp_path):
    higher = Link("base_footprint", "camera", rigid(translation=(0, 0, 0.1)) @ CAMERA_TO_BASE)
    write_calibration(tmp_path, Calibration(camera_to_arm=higher))
    (result,) = replay(
        bag, tmp_path, "--calibration", str(tmp_path), "--frame", "base_footprint", "--every", "2"
    )
    assert result["candidates"][0]["position"][2] == pytest.approx(TABLE_HEIGHT + 0.1, abs=0.005)


def test_other_files_are_never_lost(bag, tmp_path, capsys):
    theirs = write_bag(tmp_path / "taken" / "results", cloud_records(1))
    before = {file: file.read_bytes() for file in theirs.iterdir()}
    assert main(["replay", str(bag), "--out", str(theirs.parent)]) == 2
    assert "a bag that Setdown did not write" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in theirs.iterdir()} == before

    out = tmp_path / "out"
    replay(bag, out)
    (out / "results" / "notes.txt").write_text("mine")
    replay(bag, out)
    before = {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
    assert main(["replay", str(out / "results"), "--out", str(out)]) == 2
    assert main(["replay", str(bag), "--out", str(out), "--frame", "mars"]) == 2
    assert "TF has no frame 'mars'; it has base_footprint, camera" in capsys.readouterr().err
    with files_limited_to(20_000):
        assert main(["replay", str(bag), "--out", str(out)]) == 2
    assert "too large" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in out.rglob("*") if file.is_file()} == before
    assert before[out / "results" / "notes.txt"] == b"mine"


def test_replay_imports_no_ros(bag, tmp_path):
    arguments = ["replay", str(bag), "--out", str(tmp_path)]
    blocked = "import sys; sys.modules.update(rclpy=None, sensor_msgs=None, std_msgs=None, geometry_msgs=None)"
    subprocess.run(
        [
            sys.executable,
            "-c",
            f"{blocked}; from setdown.cli.main import main; exit(main({arguments}))",
        ],
        check=True,
    )
    assert (tmp_path / "report.html").is_file()


@pytest.mark.parametrize("arguments", [["place", "--footprint", "0.05"], ["doctor"]])
def test_a_live_command_says_in_one_line_that_it_needs_ros(arguments):
    script = f"import sys; sys.modules.update(rclpy=None); from setdown.cli.main import main; exit(main({arguments}))"
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert ended.returncode == 2 and "needs ROS 2" in ended.stderr and ended.stderr.count("\n") == 1


def test_doctor_passes_a_good_bag_and_names_a_skipped_tf_static(bag, tmp_path, capsys):
    assert main(["doctor", str(bag)]) == 0
    assert "TF places 'camera' in 'base_footprint'" in capsys.readouterr().out
    lacking = write_bag(
        tmp_path / "bag", [*rgbd_records(1), static_record({("base_link", "head"): np.eye(4)})]
    )
    assert main(["doctor", str(lacking)]) == 1
    assert (
        "PROBLEM /depth/image: TF has no 'camera', only base_link, head" in capsys.readouterr().out
    )


def test_doctor_names_a_wrong_topic_and_an_uncalibrated_camera(tmp_path, capsys):
    depth, color, (topic, kind, _, stamp) = rgbd_records(1)
    bag = write_bag(tmp_path / "bag", [depth, color, (topic, kind, {}, stamp)])
    assert main(["doctor", str(bag), "--topic", "/points"]) == 1
    said = capsys.readouterr().out
    assert "PROBLEM /depth/camera_info: the camera is not calibrated" in said
    assert "no such topic as /points; choose with --topic: /depth/image" in said


@pytest.mark.parametrize("command", ["replay", "export"])
def test_a_cut_off_bag_is_used_with_a_warning(tmp_path, capsys, command):
    file = write_bag(tmp_path / "bag", cloud_records(2), "ros1")
    file.write_bytes(file.read_bytes()[: int(0.8 * file.stat().st_size)])
    assert main([command, str(file), "--out", str(tmp_path / "out")]) == 0
    assert "warning: bag.bag is cut off" in capsys.readouterr().err


def test_a_real_ros_1_bag_with_old_tf(data, tmp_path):
    path = data / "files/bags/watercan.bag"
    (result,) = replay(path, tmp_path)
    assert (result["frame_id"], sum(result["points"].values()), result["candidates"]) == (
        "ground",
        13966,
        [],
    )
    with Bag(path) as real:
        assert len(list(real.messages(["/tf"]))) == 3532
        assert real.transforms.root_of("ground") == "map"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("aruco_images.bag", "no point cloud, depth image or laser scan"),
        ("no_sensor_topics", "no point cloud, depth image or laser scan"),
        ("outdated_index.bag", "index"),
    ],
)
def test_real_bags_that_cannot_serve_get_one_line(data, tmp_path, capsys, name, cause):
    assert main(["replay", str(data / "files/bags" / name), "--out", str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line.replace(name, "")


def test_objects_are_named_and_keep_their_id(bag, tmp_path):
    scan = write_scan(tmp_path / "view", table_frame())
    library = ["--objects", str(tmp_path / "library")]
    assert main(["enroll", "red box", str(scan), *library]) == 0
    first, second = replay(
        bag, tmp_path / "out", *library, "--recognizer", "vfh", "--frame", "base_footprint"
    )
    box, earlier = (
        max(one["objects"], key=lambda found: found["size"][2]) for one in (second, first)
    )
    assert (box["name"], box["id"]) == ("red box", earlier["id"])
    np.testing.assert_allclose(box["position"], np.mean(BOX, axis=0), atol=0.02)
    with Bag(tmp_path / "out" / "results") as written:
        assert written.first("/objects").detections[0].results[0].hypothesis.class_id == "red box"
