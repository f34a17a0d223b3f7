from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from recognition.boxes import OrientedBox
from recognition.detection import Detection
from recognition.tracker import Tracker


def at(x, name="can", chances=None):
    box = OrientedBox(rigid(translation=(x, 0, 1)), np.full(3, 0.07))
    return Detection(
        name, max((chances or {0: 0.9}).values()), np.arange(3), box, (0, 0, 1, 1), chances or {}
    )


def frame(wall=1.05, seconds=0):
    """A wall at this depth."""
    slopes = np.linspace(-0.5, 0.5, 101)
    return Frame(
        wall * np.stack(np.meshgrid(slopes, slopes, [1.0]), axis=-1).reshape(-1, 3),
        stamp_ns=seconds * 10**9,
    )


def ids(tracker, detections, **scene):
    return [each.id for each in tracker.update(detections, frame(**scene))]


def test_identical_objects_keep_their_own_ids_in_any_order():
    tracker = Tracker()
    assert ids(tracker, [at(0), at(0.08), at(0.16)]) == [1, 2, 3]
    assert ids(tracker, [at(0.165), at(0.005), at(0.085)]) == [3, 1, 2]
    assert ids(tracker, [at(0.085), at(0.165), at(0.26)]) == [2, 3, 1]


def test_an_object_that_left_is_forgotten_but_a_hidden_one_is_not():
    tracker = Tracker()
    ids(tracker, [at(0)])
    assert ids(tracker, [], wall=0.5) == []
    assert ids(tracker, [at(0)]) == [1]
    ids(tracker, [])
    assert ids(tracker, [at(0)]) == [2]
    assert ids(tracker, [at(0)], seconds=60) == [3]
    assert ids(tracker, [at(0)], seconds=1) == [4], "the clock went back: a bag started again"


def test_one_bad_frame_does_not_change_the_name():
    tracker = Tracker()
    for name in ("can", "can", "can", "mug", "can", "can", "can", None):
        (last,) = tracker.update([at(0, name)], frame())
        assert (last.id, last.name) == (1, "can")


def test_what_takes_an_objects_place_does_not_take_its_name():
    tracker = Tracker()
    for _ in range(5):
        tracker.update([at(0, "can", {"can": 0.99})], frame())
    (mug,) = tracker.update([at(0, "mug", {"mug": 0.95})], frame())
    (stranger,) = tracker.update([at(0, None, {"mug": 0.01})], frame())
    assert (mug.id, mug.name, stranger.name) == (2, "mug", None)


def test_new_viewpoints_add_evidence_but_staring_does_not():
    tracker, doubtful = Tracker(), at(0, None, {"can": 0.65, "mug": 0.1})
    for _ in range(5):
        (stared,) = tracker.update([doubtful], frame())
    assert (stared.name, stared.score) == (None, pytest.approx(0.65))
    for x in (0.5, -0.5):
        transform_cloud_to_fixed = rigid(translation=(x, 0, 0))
        center = transform_points(inverse(transform_cloud_to_fixed), doubtful.box.center)
        moved = replace(doubtful, box=at(center[0]).box)
        (walked,) = tracker.update([moved], frame(), transform_cloud_to_fixed)
    assert (walked.id, walked.name) == (1, "can")
