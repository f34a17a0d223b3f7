"""The sensors, on scenes whose answers can be worked out by hand."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from clutter_perception.camera import Camera
from clutter_perception.geometry import inverse, rigid, transform_points, unit
from setdown.simulation.color_camera import Optics, photograph
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.lidar import Lidar, measure_ranges, sense_sweep
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, cylinder, sheet, turn
from setdown.simulation.scene import Body, Kind, Light, Scene
from setdown.simulation.views import look_at

CAMERA = Camera(320, 240, 260.0, 260.0, 159.5, 119.5)
GREY = Material((0.6, 0.6, 0.6))
GROUND = Body(sheet(20, 20), GREY, kind=Kind.SURFACE)
BLOCK = Body(box(0.2, 0.2, 0.2), Material((0.9, 0.1, 0.1)))
CLEAN = Optics(blur=0.6, noise=0.0, vignette=0.0)
EXACT = DepthSensor(**dict.fromkeys(vars(DepthSensor()), 0.0) | {"grain": 4.0})


def from_above(height):
    return rigid(translation=(0, 0, height)) @ turn("x", np.pi)


def pixel_of(point, pose, camera=CAMERA):
    column, row = np.rint(
        camera.project(transform_points(inverse(pose), np.array(point, float)))
    ).astype(int)
    return row, column


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_checkerboard_lands_where_a_distorting_lens_projects_it(rng):
    squares = (
        (np.indices((6, 8)).sum(axis=0) % 2 * 255).astype(np.uint8).repeat(40, 0).repeat(40, 1)
    )
    board = Body(
        sheet(0.4, 0.3),
        Material(texture=np.dstack([squares] * 3)),
        rigid(translation=(0, 0, 0.001)),
    )
    camera, pose = (
        replace(CAMERA, distortion=(-0.25, 0.08, 0.0, 0.0, 0.0)),
        look_at((-0.2, 0.1, 0.45), (0, 0, 0)),
    )
    image = photograph(Scene([GROUND, board]), camera, pose, rng, CLEAN).image
    corners = np.array(
        [(x, y, 0.001) for x in np.arange(-3, 4) * 0.05 for y in np.arange(-2, 3) * 0.05]
    )
    expected = camera.project(transform_points(inverse(pose), corners))
    found = cv2.cornerSubPix(
        image[..., 1].copy(), expected[:, None] + 1, (5, 5), (-1, -1), (3, 40, 0.001)
    )
    assert np.linalg.norm(found.reshape(-1, 2) - expected, axis=1).mean() < 0.25


def test_a_shadow_falls_away_from_the_light_and_is_softer_for_a_larger_one(rng):
    pose, edges = from_above(1.2), []
    for radius in (0.01, 0.4):
        scene = Scene([GROUND, BLOCK], [Light((-2, 0, 2), radius=radius)], ambient=(0.1, 0.1, 0.1))
        grey = photograph(scene, CAMERA, pose, rng, CLEAN).image[..., 1].astype(float)
        assert grey[pixel_of((0.17, 0, 0), pose)] < 0.6 * grey[pixel_of((0.17, 0.3, 0), pose)]
        edges.append(np.diff(grey[120, pixel_of((0.2, 0, 0), pose)[1] :]).max())
    assert edges[1] < 0.7 * edges[0]


def test_only_a_glossy_surface_glares_and_only_at_the_mirror_point(rng):
    pose, contrasts = look_at((-0.6, 0, 0.6), (0, 0, 0)), []
    for gloss in (0.0, 1.0):
        top = replace(GROUND, material=Material((0.3, 0.3, 0.3), gloss=gloss, roughness=0.08))
        grey = (
            photograph(Scene([top], [Light((2, 0, 2))]), CAMERA, pose, rng, CLEAN)
            .image[..., 1]
            .astype(float)
        )
        contrasts.append(grey[pixel_of((0, 0, 0), pose)] / grey[pixel_of((0, 0.4, 0), pose)])
    assert contrasts[0] == pytest.approx(1, abs=0.05)
    assert contrasts[1] > 2


def test_a_flawless_depth_camera_gives_the_exact_geometry_and_labels(rng):
    pose = look_at((-0.6, 0.3, 0.7), (0, 0, 0))
    seen = sense_rgbd(Scene([GROUND, BLOCK]), CAMERA, pose, rng, EXACT)
    world = transform_points(pose, seen.frame.points)
    assert np.isfinite(world).all()
    assert np.abs(world[seen.truth == Kind.SURFACE, 2]).max() < 0.001
    assert np.abs(world[seen.instances == 2] - (0, 0, 0.1)).max(axis=1) == pytest.approx(
        0.1, abs=0.001
    )
    assert seen.frame.points @ seen.frame.up - seen.frame.floor_level == pytest.approx(
        world[..., 2], abs=1e-5
    )


def test_depth_noise_grows_with_the_square_of_range(rng):
    sensor = replace(EXACT, noise=0.002)
    near, far = (
        sense_rgbd(Scene([GROUND]), CAMERA, from_above(z), rng, sensor).frame.points[..., 2]
        for z in (1, 3)
    )
    assert near.std() == pytest.approx(0.002, rel=0.2)
    assert far.std() / near.std() == pytest.approx(9, rel=0.15)


def test_depth_comes_in_steps_of_disparity(rng):
    seen = sense_rgbd(
        Scene([GROUND]), CAMERA, look_at((-1, 0, 2), (0, 0, 0)), rng, replace(EXACT, step=0.003)
    )
    assert np.diff(np.unique(1 / seen.frame.points[..., 2])) == pytest.approx(0.003, abs=0.0004)


def test_the_projectors_shadow_is_on_its_far_side_and_as_wide_as_the_disparity(rng):
    seen = sense_rgbd(
        Scene([GROUND, BLOCK]), CAMERA, from_above(0.6), rng, replace(EXACT, baseline=0.2)
    )
    lost = np.flatnonzero(np.isnan(seen.frame.points[120, :, 2]))
    assert lost.max() + 1 == np.flatnonzero(seen.instances[120] == 2).min()
    assert len(lost) == pytest.approx(260 * 0.2 * (1 / 0.4 - 1 / 0.6), abs=2)


def test_clear_things_give_holes_or_the_depth_behind_them_but_keep_their_label(rng):
    glass = Material(clear=True)
    bottles = [
        Body(cylinder(0.03, 0.2), glass, rigid(translation=(0, y / 10, 0)), kind=Kind.CLEAR)
        for y in range(-3, 4)
    ]
    pose = look_at((-0.6, 0, 0.6), (0, 0, 0))
    seen = sense_rgbd(Scene([GROUND, *bottles]), CAMERA, pose, rng, EXACT)
    heights = transform_points(pose, seen.frame.points)[seen.truth == Kind.CLEAR, 2]
    assert 0.1 < np.isnan(heights).mean() < 0.9
    assert np.nanmax(np.abs(heights)) < 0.03


def test_a_black_shiny_surface_loses_depth_that_a_grey_one_keeps(rng):
    pose, black = look_at((-1.2, 0, 0.6), (0, 0, 0)), Material((0.05, 0.05, 0.05), gloss=1.0)
    kept = [
        np.isfinite(
            sense_rgbd(Scene([replace(GROUND, material=each)]), CAMERA, pose, rng).frame.points[
                110:130
            ]
        ).mean()
        for each in (GREY, black)
    ]
    assert kept[0] > 0.98
    assert kept[1] < 0.7


def test_a_second_camera_colours_each_point_from_its_own_pixel(rng):
    finer = Camera(480, 360, 400.0, 400.0, 239.5, 179.5)
    seen = sense_rgbd(Scene([GROUND, BLOCK]), CAMERA, from_above(0.8), rng, EXACT, CLEAN, finer)
    frame, colors = seen.frame, seen.frame.colors.astype(int)
    assert frame.photo.image.shape == (360, 480, 3)
    is_red = colors[..., 0] > colors[..., 1] + 60
    assert (is_red == (seen.instances == 2))[np.isfinite(frame.pixels[..., 0])].mean() > 0.99
    assert not colors[np.isnan(frame.pixels[..., 0])].any()


def test_lidar_ranges_are_exact_without_noise_and_unbiased_with_it(rng):
    directions = unit(rng.normal((0, 0, -1), 0.15, (40, 100, 3)))
    origin, scene = np.array([0.0, 0.0, 1.0]), Scene([GROUND])
    exact = measure_ranges(scene, origin, directions, rng, Lidar(0, False)).ranges
    assert exact == pytest.approx(-1 / directions[..., 2], abs=1e-5)
    errors = measure_ranges(scene, origin, directions, rng, Lidar(veiling=False)).ranges - exact
    assert abs(errors.mean()) < 0.001
    assert 0.01 < errors.std() < 0.02
    assert np.isinf(measure_ranges(scene, origin, -directions, rng).ranges).all()


def test_veiling_points_hang_in_the_air_on_both_sides_of_a_block(rng):
    slopes = np.linspace(-0.3, 0.3, 140)
    directions = np.tile(unit(np.column_stack([slopes, 0 * slopes, -np.ones(140)])), (30, 1, 1))
    origin = np.array([0.0, 0.0, 1.0])
    returns = measure_ranges(Scene([GROUND, BLOCK]), origin, directions, rng, Lidar(noise=0))
    points = origin + directions * returns.ranges[..., None]
    floating = (points[..., 2] > 0.01) & (points[..., 2] < 0.19)
    assert (floating == returns.veiled).all()
    assert set(np.sign(points[floating, 0])) == {-1, 1}
    assert (returns.truth[floating] == Kind.STANDING).all()


def test_a_sweep_is_registered_and_dark_things_return_less(rng):
    pad = Body(box(0.3, 0.3, 0.002), Material((0.1, 0.1, 0.1)), kind=Kind.FLAT)
    head = rigid(translation=(-0.6, 0, 0.6))
    seen = sense_sweep(Scene([GROUND, pad]), head, rng, Lidar(noise=0), CLEAN)
    frame, on_pad = seen.frame, seen.truth == Kind.FLAT
    world = transform_points(head, frame.points)
    assert np.abs(world[on_pad] - (0, 0, 0.001)).max(axis=0) == pytest.approx(
        (0.15, 0.15, 0.001), abs=0.002
    )
    assert ((frame.colors[:, 1] < 80) == on_pad).mean() > 0.995
    around = ~on_pad & (np.abs(world).max(axis=1) < 0.2)
    assert np.median(frame.intensity[on_pad]) < 0.7 * np.median(frame.intensity[around])
