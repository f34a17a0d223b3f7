import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label, Segmentation
from recognition.detection import Detection
from recognition.instance_labels import instance_labels

SCENE = np.array([list(row) for row in ("aaa.bbb.c?c.?", "a--.b.b.c?c.?", "aaa.bbb.ccc.?")])
"""A bowl with a low floor and a gap in its rim, a ring round bare table, a can whose lid gives no
depth, a far hole."""


def labels_of(segments=None):
    frame = Frame(np.where(SCENE == "?", np.nan, 1.0)[..., None] * np.ones(3))
    kinds = np.select(
        [SCENE == ".", SCENE == "?"], [Label.SURFACE, Label.BACKGROUND], Label.CLUTTER
    )
    detections = [Detection(name, 1.0, np.flatnonzero(name == SCENE), None, None) for name in "abc"]
    return instance_labels(detections, frame, Segmentation((), kinds, kinds), segments)


def test_an_object_has_its_floor_and_its_lid_but_no_bare_table():
    assert ["".join(map(str, row)) for row in labels_of()] == [
        "1110222033300",
        "1110202033300",
        "1110222033300",
    ]


def test_an_object_has_all_of_a_given_segment_and_no_more():
    segments = np.select([SCENE == "a", SCENE == "b", (SCENE == "c") | (SCENE == "?")], [9, 8, 7])
    assert np.array_equal(labels_of(segments), np.where(segments, 10 - segments, 0))
