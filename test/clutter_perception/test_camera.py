import numpy as np
import pytest

from clutter_perception.camera import Camera
from clutter_perception.messages.lens import LensSettings

LENSES = {
    "plumb_bob": (-0.25, 0.08, 0.001, -0.002, 0.0),
    "rational_polynomial": (0.5, -0.1, 0.0, 0.0, 0.01, 0.6, -0.05, 0.0),
    "equidistant": (0.05, -0.01, 0.0, 0.0),
}


@pytest.mark.parametrize("model", LENSES)
def test_a_back_projected_pixel_projects_onto_itself(model):
    camera = Camera(64, 48, 55, 54, 31, 24, LENSES[model], model)
    pixels = camera.project(camera.back_project(np.full((48, 64), 1.3)))
    assert np.abs(pixels - np.dstack(np.meshgrid(np.arange(64), np.arange(48)))).max() < 0.05


def test_what_is_behind_or_far_beside_a_lens_does_not_fold_into_view():
    camera = Camera(64, 48, 55, 54, 31, 24, (-0.25, 0, 0, 0, 0))
    assert np.isnan(camera.project(np.array([[0, 0, -1.0], [2, 0, 1.0]]))).all()


def test_a_pixel_on_the_border_never_rounds_to_outside_the_image():
    camera = Camera(640, 480, 500, 500, 0, 0)
    assert np.isnan(camera.project(np.array([(639.5 - 1e-7) / 500, 0, 1]))).all()


def test_only_a_topic_that_says_rectified_is_taken_to_be():
    rectified = [
        "/camera/depth/image_rect_raw",
        "/rect/image",
        "/zed/imageRectified",
        "/left/rectified",
    ]
    raw = ["/direct/image", "/color_corrected", "/image_unrectified", "/camera/image_raw"]
    assert [topic for topic in rectified + raw if LensSettings().is_rectified(topic)] == rectified
