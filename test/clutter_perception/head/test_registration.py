from dataclasses import replace

import numpy as np
import pytest

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import inverse, rigid, transform_points, unit
from clutter_perception.head.registration import register
from setdown.simulation.color_camera import photograph
from setdown.simulation.lidar import Lidar, measure_ranges
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box
from setdown.simulation.scene import Body, Scene
from setdown.simulation.views import look_at

CAMERA = Camera(320, 240, 220.0, 220.0, 163.0, 117.0, (-0.25, 0.08, 0.001, -0.001, 0.0))
EYE = np.array([0.0, 0.0, 0.55])
POSE = look_at((0.0, -0.15, 0.5), (0.7, 0.0, 0.0))
RED = Material((0.9, 0.05, 0.05))
SCENE = Scene(
    [
        Body(box(3, 3, 0.01), Material((0.05, 0.9, 0.05)), rigid(translation=(1, 0, -0.01))),
        Body(box(0.08, 0.08, 0.25), RED, rigid(translation=(0.55, 0, 0))),
        Body(box(0.012, 0.012, 0.2), RED, rigid(translation=(0.5, -0.2, 0))),
    ]
)


@pytest.fixture(scope="module")
def photo():
    return Photo(
        photograph(SCENE, CAMERA, POSE, np.random.default_rng(0)).image, CAMERA, inverse(POSE)
    )


def sweep(line_degrees=0.3, noise=0.012):
    tilts, angles = np.meshgrid(
        *map(np.radians, (np.arange(18, 70, line_degrees), np.arange(-60, 60, 0.25))), indexing="ij"
    )
    directions = unit(
        np.dstack([np.cos(angles) * np.cos(tilts), np.sin(angles), -np.cos(angles) * np.sin(tilts)])
    )
    returns = measure_ranges(
        SCENE, EYE, directions, np.random.default_rng(0), Lidar(noise, veiling=False)
    )
    ranges = np.where(np.isfinite(returns.ranges), returns.ranges, np.nan)
    return Frame(
        (EYE + directions * ranges[..., None]).astype(np.float32), origin=EYE
    ), returns.instances == 1


@pytest.mark.parametrize(("line_degrees", "organised"), [(0.3, True), (1.5, True), (0.3, False)])
def test_table_hidden_from_the_camera_does_not_take_the_colour_of_what_hides_it(
    photo, line_degrees, organised
):
    frame, on_table = sweep(line_degrees)
    if not organised:
        frame, on_table = replace(frame, points=frame.points.reshape(-1, 3)), on_table.ravel()
    coloured = register(frame, photo)
    pixels = CAMERA.project(transform_points(photo.transform_cloud_to_camera, frame.points))
    in_view = on_table & np.isfinite(pixels[..., 0])
    columns, rows = np.rint(pixels[in_view]).astype(int).T
    behind_red = np.diff(photo.image[rows, columns, :2].astype(int))[:, 0] < 0
    is_red = np.diff(coloured.colors[in_view][:, :2].astype(int))[:, 0] < 0
    assert behind_red.sum() > 100
    assert is_red.sum() < 0.05 * behind_red.sum()
    assert np.isfinite(coloured.pixels[in_view][~behind_red]).mean() > 0.96


def test_points_out_of_view_stay_as_obstacles_with_no_colour_or_pixel(photo):
    frame, _ = sweep()
    coloured = register(frame, photo)
    unseen = np.isnan(coloured.pixels[..., 0])
    assert coloured.points is frame.points
    assert 0.3 < unseen.mean() < 0.7
    assert (coloured.colors.any(axis=-1) == ~unseen).all()
    assert coloured.photo.image is photo.image


def test_a_black_pixel_is_told_from_no_pixel(photo):
    coloured = register(sweep(1.5)[0], replace(photo, image=0 * photo.image))
    assert (coloured.colors.any(axis=-1) == np.isfinite(coloured.pixels[..., 0])).all()


def test_an_image_of_another_size_is_refused(photo):
    with pytest.raises(InputError, match="160x120"):
        register(sweep(1.5)[0], replace(photo, image=photo.image[::2, ::2]))
