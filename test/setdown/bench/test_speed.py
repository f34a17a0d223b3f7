"""That the speed benchmarks run and count what they say. Their times are not judged here."""

import json
import subprocess
import sys

import cv2
import pytest
from support import tables
from support.tables import block, look, paper, top

from setdown.bench.commands import write_scan
from setdown.bench.peers.with_pcl import MissingPcl, Pcl
from setdown.bench.speed import accuracy
from setdown.cli.main import main
from setdown.simulation.views import KINECT
from setdown.training.datasets.scans import LabelledScan


@pytest.fixture(scope="module")
def seen():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "CAMERA", KINECT)
        # With no floor, the table is the largest plane, as the peers need.
        return look(top(), block((0.6, 0.7), (-0.25, -0.15), 0.15), paper(0.7, 0.15))


@pytest.fixture
def desk(seen, tmp_path):
    folder = write_scan(tmp_path / "scans" / "desk", seen.frame)
    cv2.imwrite(str(folder / "truth.png"), seen.truth)
    return folder


def test_without_pcl_the_others_are_still_timed_and_scored(desk, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    assert main(["bench", "speed", str(desk.parent), "--rounds", "1", "--out", str(tmp_path)]) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    assert "libpcl-dev" in capsys.readouterr().err and "pcl_ratio" not in result["headline"]
    ours, peer = (result["frames"][str(desk)][name] for name in ("Setdown", "Open3D"))
    headline = result["headline"]
    assert headline["open3d_ratio"] == pytest.approx(peer["total_ms"] / headline["stream_frame_ms"])
    assert headline["first_answer_ms"] == ours["total_ms"]
    assert headline["free_again_ms"] <= 500  # By the stamps, so on any machine.
    assert ours["surface_percent"] > 90 < peer["surface_percent"]
    assert ours["flat_percent"] > 90 and peer["flat_percent"] < 5


def test_both_of_pcls_pipelines_find_the_table_and_what_stands_on_it(seen):
    try:
        pcl = Pcl()
    except MissingPcl as error:
        if "apt install" not in str(error):
            raise
        pytest.skip(str(error))
    for use_normals in (False, True):
        labels, _ = pcl.label(seen.frame, use_normals)
        assert accuracy(labels, LabelledScan("", seen.frame, seen.truth))["surface_percent"] > 85
        assert (labels[(seen.truth == 2) & (seen.frame.points[..., 2] > 0)] == 2).mean() > 0.85


def test_a_folder_with_no_scan_is_refused(tmp_path, capsys):
    assert main(["bench", "speed", str(tmp_path)]) == 2
    assert "holds no scan" in capsys.readouterr().err


@pytest.mark.parametrize("motion", [["--fixed"], ["--moving", "camera", "--rate", "15"]])
def test_frames_cross_both_nodes_processes_and_come_back_as_candidates(desk, tmp_path, motion):
    options = [desk, *motion, "--frames", "10", "--no-recognizer", "--out", tmp_path]
    subprocess.run([sys.executable, "-m", "setdown", "bench", "stream", *options], check=True)
    headline = json.loads((tmp_path / "result.json").read_text())["headline"]
    assert {"candidates_hz", "segmenter_peak_mb", "planner_growth_mb"} <= headline.keys()
