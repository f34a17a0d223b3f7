"""Targets by name and by category, from the command line and from Python."""

import json

import numpy as np
import pytest
from support.commands import run
from support.recognition import POSE, see, write_view

from clutter_perception.errors import InputError
from clutter_perception.geometry import transform_points
from recognition.library import Library
from setdown.api import find_spots


def test_a_category_is_enrolled_kept_changed_and_placed_beside(tmp_path, capsys):
    library = tmp_path / "library"
    out = tmp_path / "out"
    scene, _ = see(("ball", 0.0, -0.1, 0), ("stranger", 0.05, 0.15, 0))
    view = write_view(tmp_path / "view", scene, scene.instances == 2)
    enroll = ("enroll", "ball", view, "--objects", library, "--views-only")
    assert run(*enroll, "--category", "toys") == 0
    assert run(*enroll, "--replace") == 0
    assert Library(library).category_of("ball") == "toys"

    plan = ("plan", view, "--footprint", "0.04", "--height", "0.04", "--out", out, "--beside")
    assert run(*plan, "toys", "--side", "left", "--objects", library) == 0
    best = json.loads((out / "result.json").read_text())["candidates"][0]["position"]
    assert transform_points(POSE, np.array(best))[:2] == pytest.approx((0, 0), abs=0.035)

    capsys.readouterr()
    assert run("objects", "categorize", "ball", "--category", "sport", "--objects", library) == 0
    assert capsys.readouterr().out.endswith("\tsport\n")
    for words, cause in [
        (("toys", "--objects", library), "'ball', 'sport'"),
        (("ball",), "--objects"),
        (("1", "2"), "X Y Z"),
        (("1", "nan", "2"), "finite"),
    ]:
        assert run(*plan, *words) == 2
        assert cause in capsys.readouterr().err


def test_python_takes_a_point_and_a_side():
    scene, _ = see(("ball", 0.0, -0.1, 0), ("stranger", 0.05, 0.15, 0))
    frame = scene.frame
    picture = frame.colors, frame.points[..., 2], frame.photo.camera, 0.04, 0.04
    ball = np.nanmean(frame.points[scene.instances == 2], axis=0)
    best = find_spots(*picture, beside=ball, side="left").candidates[0].position
    assert transform_points(POSE, best)[:2] == pytest.approx((0, 0), abs=0.035)
    for bad in ({"beside": ball, "side": "up"}, {"on": (1, 2)}, {"within": 0.1}, {"on": "tray"}):
        with pytest.raises(InputError):
            find_spots(*picture, **bad)
