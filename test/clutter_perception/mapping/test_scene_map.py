"""Views of small composed scenes, with their true labels, judged against the scenes' own geometry."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import binary_erosion
from support.tables import HEIGHT

from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.mapping.blocks import POOL, State
from clutter_perception.mapping.scene_map import SceneMap
from clutter_perception.mapping.view import View
from clutter_perception.segmentation import Surface
from placement_planner.planner import PlannerSettings, plan_on_map
from placement_planner.request import Footprint, PlacementRequest
from setdown.simulation.meshes import box, sheet, turn
from setdown.simulation.robot.desk import CAMERA
from setdown.simulation.robot.sensors import look_exactly
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.table import Table
from setdown.simulation.views import look_at

FRONT, LEFT, BACK = (0.1, 0.0, 1.3), (0.7, 0.6, 1.3), (1.3, 0.0, 1.3)
BOX = ((0.7, 0.0), (0.1, 0.2, 0.2))
PEN = ((0.7, 0.1), (0.012, 0.14, 0.008))
BEHIND_BOX = (0.85, 0.0)


@cache
def _seen(eye, things):
    bodies = [
        Body(box(0.6, 0.8, 0.03).at(0.7, 0.0, HEIGHT - 0.03), kind=Kind.SURFACE),
        Body(sheet(12, 12), kind=Kind.BACKGROUND),
        *(Body(box(*size).at(*place, HEIGHT)) for place, size in things),
    ]
    pose = look_at(eye, (0.7, 0.0, HEIGHT))
    table = Table.build("rectangle", (0.6, 0.8), HEIGHT, 0.03, 0.4)
    frame, segmentation = look_exactly(Scene(bodies, table=table), CAMERA, pose)
    surface = Surface(inverse(pose) @ rigid(translation=(0.7, 0.0, HEIGHT)), 0.4)
    return View(frame, replace(segmentation, surfaces=(surface,)), pose)


def view(eye, *things, at=0.0, error=None, **more):
    seen = _seen(eye, things)
    pose = seen.transform_cloud_to_still if error is None else error @ seen.transform_cloud_to_still
    frame = replace(seen.frame, stamp_ns=round(1e9 * (100 + at)))
    return replace(seen, frame=frame, transform_cloud_to_still=pose, **more)


def without_depth(seen, place, radius):
    world = transform_points(seen.transform_cloud_to_still, seen.frame.points)
    is_lost = np.linalg.norm(world[..., :2] - place, axis=-1) < radius
    frame = replace(seen.frame, points=np.where(is_lost[..., None], np.nan, seen.frame.points))
    labels = seen.segmentation.labels * ~is_lost
    return replace(seen, frame=frame, segmentation=replace(seen.segmentation, labels=labels))


def map_of(*views):
    scene_map = SceneMap()
    for one in views:
        scene_map.add(one)
    return scene_map


def is_bare(scene_map, place):
    if not scene_map.layers:
        return False
    table = scene_map.cells(scene_map.layers[0], 0.3)
    return bool(table.bare.take(table.locate(np.array([*place, HEIGHT]))[0]))


def state_at(scene_map, point, now_ns=None):
    local = scene_map.around(np.array([point]), 0.02, now_ns)
    index = transform_points(inverse(local.transform_grid_to_frame), np.array(point)) / 0.01
    return State(local.states[tuple(index.astype(int))])


def test_a_second_view_shows_what_the_first_hid_and_the_surface_stays_the_same():
    scene_map = map_of(view(FRONT, BOX))
    number = scene_map.layers[0].number
    air = (0.78, 0.0, HEIGHT + 0.08)
    assert not is_bare(scene_map, BEHIND_BOX) and state_at(scene_map, air) == State.UNKNOWN
    scene_map.add(view(BACK, BOX, at=1))
    assert is_bare(scene_map, BEHIND_BOX) and state_at(scene_map, air) == State.FREE
    assert is_bare(scene_map, (0.6, 0.0)) and [one.number for one in scene_map.layers] == [number]
    assert state_at(scene_map, (0.7, 0.0, HEIGHT + 0.1)) == State.UNKNOWN


@settings(max_examples=6)
@given(st.integers(0, 10_000))
def test_no_voxel_inside_a_solid_or_behind_the_sensor_is_ever_free(seed):
    rng = np.random.default_rng(seed)
    place, size = rng.uniform((0.55, -0.2), (0.85, 0.2)), rng.uniform(0.04, 0.25, 3)
    eyes = [tuple(rng.uniform((0.0, -0.7, 1.0), (1.4, 0.7, 1.6))) for _ in range(2)]
    thing = (tuple(place), tuple(size))
    scene_map = map_of(view(eyes[0]), view(eyes[0], thing, at=1), view(eyes[1], thing, at=2))
    local = scene_map.around(np.array([(0.4, -0.4, 0.6), (1.0, 0.4, 1.0)]), 0.0)
    free = np.argwhere(local.states == State.FREE)
    points = transform_points(local.transform_grid_to_frame, (free + 0.5) * 0.01)
    offsets = np.abs(points - (*place, HEIGHT + size[2] / 2 + 0.02))
    assert len(free) > 50_000 and not (offsets < size / 2 - (0.02, 0.02, 0.04)).all(axis=1).any()
    behind = 2 * np.array(eyes[0]) - (0.7, 0.0, HEIGHT)
    assert state_at(map_of(view(eyes[0])), behind) == State.UNKNOWN


@pytest.mark.parametrize("eye", [FRONT, LEFT])
def test_a_new_thing_blocks_at_once_and_frees_its_place_when_it_is_seen_to_have_left(eye):
    scene_map = map_of(view(FRONT), view(eye, BOX, at=0.03))
    inside = (0.72, 0.0, HEIGHT + 0.12)
    assert not is_bare(scene_map, BOX[0]) and state_at(scene_map, inside) != State.FREE
    scene_map.add(view(FRONT, at=0.06))
    assert is_bare(scene_map, BOX[0])
    scene_map.add(view(FRONT, at=0.1))
    assert is_bare(scene_map, BOX[0]) and state_at(scene_map, inside) == State.FREE


def test_a_new_thing_that_gives_no_depth_blocks_too():
    assert not is_bare(
        map_of(view(FRONT), without_depth(view(FRONT, at=1), (0.6, 0.1), 0.02)), (0.6, 0.1)
    )


def test_what_the_robot_hides_stays_as_it_was_until_it_expires():
    hand = np.array([[0.4, 0.0, 1.0, 0.06]])
    scene_map = map_of(view(FRONT), view(FRONT, at=20).without(hand))
    air = (0.6, 0.0, HEIGHT + 0.1)
    assert is_bare(scene_map, (0.7, 0.0)) and state_at(scene_map, air) == State.FREE
    scene_map.add(view(FRONT, at=31).without(hand))
    assert not is_bare(scene_map, (0.7, 0.0)) and state_at(scene_map, air) == State.UNKNOWN
    assert is_bare(scene_map, (0.7, 0.3))
    assert state_at(scene_map, (0.7, 0.3, HEIGHT + 0.1), round(162e9)) == State.UNKNOWN


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_a_pose_that_is_3_cm_off_erases_no_pen_and_makes_no_step(seed):
    rng = np.random.default_rng(seed)
    shift = rng.normal(size=3)
    middle = rigid(translation=(0.7, 0.0, HEIGHT))
    tilt = middle @ turn("y", rng.uniform(-0.03, 0.03)) @ inverse(middle)
    error = rigid(translation=0.03 * shift / np.linalg.norm(shift)) @ tilt
    scene_map = map_of(view(FRONT, PEN), view(LEFT, PEN, at=1, error=error))
    assert not any(is_bare(scene_map, (0.7, y)) for y in np.linspace(0.04, 0.16, 13))
    table = scene_map.cells(scene_map.layers[0], 0.3)
    # True labels count the table's side as surface, and each view puts that rim somewhere else.
    inner = binary_erosion(table.bare, iterations=4)
    assert len(scene_map.layers) == 1 and np.ptp(table.level[inner]) < 0.002
    plan = plan_on_map(scene_map, PlacementRequest(Footprint(0.06)), PlannerSettings())
    assert len(plan.candidates) > 10


@pytest.mark.parametrize("order", [1, -1])
def test_a_place_that_is_a_hole_from_one_side_and_bare_from_another_may_be_glass(order):
    place = (0.6, 0.1)
    views = [without_depth(view(FRONT), place, 0.05), view(LEFT)][::order]
    scene_map = map_of(*views)
    local = scene_map.around(np.array([(*place, HEIGHT)]), 0.1)
    here, elsewhere = local.surfaces[0].locate(np.array([(*place, HEIGHT), (0.8, -0.2, HEIGHT)]))[0]
    glass = local.glass[0].reshape(-1, local.glass[0].shape[-1])
    assert not is_bare(scene_map, place) and glass[here, 3] > 0.2 > 10 * glass[elsewhere, 3]


def test_a_fast_view_blocks_but_frees_nothing_and_a_faster_one_is_not_used():
    scene_map = map_of(view(FRONT, BOX), view(BACK, BOX, PEN, at=1, speed=0.5))
    assert not is_bare(scene_map, BEHIND_BOX) and not is_bare(scene_map, (0.7, 0.15))
    assert is_bare(map_of(view(FRONT), view(LEFT, PEN, at=1, speed=2.0)), PEN[0])


def test_a_mat_that_fills_a_close_view_does_not_become_the_table():
    mat = ((0.7, 0.0), (0.5, 0.6, 0.004))
    close = view((0.69, 0.0, HEIGHT + 0.3), at=1)
    assert is_bare(map_of(close), (0.7, 0.0))
    assert not is_bare(map_of(view(FRONT, mat), close), (0.7, 0.0))


def test_a_view_that_cannot_be_trusted_takes_back_what_it_shows():
    dark = view(FRONT, at=1)
    dark = replace(dark, segmentation=replace(dark.segmentation, refusal="colour: it is dark"))
    plan = plan_on_map(
        map_of(view(FRONT), dark), PlacementRequest(Footprint(0.06)), PlannerSettings()
    )
    assert not plan.candidates and plan.reason.startswith("colour")


def test_a_view_that_takes_the_table_for_background_takes_back_what_it_shows_of_it():
    later = view(FRONT, BOX, at=1)
    unlabelled = replace(later.segmentation, surfaces=(), labels=0 * later.segmentation.labels)
    scene_map = map_of(view(BACK, BOX), view(FRONT, BOX, at=0.5))
    assert is_bare(scene_map, (0.5, -0.25))
    scene_map.add(replace(later, segmentation=unlabelled))
    assert not is_bare(scene_map, (0.5, -0.25)) and is_bare(scene_map, BEHIND_BOX)


def test_time_that_jumps_back_clears_the_map():
    assert is_bare(map_of(view(BACK, BOX, at=4), view(FRONT, BOX, at=5)), BEHIND_BOX)
    looped = map_of(view(BACK, BOX, at=5), view(FRONT, BOX, at=4))
    assert not is_bare(looped, BEHIND_BOX) and [layer.number for layer in looped.layers] == [0]


def test_an_object_that_was_set_down_outlasts_late_views_but_not_later_ones():
    scene_map = map_of(view(FRONT))
    scene_map.add_object(np.array([[0.7, 0.0, HEIGHT + 0.03, 0.03]]), round(102e9))
    scene_map.add(view(FRONT, at=1))
    assert not is_bare(scene_map, (0.7, 0.0))
    assert state_at(scene_map, (0.7, 0.0, HEIGHT + 0.04)) == State.CLUTTER
    scene_map.add(view(FRONT, at=3))
    assert is_bare(scene_map, (0.7, 0.0))


def test_the_map_follows_a_long_drive_within_its_bounds():
    scene_map = SceneMap()
    for step in range(60):
        scene_map.add(view(FRONT, BOX, at=step / 10, error=rigid(translation=(2.56 * step, 0, 0))))
    here = 2.56 * 59
    assert state_at(scene_map, (here + 0.5, 0.0, HEIGHT + 0.1)) == State.FREE
    assert state_at(scene_map, (0.5, 0.0, HEIGHT + 0.1)) == State.UNKNOWN
    assert is_bare(scene_map, (here + 0.5, 0.2)) and len(scene_map.layers) <= 16
    blocks = scene_map._blocks
    assert np.count_nonzero(blocks.table[:, 2]) + blocks.spare[0] == POOL
