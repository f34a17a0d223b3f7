from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.tables import HEIGHT, block, floor, in_world, look, slab, top, wall

from clutter_perception.frame import Frame
from clutter_perception.surfaces import find_surfaces
from setdown.simulation.depth_camera import sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import Lidar, sense_sweep
from setdown.simulation.scene import Kind
from setdown.simulation.views import KINECT, look_at, paper_view

MUGS = (block((0.6, 0.68), (0.1, 0.18), 0.1), block((0.75, 0.85), (-0.2, -0.1), 0.14))


def heights(seen, surfaces):
    assert all(
        (seen.transform_cloud_to_world[:3, :3] @ surface.normal)[2] > 0.998 for surface in surfaces
    )
    return [in_world(seen, surface.center)[2] for surface in surfaces]


@pytest.fixture(scope="module")
def desk():
    return look(top(), floor(), wall(1.3), *MUGS)


@pytest.mark.parametrize(
    ("rival", "eye", "target"),
    [(wall(1.02), (-0.3, 0, 1.15), (1, 0, 0.95)), (floor(), (-0.3, 0, 1.6), (0.7, 0, 0.6))],
    ids=["wall", "floor"],
)
def test_a_plane_with_three_times_the_points_does_not_win(rival, eye, target):
    seen = look(top(), rival, eye=eye, target=target)
    assert np.sum(seen.instances == 2) > 3 * np.sum(seen.instances == 1)
    assert heights(seen, find_surfaces(seen.frame))[0] == pytest.approx(HEIGHT, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "height", "clutter"),
    [("round", 0.38, 0.3), ("L", 1.0, 0.3), ("ring", 0.74, 0.2), ("rectangle", 0.74, 0.8)],
)
def test_tables_of_any_shape_and_height_even_if_mostly_hidden(shape, height, clutter):
    scene = random_scene(3, Recipe(clutter, height, shape, glass=False))
    pose = look_at((0, 0, height + 0.6), (0.8, 0, height))
    seen = sense_rgbd(scene, KINECT, pose, np.random.default_rng(0))
    surfaces = find_surfaces(replace(seen.frame, up=None, floor_level=None))
    assert heights(seen, surfaces[:1]) == pytest.approx([height], abs=0.012)


def test_a_lidar_with_two_centimetres_of_noise_still_shows_the_whole_table():
    scene = random_scene(1, Recipe(0.05, 0.7, "rectangle", (0.6, 0.9), glass=False))
    seen = sense_sweep(scene, paper_view(scene), np.random.default_rng(0), Lidar(noise=0.02))
    surface = find_surfaces(seen.frame)[0]
    assert heights(seen, [surface]) == pytest.approx([0.7], abs=0.005)
    assert surface.area > 0.25


def test_shelf_and_floor_are_listed_after_the_table():
    shelf = slab((1.3, 1.6), (0.2, 0.8), (0.98, 1.0), kind=Kind.BACKGROUND)
    seen = look(top(), floor(), shelf, eye=(-0.2, 0, 1.5), target=(0.9, 0, 0.7))
    surfaces = find_surfaces(seen.frame)
    assert heights(seen, surfaces) == pytest.approx([HEIGHT, 1.0, 0], abs=0.03)
    assert [surface.is_floor for surface in surfaces] == [False, False, True]


def test_the_top_of_a_large_box_is_not_the_work_surface():
    seen = look(top(), floor(), block((0.5, 0.85), (-0.25, 0.25), 0.15))
    assert heights(seen, find_surfaces(seen.frame))[0] == pytest.approx(HEIGHT, abs=0.01)


@given(st.integers(0, 10_000))
def test_up_is_found_however_the_cloud_is_turned_and_moved(desk, seed):
    turn, shift = (
        Rotation.random(random_state=seed).as_matrix(),
        np.random.default_rng(seed).normal(0, 2, 3),
    )
    surface = find_surfaces(
        Frame((desk.frame.points @ turn.T + shift).astype(np.float32), origin=shift)
    )[0]
    assert in_world(desk, turn.T @ (surface.center - shift))[2] == pytest.approx(HEIGHT, abs=0.01)


def test_a_wall_alone_is_no_surface():
    assert find_surfaces(look(wall(0.8), target=(0.8, 0, 0.7)).frame) == ()


@pytest.mark.parametrize("count", [0, 1, 5, 3000])
def test_scattered_points_are_no_surface(count):
    assert (
        find_surfaces(Frame(np.random.default_rng(0).normal(0, 1, (count, 3)).astype(np.float32)))
        == ()
    )
