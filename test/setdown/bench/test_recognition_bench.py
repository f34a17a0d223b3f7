import json
from dataclasses import replace

import numpy as np
import pytest

from recognition.detection import Detection
from setdown.bench import recognition as bench
from setdown.bench.study.published import PUBLISHED
from setdown.bench.study.scoring import figures, outcome
from setdown.bench.study.tables import MEANS
from setdown.cli.main import main
from setdown.simulation.color_camera import look_through
from setdown.simulation.meshes import turn
from setdown.simulation.scene import Scene
from setdown.simulation.study import scenes
from setdown.simulation.study.objects import load_objects
from setdown.simulation.study.scenes import EYE, FIRST_OBJECT, FLOOR_SPOT, TABLE_SPOT, board_before


def test_the_papers_recall_leaves_wrong_names_out():
    instances = FIRST_OBJECT + np.array([0, 1, 2, 3, -1])
    said = [(0, "a"), (0, "a"), (1, "a"), (2, None), (3, "d"), (4, "b")]
    detections = [Detection(name, 0.9, np.array([point]), None, None) for point, name in said]
    found = figures([outcome(detections, instances, ["a", "b", "c", "d"]) | {"ms": 1}])
    assert (found["recall"], found["paper_recall"], found["precision"]) == (2 / 4, 2 / 3, 2 / 5)


def test_the_copied_tables_add_up_to_the_papers_means():
    for group, setups in MEANS.items():
        for method, (recall, precision, ms) in PUBLISHED[group].items():
            means = np.mean([PUBLISHED[setup][method] for setup in setups], axis=0)
            assert means[0] == pytest.approx(recall, abs=0.011)
            # On the floor, the paper's own means for these two seem to have changed places.
            swapped = group == "floor" and method in ("our-cvfh", "histogram")
            assert means[1] == pytest.approx(precision, abs=0.015) or swapped
            assert means[2] == pytest.approx(ms, abs=1.5)


@pytest.mark.parametrize(("spot", "distance"), [(TABLE_SPOT, 1.04), (FLOOR_SPOT, 1.77)])
def test_the_board_hides_half_at_the_papers_distance(spot, distance):
    assert np.linalg.norm(spot - EYE) == pytest.approx(distance)
    for seed, body in enumerate(load_objects(None).textured[:3]):
        pose = turn("z", seed)
        pose[:3, 3] = spot
        body = replace(body, pose=pose)
        board = board_before(body, EYE, spot[2], np.random.default_rng(seed))
        whole, half = (
            (
                look_through(
                    Scene(bodies), scenes.DEPTH_CAMERA, scenes.TRANSFORM_CAMERA_TO_WORLD
                ).instances
                == 1
            ).sum()
            for bodies in ([body], [body, board])
        )
        assert half / whole == pytest.approx(0.5, abs=0.07)


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    objects = load_objects(None)
    few = replace(objects, textured=objects.textured[:1], uniform=objects.uniform[:1])
    shown, seen = [], scenes.trial(few, "S1", 0, 0)

    def trial(_, setup, *__):
        shown.append(setup)
        if len(shown) == 6:
            raise KeyboardInterrupt
        return seen

    monkeypatch.setattr(bench, "load_objects", lambda _: few)
    monkeypatch.setattr("setdown.simulation.study.library.VIEWS", 2)
    monkeypatch.setattr(bench, "trial", trial)
    words = [
        "bench",
        "recognition",
        "--trials",
        "1",
        "--method",
        "histogram",
        "--out",
        str(tmp_path),
    ]
    assert main(words) == 130
    with next(tmp_path.glob("work-*/seed-0.jsonl")).open("a") as log:
        log.write('\n{"setup": "S6", "tri')
    assert main(words) == 0
    assert shown == [*list(scenes.SETUPS)[:6], *list(scenes.SETUPS)[5:]]
    assert json.loads((tmp_path / "result.json").read_text())["headline"]["table_recall"] == 1
    assert (
        "(0.45/0.56)" in (tmp_path / "tables.md").read_text() and (tmp_path / "plot.png").exists()
    )
