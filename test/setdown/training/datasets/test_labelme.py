import base64
import json

import cv2
import numpy as np
import pytest

from clutter_perception.errors import InputError
from setdown.training.datasets.drafts import outline_labels
from setdown.training.datasets.labelme import read_labelme

SIZE = (100, 200)


def shape(label, points, kind="rectangle", **more):
    return {
        "label": label,
        "points": points,
        "group_id": None,
        "shape_type": kind,
        "flags": {},
        **more,
    }


@pytest.fixture
def read(tmp_path):
    def read(*shapes, encoding="utf-8", size=SIZE, **entries):
        content = {
            "version": "5.4.1",
            "shapes": shapes,
            "imagePath": "..\\b\u00fcro\\a.png",
            "imageData": None,
            **entries,
        }
        text = json.dumps(content, indent=2, ensure_ascii=False).replace("\n", "\r\n")
        (tmp_path / "a.json").write_bytes(text.encode(encoding))
        return read_labelme(tmp_path / "a.json", size).truth

    return read


TABLE, MUG = shape("surface", [[10, 10], [150, 90]]), shape("clutter", [[60.0, 40.0], [40.0, 20.0]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_shapes_give_the_same_labels_in_any_order_and_encoding(read, encoding):
    expected = np.zeros(SIZE, np.uint8)
    expected[10:91, 10:151], expected[20:41, 40:61] = 1, 2
    assert (read(TABLE, MUG, encoding=encoding) == expected).all()
    assert (read(MUG, {**TABLE, "label": " Surface "}, encoding=encoding) == expected).all()


def test_surface_lies_under_larger_clutter_unless_it_is_a_gap_in_it(read):
    truth = read(
        shape("flat", [[0, 0], [120, 99]]),
        shape("surface", [[100, 0], [140, 50]]),
        shape("surface", [[5, 5], [20, 20]]),
    )
    assert (truth[25, 110], truth[25, 130], truth[10, 10]) == (3, 1, 1)


PATCH = base64.b64encode(cv2.imencode(".png", np.triu(np.ones((20, 20), np.uint8)))[1]).decode()


@pytest.mark.parametrize(
    ("kind", "points", "inside", "outside"),
    [
        ("polygon", [[50, 20], [90.5, 20], [50, 60.2]], (55, 25), (85, 55)),
        (None, [[-30, -30], [300, -30], [-30, 130]], (0, 0), (199, 99)),
        ("polygon", [[50, 20], [90, 20]], (70, 20), (70, 25)),
        ("oriented_rectangle", [[50, 30], [70, 50], [50, 70], [30, 50]], (50, 50), (32, 32)),
        ("circle", [[50, 50], [62, 66]], (68, 50), (66, 66)),
        ("point", [[50, 50]], (53, 50), (58, 50)),
        ("line", [[20, 50], [80, 50]], (50, 53), (50, 58)),
        ("linestrip", [[20, 20], [80, 20], [80, 80]], (82, 60), (50, 50)),
        ("mask", [[190, 30], [209, 49]], (198, 32), (191, 45)),
    ],
)
def test_every_kind_of_shape_that_labelme_saves(read, kind, points, inside, outside):
    truth = read(shape("clear", points, kind, mask=PATCH if kind == "mask" else None))
    assert (truth[inside[::-1]], truth[outside[::-1]]) == (4, 0)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({**MUG, "label": "surfce"}, "shape 2: its label 'surfce' is none of"),
        ({**MUG, "points": [[1, float("nan")], [2, 3]]}, "shape 2: its points"),
        ({**MUG, "points": []}, "shape 2: its points"),
        ({**MUG, "shape_type": "cuboid"}, "'cuboid'"),
        ({**MUG, "shape_type": "mask", "mask": "AAAA"}, "shape 2"),
        ({"label": "clutter"}, "shape 2 has no 'points'"),
        ("clutter", "shape 2"),
    ],
)
def test_a_bad_shape_is_named(read, bad, cause):
    with pytest.raises(InputError, match=cause):
        read(TABLE, bad)


def test_labels_drawn_on_a_resized_image_are_refused(read):
    with pytest.raises(InputError, match="drawn on a 400x200 image"):
        read(TABLE, imageHeight=200, imageWidth=400)


def test_outlines_read_back_as_the_labels_they_came_from(read):
    labels = np.zeros((480, 640), np.uint8)
    for center, radius, label in [
        ((320, 240), 220, 1),
        ((420, 240), 60, 0),
        ((220, 240), 70, 2),
        ((220, 240), 30, 1),
    ]:
        cv2.circle(labels, center, radius, label, -1)
    labels[:120, 300:360] = 2
    assert (read(*outline_labels(labels), size=labels.shape) == labels).mean() > 0.99
