"""The rules alone: every scene comes with its true labels, and spots are judged against the scene's
own geometry."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import (
    EXACT,
    HEIGHT,
    block,
    floor,
    in_cloud,
    in_world,
    look,
    paper,
    slab,
    top,
    true_segmentation,
    wall,
)

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest, Region
from setdown.simulation.meshes import turn
from setdown.simulation.scene import Kind

ROUND = Footprint(0.06)
OVERHEAD = {"eye": (0.69, 0.0, 1.6), "target": (0.7, 0.0, HEIGHT)}


def scan(*bodies, **view):
    return look(floor(), *bodies, sensor=EXACT, **view)


def plan(seen, footprint=ROUND, request=None, **options):
    rules = PlannerSettings(**{"max_candidates": 500, **options})
    return plan_placement(
        seen.frame, true_segmentation(seen), PlacementRequest(footprint, **request or {}), rules
    )


def safe_cells(seen, found):
    """World x and y of every cell that may take the object."""
    cells = np.column_stack(
        [(np.argwhere(found.scores > 0) + 0.5) / 100, np.zeros(np.count_nonzero(found.scores))]
    )
    grid = found.table_map.transform_grid_to_cloud
    return in_world(seen, cells @ grid[:3, :3].T + grid[:3, 3])[:, :2]


def distance_to_box(places, x, y):
    return np.hypot(
        *np.maximum(np.abs(places - (np.mean(x), np.mean(y))) - (np.ptp(x) / 2, np.ptp(y) / 2), 0).T
    )


def pocket(x, y, tall):
    """A table that is covered but for one rectangle."""
    sides = [
        ((0.4, x[0]), (-0.4, 0.4)),
        ((x[1], 1), (-0.4, 0.4)),
        (x, (-0.4, y[0])),
        (x, (y[1], 0.4)),
    ]
    return scan(top(), *(block(*side, tall) for side in sides), **OVERHEAD)


@pytest.fixture(scope="module")
def bare():
    return scan(top())


def test_spots_are_ranked_spread_out_and_on_the_table(bare):
    found = plan(bare)
    scores, places = (
        [each.score for each in found.candidates],
        in_world(bare, [each.position for each in found.candidates]),
    )
    assert (
        len(scores) > 20
        and scores == sorted(scores, reverse=True)
        and 0 < scores[-1] <= scores[0] <= 1
    )
    assert min(np.linalg.norm(a - b) for a, b in combinations(places, 2)) >= 0.06
    assert places[:, 2] == pytest.approx(HEIGHT, abs=0.002)
    assert found.candidates[0].clearance > 0.07 and places[0, 0] < 0.6 and not found.reason


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.floats(0.03, 0.12), st.one_of(st.none(), st.floats(0.03, 0.08)))
def test_no_footprint_is_ever_near_a_thing_or_an_edge(seed, length, width):
    rng = np.random.default_rng(seed)
    corners = rng.uniform((0.4, -0.4), (0.9, 0.3), (5, 2))
    boxes = [((x, x + rng.uniform(0.01, 0.1)), (y, y + rng.uniform(0.01, 0.1))) for x, y in corners]
    seen = scan(top(), *(block(x, y, rng.choice([0.001, 0.05, 0.2])) for x, y in boxes))
    footprint, turns = Footprint(length, width), np.linspace(0, 2 * np.pi, 120)
    outline = np.column_stack([np.cos(turns), np.sin(turns)])
    outline = (
        outline if width is None else outline / np.abs(outline).max(axis=1, keepdims=True)
    ) * footprint.half_sizes
    candidates = plan(seen, footprint).candidates
    assert candidates
    for candidate in candidates:
        pose = seen.transform_cloud_to_world @ candidate.transform_object_to_cloud
        for yaw in candidate.yaws:
            turned = (outline @ (1, 1j)) * np.exp(1j * yaw)
            rim = np.column_stack([turned.real, turned.imag]) @ pose[:2, :2].T
            places = np.vstack([rim, rim / 2, 0 * rim]) + pose[:2, 3]
            assert (np.abs(places - (0.7, 0)) < (0.3 - 0.024, 0.4 - 0.024)).all()
            assert min(distance_to_box(places, x, y).min() for x, y in boxes) > 0.005


def test_the_inner_corner_of_an_l_is_an_edge_even_with_no_floor_in_range():
    for ground in ([floor()], []):
        seen = look(*ground, top((0.4, 1.0), (0, 0.4)), top((0.7, 1.0), (-0.4, 0)), sensor=EXACT)
        cells = safe_cells(seen, plan(seen, request={"height": 0.02}))
        assert (cells[:, 1] < -0.1).any() and distance_to_box(
            cells, (0.4, 0.7), (-0.4, 0)
        ).min() > 0.054


def test_a_shadow_is_not_free_though_the_paper_would_use_its_border():
    seen = scan(top(), block((0.55, 0.57), (-0.15, 0.15), 0.07))
    shadow = (0.55, 0.63), (-0.15, 0.15)
    assert distance_to_box(safe_cells(seen, plan(seen)), *shadow).min() > 0.035
    assert distance_to_box(safe_cells(seen, plan(seen, policy="paper")), *shadow).min() < 0.02


def test_a_hole_in_the_depth_is_not_free_but_speckle_is_bridged(bare):
    points = bare.frame.points.copy()
    points[np.random.default_rng(0).random(points.shape[:2]) < 0.05] = np.nan
    points[np.linalg.norm(in_world(bare, points)[..., :2] - (0.6, 0), axis=-1) < 0.012] = np.nan
    seen = replace(bare, frame=replace(bare.frame, points=points))
    cells = safe_cells(seen, plan(seen))
    assert np.linalg.norm(cells - (0.6, 0), axis=1).min() > 0.04
    assert len(cells) > 0.85 * len(safe_cells(bare, plan(bare)))


def test_a_rectangle_turns_to_fit_a_slot():
    seen = pocket((0.58, 0.82), (-0.05, 0.05), 0.002)
    best = plan(seen, Footprint(0.17, 0.04)).candidates[0]
    assert abs((seen.transform_cloud_to_world @ best.transform_object_to_cloud)[0, 0]) > 0.99
    assert plan(seen, Footprint(0.17)).reason.startswith("clutter")


def test_a_gap_for_the_object_but_not_the_open_fingers_is_not_offered():
    gap = (0.645, 0.755), (-0.055, 0.055)
    assert plan(pocket(*gap, 0.002), request={"height": 0.1}, finger_room=0.05).candidates
    assert plan(pocket(*gap, 0.05), finger_room=0.05).reason.startswith("gripper")


@pytest.mark.parametrize("policy", ["default", "paper"])
def test_the_way_in_comes_from_the_robot(policy):
    seen = scan(top(), block((0.69, 0.71), (-0.4, 0.4), 0.12), **OVERHEAD)
    for robot_x in (0.0, 1.4):
        found = plan(seen, request={"robot": in_cloud(seen, (robot_x, 0, 0.9))}, policy=policy)
        assert set(safe_cells(seen, found)[:, 0] < 0.7) == {robot_x < 0.7}


def test_air_that_was_not_seen_blocks_the_way_in():
    seen = scan(top(), block((0.42, 0.44), (-0.08, 0.08), 0.35))
    found = plan(seen, request={"robot": in_cloud(seen, (0.8, 3.0, 0.9))})
    x, y = safe_cells(seen, found).T  # out to x = 0.83, its shadow is over 8 cm high
    assert (y[(x > 0.5) & (x < 0.75)] > 0).all() and (y[x > 0.9] < -0.25).any()


def test_a_shelf_overhead_rules_out_only_what_is_too_tall_for_it():
    seen = scan(
        top(),
        slab((0.6, 1), (-0.4, 0.4), (1.0, 1.02), kind=Kind.BACKGROUND),
        wall(1.0),
        eye=(0, 0, 0.98),
        target=(0.7, 0, 0.8),
    )
    deepest = [
        safe_cells(seen, plan(seen, request={"height": height}))[:, 0].max()
        for height in (0.05, 0.25)
    ]
    assert deepest[0] > 0.62 > deepest[1]


def test_lidar_noise_trips_the_papers_flatness_rule_and_not_ours():
    seen = scan(top(), **OVERHEAD)
    labels = true_segmentation(seen)
    noise = np.random.default_rng(0).normal(1, 0.012, (*seen.frame.shape, 1)).astype(np.float32)
    frame = replace(seen.frame, points=seen.frame.points * noise)
    ours, papers = (
        plan_placement(frame, labels, PlacementRequest(ROUND), PlannerSettings(policy))
        for policy in ("default", "paper")
    )
    assert np.count_nonzero(ours.scores) > 1500 > 3 * np.count_nonzero(papers.scores)


def test_range_noise_opens_no_gaps_between_sparse_readings_and_fills_no_hole(bare):
    labels, points = true_segmentation(bare), bare.frame.points.copy()
    points[np.linalg.norm(in_world(bare, points)[..., :2] - (0.6, 0), axis=-1) < 0.012] = np.nan
    points[::2], points[:, ::2] = np.nan, np.nan
    noise = np.random.default_rng(0).normal(1, 0.015, (*bare.frame.shape, 1)).astype(np.float32)
    exact, noisy = (
        plan_placement(
            replace(bare.frame, points=one), labels, PlacementRequest(ROUND), PlannerSettings()
        )
        for one in (points, points * noise)
    )
    assert np.count_nonzero(noisy.table_map.bare) > 0.99 * np.count_nonzero(exact.table_map.bare)
    assert np.linalg.norm(safe_cells(bare, noisy) - (0.6, 0), axis=1).min() > 0.04


def test_an_arm_that_checks_its_own_way_gets_walled_in_and_close_spots_too():
    seen, robot = pocket((0.6, 0.78), (-0.09, 0.09), 0.15), (0.0, 0.0, HEIGHT)
    assert plan(seen, request={"robot": in_cloud(seen, robot)}).reason.startswith("approach")
    found = plan(seen, request={"robot": in_cloud(seen, robot), "is_way_checked": True})
    gaps = [np.linalg.norm(a.position - b.position) for a, b in combinations(found.candidates, 2)]
    assert 0.009 < min(gaps) < 0.015


def test_a_slope_that_the_labels_missed_is_not_flat(bare):
    x = in_world(bare, bare.frame.points)[..., :1]
    ridges = bare.frame.points + (
        0.012 * np.sin(x * 70) * bare.transform_cloud_to_world[2, :3]
    ).astype(np.float32)
    found = plan_placement(
        replace(bare.frame, points=ridges),
        true_segmentation(bare),
        PlacementRequest(ROUND),
        PlannerSettings(),
    )
    assert not found.candidates


def test_surer_cells_come_first_and_doubtful_ones_are_not_offered(bare):
    labels, y = true_segmentation(bare), in_world(bare, bare.frame.points)[..., 1]
    doubt = np.select([y < -0.2, y < 0.1], [0.65, 0.93], 1).astype(np.float32)
    found = plan_placement(
        bare.frame,
        replace(labels, probability=labels.probability * doubt),
        PlacementRequest(ROUND),
        PlannerSettings(),
    )
    assert (
        in_world(bare, found.candidates[0].position)[1] > 0.1
        and safe_cells(bare, found)[:, 1].min() > -0.18
    )


def test_preferred_place_and_region(bare):
    wish = in_cloud(bare, (0.8, 0.2, HEIGHT))
    assert (
        np.linalg.norm(
            plan(bare, request={"preferred": Region(wish)}).candidates[0].position - wish
        )
        < 0.015
    )
    inside = plan(bare, request={"preferred": Region(wish, 0.15)}).candidates
    assert inside and all(np.linalg.norm(each.position - wish) <= 0.15 for each in inside)
    assert plan(bare, request={"preferred": Region(wish + 2, 0.1)}).reason.startswith("region")


def test_a_stray_point_far_away_changes_no_cell(bare):
    points = bare.frame.points.copy()
    points[0, 0] = 0, -300, 1000
    assert np.array_equal(
        plan(replace(bare, frame=replace(bare.frame, points=points))).scores, plan(bare).scores
    )


def test_no_safe_spot_names_its_rule(bare):
    assert plan(bare, Footprint(0.58)).reason.startswith("edge")
    assert plan(scan(top(), paper(0.7, 0, (0.56, 0.76), yaw=0))).reason.startswith("clutter")
    refused = replace(true_segmentation(bare), refusal="floor: ...")
    assert (
        plan_placement(bare.frame, refused, PlacementRequest(ROUND), PlannerSettings()).reason
        == "floor: ..."
    )


@pytest.mark.parametrize("size", [0, -0.06, 60, float("nan")])
def test_a_size_that_cannot_be_metres_is_refused(size):
    with pytest.raises(InputError, match="must be in metres"):
        Footprint(size)


def test_a_tall_object_gets_no_spot_where_the_air_above_is_out_of_view():
    seen = scan(top(), eye=(0.3, 0.0, 1.0), target=(0.65, 0.0, HEIGHT))
    assert plan(seen, request={"height": 0.05}).candidates
    assert plan(seen, request={"height": 0.35}).reason.startswith("air")


def test_nor_under_something_that_gave_no_depth():
    lamp = slab((0.6, 0.9), (-0.2, 0.2), (HEIGHT + 0.15, HEIGHT + 0.17), kind=Kind.STANDING)
    seen = scan(top(), lamp, eye=(0.0, 0.0, 1.1))
    points = np.where((seen.instances == 3)[..., None], np.nan, seen.frame.points)
    seen = replace(seen, frame=replace(seen.frame, points=points))
    low, tall = (safe_cells(seen, plan(seen, request={"height": size})) for size in (0.05, 0.2))
    assert distance_to_box(low, (0.6, 0.9), (-0.2, 0.2)).min() <= 0
    assert distance_to_box(tall, (0.6, 0.9), (-0.2, 0.2)).min() > 0.02


@pytest.mark.parametrize(("height", "stands"), [(0.05, True), (0.25, False)])
def test_a_slope_rules_out_what_would_tip_on_it(height, stands):
    seen = scan(top())
    up = (inverse(seen.transform_cloud_to_world) @ turn("x", np.radians(9)))[:3, 2]
    seen = replace(seen, frame=replace(seen.frame, up=up))
    found = plan(seen, Footprint(0.035), {"height": height})
    assert bool(found.candidates) == stands
    assert stands or found.reason.startswith("slope")
