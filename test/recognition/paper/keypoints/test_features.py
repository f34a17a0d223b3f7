import cv2
import numpy as np
import pytest

from recognition.paper.keypoints.features import FINE_SURF, SIFT, SURF


def blob(sigma, sign=1):
    rows, columns = np.indices((200, 240))
    return (
        128 + sign * 100 * np.exp(-((columns - 121.3) ** 2 + (rows - 90.6) ** 2) / (2 * sigma**2))
    ).astype(np.uint8)


def at_blob(found):
    return found.select(np.linalg.norm(found.xy - (121.3, 90.6), axis=1) < 1)


def test_surf_finds_a_blob_with_its_scale_and_sign():
    small, large, dark = (
        at_blob(SURF.detect(image)) for image in (blob(3.5), blob(7), blob(3.5, -1))
    )
    assert large.places[0, 2] / small.places[0, 2] == pytest.approx(2, rel=0.15)
    assert (small.descriptors[0, 64], dark.descriptors[0, 64]) == (0, 1)
    assert np.linalg.norm(small.descriptors[0, :64]) == pytest.approx(1)


def test_fine_surf_finds_a_blob_that_is_too_small_for_the_other():
    assert len(at_blob(FINE_SURF.detect(blob(1.5)))) > len(at_blob(SURF.detect(blob(1.5)))) == 0


@pytest.mark.parametrize(
    "detector", [SIFT, SURF, FINE_SURF], ids=lambda detector: detector.cache_name
)
def test_matches_follow_a_turn_and_a_zoom(detector):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(200, 200)), (0, 0), 2.5)
    image = np.clip(128 + 400 * noise, 0, 255).astype(np.uint8)
    warp = cv2.getRotationMatrix2D((100, 100), -40, 1.3)
    first, second = detector.detect(image), detector.detect(cv2.warpAffine(image, warp, (200, 200)))
    nearest = first.places[
        np.linalg.norm(second.descriptors[:, None] - first.descriptors, axis=2).argmin(axis=1)
    ]
    right = np.linalg.norm(nearest[:, :2] @ warp[:, :2].T + warp[:, 2] - second.xy, axis=1) < 3
    assert right.sum() > 20 and right.mean() > 0.3
    turns = np.angle(np.exp(1j * (second.places[right, 3] - nearest[right, 3])), deg=True)
    assert np.median(turns) == pytest.approx(40, abs=4)
    assert np.median(second.places[right, 2] / nearest[right, 2]) == pytest.approx(1.3, abs=0.1)


@pytest.mark.parametrize(
    "detector", [SIFT, SURF, FINE_SURF], ids=lambda detector: detector.cache_name
)
@pytest.mark.parametrize("shape", [(1, 1), (5, 40), (60, 60)])
def test_a_blank_image_has_no_keypoints(detector, shape):
    assert not len(detector.detect(np.full(shape, 90, np.uint8)))
