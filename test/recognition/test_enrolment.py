from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.recognition import see

from clutter_perception.errors import InputError
from clutter_perception.segmentation import Surface
from recognition.enrolment import cut_out_object
from recognition.view import disc
from setdown.simulation.meshes import turn

THREE = ("crème box", 0.02, 0.13, 12), ("tea 1/2", 0.0, -0.02, 12), ("ball", 0.0, -0.15, 0)


def test_the_object_in_the_middle_is_the_one_cut_out():
    seen, segmentation = see(*THREE)
    view, size = cut_out_object(seen.frame, segmentation)
    assert size == pytest.approx((0.09, 0.09, 0.11), abs=0.008)
    assert view.mask.sum() == pytest.approx((seen.instances == 3).sum(), rel=0.1)


def test_what_a_loose_mask_takes_of_a_far_background_is_left_out():
    seen, _ = see(*THREE)
    ball = seen.instances == 4
    frame = replace(
        seen.frame, points=seen.frame.points * np.where(ball, 1, 3)[..., None].astype(np.float32)
    )
    _, size = cut_out_object(frame, None, cv2.dilate(ball.astype(np.uint8), disc(3)))
    assert max(size) == pytest.approx(0.08, abs=0.01)


@pytest.mark.parametrize("slack", [0, 2, 4])
def test_a_loose_mask_does_not_add_the_table_behind_to_the_objects_size(slack):
    seen, _ = see(("tea 1/2", 0, 0, 0), seed=1)
    _, size = cut_out_object(
        seen.frame, None, cv2.dilate((seen.instances == 2).astype(np.uint8), disc(slack))
    )
    assert size == pytest.approx((0.09, 0.09, 0.11), abs=0.008 + 0.003 * slack)


def test_a_face_of_the_masked_object_is_not_taken_for_its_table():
    seen, segmentation = see(*THREE)
    box = seen.instances == 2
    tilted = Surface(segmentation.surfaces[0].transform_surface_to_cloud @ turn("x", 1.0), 0.01)
    on_its_face = replace(segmentation, surfaces=(tilted,), labels=box.astype(np.uint8))
    assert cut_out_object(seen.frame, on_its_face, box)[0].up == pytest.approx(seen.frame.up)
    assert cut_out_object(replace(seen.frame, up=None), segmentation, box)[0].up == pytest.approx(
        seen.frame.up, abs=1e-6
    )


def test_an_empty_mask_is_refused():
    seen, _ = see(*THREE)
    with pytest.raises(InputError, match="marks nothing"):
        cut_out_object(seen.frame, None, np.zeros(seen.frame.shape, np.uint8))
