import json
import subprocess
import sys

import pytest

from setdown.bags.reader import Bag
from setdown.cli.main import main


def demo(out, *words):
    done = subprocess.run(
        [sys.executable, "-m", "setdown", "demo", *words, "--out", out],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads((out / "result.json").read_text())
    assert result["placed"] and result["upright"] and result["action"]["success"], result["action"]
    assert result["peak_force"] < 15 and result["clutter_moved"] < 0.001
    return result


@pytest.mark.timeout(900)
def test_the_whole_chain_from_servo_to_arm(tmp_path):
    result = demo(tmp_path)
    assert set(result["objects"]) >= {"bottle", "box", "cup", "gadget"}
    assert result["action"]["sight"] == "STANDING"
    assert result["phases"]["release"] < result["released_at"] < result["phases"]["withdraw"]
    with Bag(tmp_path / "bag") as bag:
        assert all(
            bag.topics[topic].count
            for topic in ("/labelled_cloud", "/wrench", "/tf", "/placement/goal")
        )


@pytest.mark.timeout(900)
def test_a_real_scan(data, tmp_path):
    demo(tmp_path, "--scan", data / "desks" / "cody" / "cloud.pcd")


def test_bad_input_starts_nothing(tmp_path, capsys):
    for words in (["--scan", str(tmp_path / "none.pcd")], ["--seed", "-1"], ["--sensor", "sonar"]):
        assert main(["demo", *words, "--out", str(tmp_path / "out")]) == 2
        assert capsys.readouterr().err.count("\n") == 1
    assert not (tmp_path / "out").exists()
