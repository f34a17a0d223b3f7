"""No usable colour, no spot."""

from dataclasses import replace

import numpy as np
import pytest
from support.tables import block, floor, look, paper, top, with_picture

from clutter_perception.frame import Frame
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest

SPOILS = {
    "black": lambda image: image // 30,
    "blown out": lambda image: image * 0 + 255,
    "upside down": lambda image: image[::-1, ::-1],
    "left to right": lambda image: image[:, ::-1],
    "shifted": lambda image: np.roll(image, (10, -30), (0, 1)),
}


@pytest.fixture(scope="module")
def frame():
    boxes = block((0.75, 0.85), (0.1, 0.3), 0.15), block((0.5, 0.6), (0.2, 0.26), 0.08)
    return look(top(), floor(), *boxes, paper(0.8, -0.2), target=(0.7, 0.1, 0.7)).frame


def plan(frame, **settings):
    segmentation = Segmenter(SegmenterSettings(**settings)).segment(frame)
    return plan_placement(frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings())


@pytest.mark.parametrize("cause", SPOILS)
def test_a_spoiled_picture_gives_no_spot_and_the_cause(frame, cause):
    found = plan(with_picture(frame, SPOILS[cause](frame.colors)))
    assert not found.candidates
    assert found.reason.startswith("colour:") and cause in found.reason


def test_a_cloud_with_no_colour_gets_spots_only_if_geometry_is_accepted(frame):
    assert "no colour" in plan(Frame(frame.points)).reason
    assert plan(Frame(frame.points), geometry_only=True).candidates


def test_a_coloured_cloud_needs_no_photo(frame):
    assert plan(replace(frame, photo=None)).candidates


def test_a_part_of_the_table_that_is_blown_out_is_not_free(frame):
    image = frame.colors.copy()
    image[:, 220:] = 255
    spoiled = with_picture(frame, image)
    spots = np.array([spot.position for spot in plan(spoiled).candidates])
    assert (frame.photo.camera.project(spots)[:, 0] < 220).all()
