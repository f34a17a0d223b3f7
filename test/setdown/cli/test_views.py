"""Several views through `plan` and `bench map`, and a bag whose TF moves the camera."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support.tables import HEIGHT, block, floor, look, top

from clutter_perception.errors import InputError
from clutter_perception.files.pose import read_view_pose
from clutter_perception.messages.basics import SECOND, tf_fields
from clutter_perception.messages.clouds import cloud_fields
from setdown.bags.message_types import CLOUD, TF
from setdown.bags.writer import BagWriter
from setdown.bench.commands import write_scan
from setdown.cli.main import main

BEHIND = (0.86, 0.0, HEIGHT)
NEAR_THERE = ["--prefer", *map(str, BEHIND), "--within", "0.03", "--robot", "1.4", "0", "1"]


@pytest.fixture(scope="module")
def views():
    """The box hides a place from the first that the second shows."""
    scene = floor(), top(), block((0.64, 0.74), (-0.12, 0.12), 0.2)
    return [look(*scene, eye=eye) for eye in ((1.4, 0.1, 1.35), (0.0, 0.0, 1.35))]


def write_views(views, folder):
    for index, seen in enumerate(views):
        scan = write_scan(folder / str(index), seen.frame)
        np.savetxt(scan / "pose.txt", seen.transform_cloud_to_world)


def test_the_map_bench_runs_both_peers(views, tmp_path):
    write_views(views, tmp_path)
    options = ["--rounds", "1", "--frames", "10", "--out", str(tmp_path)]
    assert main(["bench", "map", str(tmp_path), *options]) == 0
    found = json.loads((tmp_path / "result.json").read_text())["headline"]
    for peer in ("open3d", "octomap"):
        assert found[f"{peer}_ratio"] == pytest.approx(found[f"{peer}_ms"] / found["setdown_ms"])


def test_plan_finds_a_spot_that_only_an_earlier_view_showed(views, tmp_path):
    write_views(views, tmp_path)

    def spots(*names):
        words = [str(tmp_path / name) for name in names]
        assert (
            main(["plan", *words, "--footprint", "0.06", "--out", str(tmp_path), *NEAR_THERE]) == 0
        )
        return json.loads((tmp_path / "result.json").read_text())["candidates"]

    assert not spots("1", "1")
    assert spots("0", "1")[0]["position"] == pytest.approx(BEHIND, abs=0.03)
    assert np.load(tmp_path / "labels.npy").shape == (2, *views[0].frame.shape)


def test_replay_keeps_what_the_camera_saw_before_it_moved(views, tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        for index, seen in enumerate(views):
            stamp_ns = (10 + 3 * index) * SECOND
            for moment_ns in (stamp_ns - SECOND // 2, stamp_ns + SECOND // 2):
                links = {("odom", "camera"): seen.transform_cloud_to_world}
                bag.write("/tf", TF, tf_fields(moment_ns, links), moment_ns)
            frame = replace(seen.frame, stamp_ns=stamp_ns, frame_id="camera")
            bag.write("/points", CLOUD, cloud_fields(frame), stamp_ns + SECOND // 2)
    words = [
        "replay",
        str(tmp_path / "bag"),
        "--frame",
        "odom",
        "--out",
        str(tmp_path),
        *NEAR_THERE,
    ]
    for more, has_spot in (([], True), (["--map-memory", "2"], False)):
        assert main([*words, *more]) == 0
        first, last = map(json.loads, (tmp_path / "frames.jsonl").read_text().splitlines())
        assert first["candidates"] and bool(last["candidates"]) == has_spot


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0 -1 0 1\r\n1 0 0 2\r\n0 0 1 3\r\n0 0 0 1\r\n",
        "# pose\n0,-1,0,1\n1,0,0,2\n0,0,1,3\n",
        "[[0, -1, 0, 1],\n [1, 0, 0, 2],\n [0, 0, 1, 3],\n [0, 0, 0, 1]]",
    ],
)
def test_a_pose_reads_as_people_write_it(text, tmp_path):
    (tmp_path / "pose.txt").write_bytes(text.encode())
    assert read_view_pose(tmp_path)[:3].ravel() == pytest.approx(
        [0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3]
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "four rows"),
        ("1 0 0 0\n0 1 0 0\n0 0 1 0\n1 2 3 1", "by columns"),
        ("1 0 0 0\n0 1 0 0\n0 0 -1 0\n0 0 0 1", "mirrors"),
        ("1 0 0 nan\n0 1 0 0\n0 0 1 0\n0 0 0 1", "finite"),
    ],
)
def test_a_pose_that_cannot_be_one_is_refused(text, words, tmp_path):
    (tmp_path / "pose.txt").write_text(text)
    with pytest.raises(InputError, match=words):
        read_view_pose(tmp_path)
