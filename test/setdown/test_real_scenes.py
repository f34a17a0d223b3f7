"""The published figures, held as floors. The scoring tool's own functions judge, in this process
for speed."""

import importlib.util
from collections import defaultdict

import numpy as np
import pytest

from setdown.cli.main import main

FLOORS = {
    "desks": {
        "surface": 95.5,
        "clutter": 98,
        "flat": 97,
        "clear": 98.5,
        "background": 99,
        "best": 100,
        "safe": 99.5,
        "found": 87.5,
    },
    "osd": {"surface": 99.5, "clutter": 98.7, "best": 100, "safe": 99.5, "found": 100},
    "rooms": {"best": 100, "safe": 99.5, "found": 100},
}


@pytest.mark.parametrize("name", FLOORS)
def test_figures(data, tmp_path, name):
    spec = importlib.util.spec_from_file_location("score", data.parent / "tools" / "score.py")
    score = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(score)
    figures = defaultdict(list)
    for scene in sorted((data / name).iterdir()):
        source = scene / "cloud.pcd" if (scene / "cloud.pcd").exists() else scene
        size = ["--footprint", str(score.FOOTPRINT), "--height", str(score.HEIGHT)]
        assert main(["plan", str(source), *size, "--out", str(tmp_path)]) == 0
        for job in (score.segment, score.plan):
            for figure, values in job(scene, lambda *_: tmp_path).items():
                figures[figure] += values
    found = {figure: 100 * np.mean(figures[figure]) for figure in FLOORS[name]}
    assert all(found[figure] >= floor for figure, floor in FLOORS[name].items()), found
