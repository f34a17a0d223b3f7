"""Each feature against a slow, obvious computation of its definition."""

import colorsys
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import rigid, transform_points
from clutter_perception.paper.features import NAMES, compute_features
from clutter_perception.paper.scan import level_scan
from clutter_perception.segmentation import Surface

SURFACE = Surface(rigid(translation=(0, 0, 0.76)), 1.0)
CHOSEN = np.arange(0, 4000, 37)


@pytest.fixture(scope="module")
def frame():
    """A noisy top, a ball on it, and strays outside the volume of interest, in the paper's own
    frame."""
    rng = np.random.default_rng(0)
    top = rng.uniform((-0.12, -0.08, 0.74), (0.12, 0.08, 0.76), (2600, 3))
    ball = Rotation.random(1000, 1).apply((0, 0, 0.05)) + np.array([0, 0, 0.81])
    points = np.vstack([top, ball, rng.uniform((-1, -1, -0.2), (1, 1, 2.3), (400, 3))]).astype(
        np.float32
    )
    image, pixels = (
        rng.integers(1, 256, (60, 80, 3), np.uint8),
        rng.integers(8, (72, 52), (4000, 2)),
    )
    photo = Photo(image, Camera(80, 60, 50.0, 50.0, 40.0, 30.0))
    colors, intensity = (
        image[pixels[:, 1], pixels[:, 0]],
        rng.uniform(500, 6000, 4000).astype(np.float32),
    )
    origin, up = np.array([-1.0, 0.0, 1.3]), np.array([0.0, 0.0, 1.0])
    return Frame(points, colors, intensity, origin, up, 0.0, photo, pixels.astype(np.float32))


@pytest.fixture(scope="module")
def hsvi(frame):
    hsv = [colorsys.rgb_to_hsv(*(color / 255)) for color in frame.colors]
    return np.column_stack([hsv, np.minimum(frame.intensity / (3 * np.median(frame.intensity)), 1)])


def computed(frame, *names, most=50, surface=SURFACE):
    return compute_features(level_scan(frame, surface), CHOSEN, most)[
        :, [NAMES.index(name) for name in names]
    ]


def ball(frame, index, most):
    distances = np.linalg.norm(frame.points.astype(float) - frame.points[index], axis=1)
    nearest = np.argsort(distances)[: most or None]
    return nearest[distances[nearest] <= 0.03]


def in_volume(frame):
    return (np.abs(frame.points - (0, 0, 1)) < 0.7).all(axis=1)


def same_slice(frame, index):
    slices = np.floor(frame.points[:, 2].astype(float) / 0.025)
    return in_volume(frame) & (slices == slices[index])


def fifth(values):
    """Colours that lie on a bin's very edge belong to the upper bin."""
    return np.minimum(np.floor(5 * values + 1e-5), 4)


def test_there_are_6_range_and_29_colour_features():
    assert (NAMES.index("h"), len(NAMES), len(set(NAMES))) == (6, 35, 35)


@pytest.mark.parametrize("most", [50, 0])
def test_normals_are_the_least_variance_of_the_ball_facing_the_scanner(frame, most):
    checked = 0
    for index, normal in zip(CHOSEN, computed(frame, "nx", "ny", "nz", most=most), strict=True):
        members = frame.points[ball(frame, index, most)].astype(float)
        if len(members) > 3:
            expected = np.linalg.svd(members - members.mean(axis=0))[2][2]
            expected *= np.sign(expected @ (frame.origin - frame.points[index]))
            assert normal == pytest.approx(expected, abs=1e-4)
            checked += 1
    assert checked > 90


@pytest.mark.parametrize("most", [50, 0])
def test_local_histograms(frame, hsvi, most):
    names = [f"hist_{channel}{number}" for channel in "hsvi" for number in range(1, 6)]
    for index, histogram in zip(CHOSEN, computed(frame, *names, most=most), strict=True):
        bins = fifth(hsvi[ball(frame, index, most)])
        assert histogram == pytest.approx(
            (bins[..., None] == range(5)).mean(axis=0).ravel(), abs=1e-6
        )


def test_the_slices_share_and_spread(frame):
    for index, (share, *spread) in zip(CHOSEN, computed(frame, "zhist", "ev1", "ev2"), strict=True):
        members = frame.points[same_slice(frame, index)].astype(float)
        assert share == pytest.approx(len(members) / in_volume(frame).sum())
        expected = np.linalg.svd(np.cov(members.T))[1][:2] if len(members) > 1 else (0, 0)
        assert spread == pytest.approx(expected, rel=1e-4, abs=1e-9)


def test_the_share_of_the_slice_that_looks_alike(frame, hsvi):
    for index, shares in zip(CHOSEN, computed(frame, "sh_h", "sh_s", "sh_i"), strict=True):
        alike = fifth(hsvi[same_slice(frame, index)]) == fifth(hsvi[index])
        assert shares == pytest.approx(
            alike.mean(axis=0)[[0, 1, 3]] if len(alike) else (0, 0, 0), abs=1e-6
        )


def test_raw_colour_and_intensity(frame, hsvi):
    assert computed(frame, *"hsvi") == pytest.approx(hsvi[CHOSEN], abs=1e-5)


def test_brightness_stands_in_for_intensity(frame):
    luma = frame.colors @ (0.299, 0.587, 0.114)
    found = computed(replace(frame, intensity=None), "i")[:, 0]
    assert found == pytest.approx(luma[CHOSEN] / (3 * np.median(luma)), abs=1e-4)


def test_texture_is_the_eigenvalues_of_the_gradients_in_an_8_by_8_block(frame):
    grey = np.rint(frame.photo.image @ (0.299, 0.587, 0.114))
    gradients = np.dstack([ndimage.sobel(grey, axis) for axis in (1, 0)]) / (4 * 8 * 255)
    for (column, row), found in zip(
        frame.pixels[CHOSEN].astype(int), computed(frame, "tex1", "tex2"), strict=True
    ):
        block = gradients[row - 4 : row + 4, column - 4 : column + 4].reshape(-1, 2)
        assert found == pytest.approx(np.linalg.svd(block.T @ block)[1], rel=5e-3)


def test_features_do_not_depend_on_the_clouds_frame_or_the_intensitys_units(frame):
    pose = rigid(Rotation.from_rotvec((2.0, -0.4, 0.7)).as_matrix(), (3, -2, 1))
    up = pose[:3, 2]
    moved = replace(
        frame,
        points=transform_points(pose, frame.points.astype(float)),
        origin=transform_points(pose, frame.origin),
        up=up,
        floor_level=float(up @ pose[:3, 3]),
        intensity=frame.intensity / 4096,
    )
    dense = CHOSEN < 3600
    found = computed(moved, *NAMES, surface=Surface(pose @ SURFACE.transform_surface_to_cloud, 1.0))
    assert found[dense] == pytest.approx(computed(frame, *NAMES)[dense], abs=1e-4)
