"""The published figures, held as floors. The scoring tool's own functions judge, in this process
for speed."""

import importlib.util
from collections import defaultdict

import numpy as np
import pytest

from setdown.cli.main import main

SAFE = {"best": 100, "safe": 100}
FLOORS = {
    "desks tables": {
        "surface": 97.5,
        "clutter": 96.3,
        "flat": 93.3,
        "clear": 98.5,
        "background": 99.3,
    }
    | SAFE
    | {"found": 93},
    "osd": {"surface": 99.5, "clutter": 98.7, "found": 100} | SAFE,
    "rooms": {"found": 100} | SAFE,
}


@pytest.mark.parametrize("name", FLOORS)
def test_figures(data, tmp_path, name):
    spec = importlib.util.spec_from_file_location("score", data.parent / "tools" / "score.py")
    score = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(score)
    figures = defaultdict(list)
    for scene in sorted(path for folder in name.split() for path in (data / folder).iterdir()):
        source = scene / "cloud.pcd" if (scene / "cloud.pcd").exists() else scene
        size = ["--footprint", str(score.FOOTPRINT), "--height", str(score.HEIGHT)]
        assert main(["plan", str(source), *size, "--out", str(tmp_path)]) == 0
        for job in (score.segment, score.plan):
            for figure, values in job(scene, lambda *_: tmp_path).items():
                figures[figure] += values
    found = {figure: 100 * np.mean(figures[figure]) for figure in FLOORS[name]}
    assert all(found[figure] >= floor for figure, floor in FLOORS[name].items()), found
