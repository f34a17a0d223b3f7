"""Targets by name and by category, from the command line and from Python."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support.commands import run
from support.places import TABLE_HEIGHT, look
from support.recognition import BODIES, write_view

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from recognition.library import Library
from setdown.api import find_spots

BALL = 5
"""Its instance number, after the table's and the room's."""


@pytest.fixture(scope="module")
def seen():
    return look(replace(BODIES["ball"], pose=rigid(translation=(0.7, -0.09, TABLE_HEIGHT))))


def test_a_category_is_enrolled_kept_changed_and_placed_beside(seen, tmp_path, capsys):
    library = tmp_path / "library"
    out = tmp_path / "out"
    scene = seen.observation
    view = write_view(tmp_path / "view", scene, scene.instances == BALL)
    enroll = ("enroll", "ball", view, "--objects", library, "--views-only")
    assert run(*enroll, "--category", "toys") == 0
    assert run(*enroll, "--replace") == 0
    assert Library(library).category_of("ball") == "toys"

    plan = ("plan", view, "--footprint", "0.04", "--height", "0.04", "--out", out, "--beside")
    assert run(*plan, "toys", "--side", "left", "--objects", library) == 0
    best = json.loads((out / "result.json").read_text())["candidates"][0]["position"]
    assert seen.to_world(best)[:2] == pytest.approx((0.7, 0), abs=0.035)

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


def test_python_takes_a_point_and_a_side(seen):
    scene = seen.observation
    frame = scene.frame
    picture = frame.colors, frame.points[..., 2], frame.photo.camera, 0.04, 0.04
    ball = np.nanmean(frame.points[scene.instances == BALL], axis=0)
    best = find_spots(*picture, beside=ball, side="left").candidates[0].position
    assert seen.to_world(best)[:2] == pytest.approx((0.7, 0), abs=0.035)
    for bad in ({"beside": ball, "side": "up"}, {"on": (1, 2)}, {"within": 0.1}, {"on": "tray"}):
        with pytest.raises(InputError):
            find_spots(*picture, **bad)
