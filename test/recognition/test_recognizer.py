from dataclasses import replace

import numpy as np
import pytest
from support.recognition import CAMERA, POSE, make_library, names_by_body, need_weights, see

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.geometry import transform_points
from clutter_perception.segmentation import Segmentation
from recognition.paper.methods import KEYPOINT_METHODS
from recognition.recognizer import METHODS, Recognizer, RecognizerSettings

THREE = ("crème box", 0.02, 0.13, 12), ("tea 1/2", 0.0, -0.02, 12), ("ball", 0.0, -0.15, 0)


@pytest.fixture(scope="module")
def recognizer(tmp_path_factory):
    library = make_library(tmp_path_factory.mktemp("library"))

    def build(method):
        if method == "default":
            need_weights()
        return Recognizer(RecognizerSettings(str(library.folder), method))

    return build


@pytest.mark.parametrize("method", METHODS)
def test_each_method_names_what_it_can_see(recognizer, method):
    seen, segmentation = see(*THREE)
    found = names_by_body(recognizer(method).recognize(seen.frame, segmentation), seen)
    assert found[:2] == [(0, "crème box"), (1, "tea 1/2")]
    assert (
        set(found[2:]) <= {(2, "ball"), (2, None)}
        if method in KEYPOINT_METHODS
        else found[2:] == [(2, "ball")]
    )


@pytest.mark.parametrize(
    "method", ["default", "lr-sift", "vfh", "our-cvfh", "histogram", "sift-vfh"]
)
def test_three_identical_cans_are_three_detections_and_a_stranger_has_no_name(recognizer, method):
    seen, segmentation = see(
        *(("tea 1/2", -0.05, y, 10) for y in (-0.13, 0, 0.13)), ("stranger", 0.17, 0, 80)
    )
    found = recognizer(method).recognize(seen.frame, segmentation)
    assert names_by_body(found, seen) == [(0, "tea 1/2"), (1, "tea 1/2"), (2, "tea 1/2"), (3, None)]


@pytest.mark.parametrize("method", ["default", "lr-sift-segm"])
def test_colour_may_come_from_a_finer_camera_elsewhere(recognizer, method):
    seen, segmentation = see(*THREE, color_camera=Camera(640, 400, 800.0, 700.0, 319.5, 199.5))
    found = recognizer(method).recognize(seen.frame, segmentation)
    assert names_by_body(found, seen)[:2] == [(0, "crème box"), (1, "tea 1/2")]
    assert max(each.pixel_box[2] for each in found) > CAMERA.width


def test_a_bare_cloud_in_any_order_serves(recognizer):
    seen, segmentation = see(*THREE)
    order = np.random.default_rng(0).permutation(seen.instances.size)
    cloud = replace(
        seen.frame,
        points=seen.frame.points.reshape(-1, 3)[order],
        colors=seen.frame.colors.reshape(-1, 3)[order],
        photo=None,
    )
    labels = replace(segmentation, labels=segmentation.labels.ravel()[order])
    assert {each.name for each in recognizer("lr-sift").recognize(cloud, labels)} >= {
        "crème box",
        "tea 1/2",
    }
    assert {
        each.name for each in recognizer("vfh").recognize(replace(cloud, colors=None), labels)
    } >= {"ball"}
    with pytest.raises(InputError, match="no colour"):
        recognizer("histogram").recognize(replace(cloud, colors=None), labels)


@pytest.mark.parametrize("method", METHODS)
def test_given_segments_need_no_surface_and_may_be_tiny(recognizer, method):
    seen, _ = see(*THREE)
    labels = np.where(seen.instances == 3, 300, 0).astype(np.uint16)
    labels[250, 30] = 7
    found = recognizer(method).recognize(seen.frame, None, labels)
    assert [each.name for each in found] == ["tea 1/2", None]


@pytest.mark.parametrize("method", ["default", "obj-rec-surf-segm", "sift-vfh"])
def test_an_empty_table_or_no_table_has_no_objects(recognizer, method):
    seen, segmentation = see()
    assert recognizer(method).recognize(seen.frame, segmentation) == ()
    assert (
        recognizer(method).recognize(
            seen.frame, Segmentation((), 0 * segmentation.labels, segmentation.probability)
        )
        == ()
    )


def test_the_box_is_the_objects(recognizer):
    seen, segmentation = see(("crème box", 0.02, 0.05, 25))
    (found,) = recognizer("sift-vfh").recognize(seen.frame, segmentation)
    assert found.box.size == pytest.approx((0.13, 0.1, 0.05), abs=0.008)
    assert transform_points(POSE, found.box.center) == pytest.approx((0.02, 0.05, 0.725), abs=0.005)
    x_axis = (POSE @ found.box.transform_box_to_cloud)[:2, 0]
    assert np.degrees(np.arctan(x_axis[1] / x_axis[0])) == pytest.approx(25, abs=3)


def test_the_default_separates_touching_and_stacked_objects(recognizer):
    seen, segmentation = see(
        ("crème box", 0, 0, 0), ("ball", 0.02, 0, 0, 0.05), ("tea 1/2", 0, -0.095, 10)
    )
    found = recognizer("default").recognize(seen.frame, segmentation)
    assert names_by_body(found, seen) == [(0, "crème box"), (1, "ball"), (2, "tea 1/2")]
    ball = next(each for each in found if each.name == "ball")
    assert ball.box.size[2] == pytest.approx(0.08, abs=0.012)


def test_the_same_print_on_a_smaller_box_gets_no_name(recognizer):
    seen, segmentation = see(("crème box", 0.02, 0.1, 12), ("small crème box", 0.0, -0.08, 12))
    found = recognizer("default").recognize(seen.frame, segmentation)
    assert names_by_body(found, seen) == [(0, "crème box"), (1, None)]
