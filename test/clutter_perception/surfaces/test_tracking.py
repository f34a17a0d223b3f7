from dataclasses import replace

import numpy as np
from support.places import look

from clutter_perception.semantics import Semantic
from clutter_perception.surfaces.evidence import Doubt
from clutter_perception.surfaces.range_image import to_range_image
from clutter_perception.surfaces.tracking import PlaneTracker


def detect(tracker, frame, looks_like):
    range_image = to_range_image(frame)
    chances = np.zeros((*range_image.shape, len(Semantic)), np.float32)
    chances[..., looks_like] = 1
    return tracker.detect(frame, range_image, chances, lambda _: [0])


def test_the_last_frames_up_does_not_prove_that_a_plane_is_no_wall():
    frame = replace(look().frame, up=None, floor_level=None)
    tracker = PlaneTracker()
    first = detect(tracker, frame, Semantic.SURFACE)
    assert first.doubts[0] is Doubt.NONE
    slid = frame.points + np.float32(0.15 * first.surfaces[0].transform_surface_to_cloud[:3, 0])
    assert detect(tracker, replace(frame, points=slid), Semantic.UPRIGHT).doubts[0] is Doubt.WALL


def test_a_surface_that_was_refused_is_not_followed_into_the_next_frame():
    frame = look().frame
    tracker = PlaneTracker()
    assert detect(tracker, frame, Semantic.SOFT).doubts[0] is Doubt.SOFT
    assert detect(tracker, frame, Semantic.SURFACE).doubts[0] is Doubt.NONE
