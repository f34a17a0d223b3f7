import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from support.commands import run
from support.tables import CAMERA, HEIGHT, block, floor, in_world, look, paper, top

from setdown.training.datasets.scans import find_scans


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    seen, folder = (
        look(top(), floor(), paper(0.6, 0), block((0.8, 0.9), (0.2, 0.3), 0.1)),
        tmp_path_factory.mktemp("desk"),
    )
    cv2.imwrite(str(folder / "rgb.png"), seen.frame.colors[..., ::-1])
    cv2.imwrite(
        str(folder / "depth.png"),
        np.nan_to_num(seen.frame.points[..., 2] * 1000).round().astype(np.uint16),
    )
    info = {
        "image_width": 400,
        "image_height": 300,
        "camera_matrix": {"data": CAMERA.matrix.ravel().tolist()},
    }
    (folder / "camera.yaml").write_text(yaml.safe_dump(info))
    return seen, folder


def test_plan_writes_the_contracts_files_and_spares_others(desk, tmp_path):
    seen, folder = desk
    (tmp_path / "notes.txt").write_text("mine")
    assert run("plan", folder, "--footprint", "0.1x0.04", "--out", tmp_path) == 0
    result, labels = (
        json.loads((tmp_path / "result.json").read_text()),
        np.load(tmp_path / "labels.npy"),
    )
    assert (
        labels.dtype == np.uint8
        and labels.shape == (300, 400)
        and set(np.unique(labels)) == {0, 1, 2}
    )
    best = np.array(result["candidates"][0]["position"])
    assert in_world(seen, best)[2] == pytest.approx(HEIGHT, abs=0.01)
    assert np.dot(result["surfaces"][0]["plane"], [*best, 1]) == pytest.approx(0, abs=0.01)
    assert result["surfaces"][0]["plane"][3] == pytest.approx(0.65, abs=0.02)
    assert set(result["timings_ms"]) == {"segment", "map", "plan", "total"}
    assert cv2.imread(str(tmp_path / "picture.png")).shape == (300, 400, 3)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_no_safe_spot_is_an_answer_with_a_reason(desk, tmp_path, capsys):
    assert run("plan", desk[1], "--footprint", 0.7, "--out", tmp_path) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["candidates"] == [] and result["reason"].startswith("edge")
    assert capsys.readouterr().out.startswith("no safe spot; edge")


def test_a_cloud_in_the_robots_frame_needs_the_sensors_place(desk, tmp_path, capsys):
    points = in_world(desk[0], desk[0].frame.points).reshape(-1, 3)
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {len(points)}\nDATA binary\n"
    (tmp_path / "world.pcd").write_bytes(header.encode() + points.astype("<f4").tobytes())
    words = "plan", tmp_path / "world.pcd", "--footprint", 0.06, "--out", tmp_path
    assert run(*words) == 2
    assert "--sensor-at" in capsys.readouterr().err
    assert run(*words, "--sensor-at", 0, 0, 1.35, "--geometry-only") == 0
    found = json.loads((tmp_path / "result.json").read_text())
    assert found["surfaces"][0]["plane"] == pytest.approx([0, 0, 1, -HEIGHT], abs=0.02)
    assert found["candidates"]


def test_export_takes_scans_and_the_three_files_may_be_named(desk, tmp_path, capsys):
    seen, folder = desk
    names = {"--color": "a.png", "--depth": "b.png", "--camera": "c.yaml"}
    for name, source in zip(names.values(), ("rgb.png", "depth.png", "camera.yaml"), strict=True):
        (tmp_path / name).write_bytes((folder / source).read_bytes())
    named = [word for option, name in names.items() for word in (option, tmp_path / name)]
    assert run("segment", *named, "--out", tmp_path / "named") == 0
    assert run("export", folder, folder, "--out", tmp_path / "drafts") == 0
    assert "wrote 1 frames" in capsys.readouterr().out
    (source,) = find_scans([tmp_path / "drafts"])
    scan = source.read()
    np.testing.assert_array_equal(scan.frame.colors, seen.frame.colors)
    assert (scan.truth == np.load(tmp_path / "named/labels.npy")).mean() > 0.95


@pytest.mark.parametrize(
    "exhaust",
    [lambda *_: np.empty(2**60, np.uint8), lambda *_: cv2.resize(np.ones((2, 2)), (2**29, 2**29))],
    ids=["numpy", "opencv"],
)
def test_running_out_of_memory_is_one_line(desk, capsys, monkeypatch, exhaust):
    monkeypatch.setattr("setdown.cli.commands.segment.run", exhaust)
    assert run("segment", desk[1]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "out of memory" in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--footprint", "60"], "must be in metres"),
        (["--footprint", "6cm"], "neither a diameter"),
        ([], "--footprint"),
        (["--footprint", "0.06", "--up", "0", "0", "0"], "no direction"),
        (["--footprint", "0.06", "--robot", "0", "nan", "0"], "--robot"),
        (["--footprint", "0.06", "--edge-margin", "3"], "edge_margin"),
        (["--footprint", "0.06", "--surface", "7"], "no surface 7"),
        (["--footprint", "0.06", "--model", "nowhere.npz"], "nowhere.npz"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(desk, tmp_path, capsys, options, cause):
    assert run("plan", desk[1], "--out", tmp_path / "out", *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not (tmp_path / "out").exists()


@pytest.mark.skipif(
    "COLCON_PREFIX_PATH" in os.environ, reason="a colcon workspace has to be sourced"
)
def test_the_installed_command_runs_with_nothing_sourced(desk, tmp_path):
    command = [Path(sys.executable).with_name("setdown"), "segment", desk[1]]
    subprocess.run(command, check=True, cwd=tmp_path, env={})
    assert (np.load(tmp_path / "setdown-out" / "segment" / "labels.npy") == 1).any()


def test_every_real_cloud_runs_whether_or_not_it_shows_a_table(data, tmp_path):
    spots = {}
    for path in (data / "files" / "clouds").iterdir():
        assert run("plan", path, "--footprint", 0.06, "--out", tmp_path) == 0
        spots[path.stem] = bool(json.loads((tmp_path / "result.json").read_text())["candidates"])
    assert spots["mosd_test56"] and not any(
        spots[name] for name in ("bun0", "krylon", "colored_cloud", "office1")
    )
