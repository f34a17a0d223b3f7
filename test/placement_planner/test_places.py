"""From a rendered picture to spots on shelves, on things and beside them, judged by the scene."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.places import HOLDERS, TABLE_HEIGHT, cabinet, look, table_with

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest, Region, Side, Target
from placement_planner.targets import NamedObject, focus_of, locate_targets
from recognition.proposals.segments import standing_blobs
from setdown.simulation.materials import Material
from setdown.simulation.meshes import box, cylinder, sheet, turn
from setdown.simulation.scene import Body, Kind

RADIUS, HEIGHT = 0.033, 0.11
TIN = PlacementRequest(Footprint(2 * RADIUS), HEIGHT)
cabinet = cache(cabinet)


@cache
def segmenter():
    return Segmenter(SegmenterSettings())


class Planner:
    """For one picture. The stream spares the backbone a second look at it."""

    def __init__(self, seen):
        self.seen = seen
        segmenter().reset()

    def __call__(self, **fields):
        request = replace(TIN, **fields)
        self.segmentation = segmenter().segment_next(self.seen.frame, focus_of(request))
        return plan_placement(self.seen.frame, self.segmentation, request, PlannerSettings())

    def places(self, **fields):
        """The index of the true place under each spot; None for an unsafe one."""
        plan = self(**fields)
        assert plan.candidates, plan.reason
        return {self.seen.place_of(one.position, RADIUS, HEIGHT) for one in plan.candidates}

    def best(self, **fields):
        plan = self(**fields)
        assert plan.candidates, plan.reason
        return (
            self.seen.observation.transform_cloud_to_world
            @ plan.candidates[0].transform_object_to_cloud
        )

    def at(self, *point):
        return Target.at(self.seen.to_cloud(point))


def on_table(mesh, x, y, color=(0.8, 0.1, 0.1), lift=0.0):
    return Body(mesh, Material(color), rigid(translation=(x, y, TABLE_HEIGHT + lift)))


@pytest.mark.parametrize(("seed", "has_back", "has_tf"), [(1, True, False), (2, False, True)])
def test_every_board_gets_spots_and_a_preferred_point_picks_one(seed, has_back, has_tf):
    seen = cabinet(seed, has_back, has_tf)
    planner = Planner(seen)
    assert {0, 1, 2} <= planner.places() <= {0, 1, 2, 3}
    furniture = seen.observation.truth.ravel() <= Kind.SURFACE
    blobs = standing_blobs(seen.frame, planner.segmentation)
    assert blobs and sum(furniture[blob].sum() for blob in blobs) < 0.01 * furniture.sum()
    assert (
        planner.segmentation.labels[seen.observation.truth == Kind.FLAT] == Label.SURFACE
    ).sum() < 200
    for index, board in enumerate(seen.places[:3]):
        point = seen.to_cloud(board.pose[:3, 3] + (0, 0, 0.05))
        assert planner.places(preferred=Region(point)) == {index}


def test_a_shelf_that_is_too_low_says_so():
    seen = cabinet(1, True, False)
    lowest = seen.places[0]
    plan = Planner(seen)(height=lowest.room, preferred=Region(seen.to_cloud(lowest.pose[:3, 3])))
    assert plan.reason.startswith("ceiling") and "cm over the surface" in plan.reason


def test_a_point_on_a_board_that_was_not_seen_gets_no_spot_on_another():
    seen = cabinet(1, True, False)
    above_the_eye = seen.to_cloud(seen.places[3].pose[:3, 3])
    assert Planner(seen)(preferred=Region(above_the_eye, 0.5)).reason.startswith("shelf")


def test_a_category_picks_its_shelf_and_a_missing_name_lists_what_is_there():
    seen = cabinet(1, True, False)
    to_cloud = inverse(seen.observation.transform_cloud_to_world)
    thing = next(one for one in seen.things if seen.places[1].holds(one.pose[:3, 3], 0))
    objects = [NamedObject("cola", "drinks", 0.9, to_cloud @ thing.pose, 0.0)]
    planner = Planner(seen)
    drinks = locate_targets(replace(TIN, beside=Target("drinks")), objects).beside
    assert planner.places(beside=drinks) == {1}
    snacks = locate_targets(replace(TIN, beside=Target("snacks")), objects).beside
    assert (
        planner(beside=snacks).reason
        == "beside: no 'snacks' is in view; recognized are: cola (drinks)"
    )


def test_packing_goes_to_the_back_and_to_one_end():
    planner = Planner(look(on_table(box(0.02, 1.3, 0.3), 1.0, 0)))
    x, y = planner.best(pack=True)[:2, 3]
    assert x > 0.9 > 0.7 > planner.best()[0, 3] and abs(y) > 0.35


@pytest.mark.parametrize("kind", HOLDERS)
def test_a_thing_is_the_surface_only_when_asked_for(kind):
    seen = table_with(kind, 5 + HOLDERS.index(kind), has_tf=kind != "bin")
    planner = Planner(seen)
    assert planner.places(on=planner.at(*seen.places[0].pose[:3, 3])) == {0}
    assert planner.segmentation.surfaces[0].is_object
    assert planner.places() == {None}


def test_a_sheet_amid_a_mat_is_not_the_mat_and_a_newspaper_beside_it_is_none_of_it():
    mat = on_table(box(0.3, 0.4, 0.002), 0.75, 0, (0.1, 0.2, 0.6))
    slip = on_table(sheet(0.11, 0.12), 0.75, 0, (0.9, 0.9, 0.9), 0.0025)
    newspaper = on_table(sheet(0.4, 0.35), 0.75, 0.37, (0.85, 0.85, 0.8), 0.001)
    planner = Planner(look(mat, slip, newspaper))
    spots = [
        planner.seen.to_world(one.position)
        for one in planner(on=planner.at(0.75, 0, 0.742)).candidates
    ]
    offsets = np.abs(np.array(spots)[:, :2] - (0.75, 0))
    assert (offsets < (0.15 - RADIUS, 0.2 - RADIUS)).all()
    assert (np.linalg.norm(np.maximum(offsets - (0.055, 0.06), 0), axis=1) > RADIUS).all()


def test_what_is_tilted_or_small_or_the_floor_is_no_surface():
    ramp = on_table(box(0.25, 0.25, 0.01).moved(turn("y", -0.35)), 0.8, 0.25, lift=0.05)
    planner = Planner(look(ramp, on_table(cylinder(0.03, 0.1), 0.7, -0.2)))
    assert planner(on=planner.at(0.8, 0.25, 0.8)).reason.startswith("on")
    assert planner(on=planner.at(0.7, -0.2, 0.84)).reason.startswith("on")
    assert not planner(on=planner.at(1.9, 0.9, 0)).candidates


def test_fingers_that_find_no_room_in_a_bin_need_a_drop():
    walls = [on_table(box(0.01, 0.16, 0.06), 0.6 + side, 0) for side in (-0.075, 0.075)]
    walls += [on_table(box(0.16, 0.01, 0.06), 0.6, side) for side in (-0.075, 0.075)]
    planner = Planner(look(on_table(box(0.15, 0.15, 0.005), 0.6, 0), *walls, eye=(0.55, 0, 1.4)))
    wide = {"on": planner.at(0.6, 0, 0.745), "grasp_width": 0.16}
    assert "max_drop" in planner(**wide).reason
    assert planner.best(**wide, max_drop=0.07)[:2, 3] == pytest.approx((0.6, 0), abs=0.03)


def test_each_side_the_gap_and_the_yaw_are_as_the_robot_sees_them():
    planner = Planner(look(on_table(cylinder(0.035, 0.08), 0.8, 0.1)))
    can = planner.at(0.8, 0.1, 0.78)
    sides = {Side.LEFT: (0, 1), Side.RIGHT: (0, -1), Side.FRONT: (-1, 0), Side.BEHIND: (1, 0)}
    for side, direction in sides.items():
        offset = planner.best(beside=can, side=side, gap=0.08)[:2, 3] - (0.8, 0.1)
        assert offset == pytest.approx(np.multiply(direction, 0.035 + 0.08 + RADIUS), abs=0.03)
    for yaw in (0.2, -2.5):
        pose = planner.best(footprint=Footprint(0.12, 0.05), beside=can, yaw=yaw)
        assert np.arctan2(pose[1, 0], pose[0, 0]) == pytest.approx(yaw, abs=0.03)
        can_seen_from_it = transform_points(inverse(pose), np.array([0.8, 0.1, TABLE_HEIGHT]))
        assert np.hypot(*np.maximum(np.abs(can_seen_from_it[:2]) - (0.06, 0.025), 0)) > 0.035
    beyond = planner(beside=planner.at(0.46, 0, TABLE_HEIGHT), side=Side.FRONT)
    assert not beyond.candidates and beyond.reason.startswith(("beside", "edge"))


def test_a_second_table_gets_spots_only_when_it_is_pointed_at():
    other = Body(
        box(0.5, 0.6, 0.03), Material((0.6, 0.45, 0.3)), rigid(translation=(1.0, 1.05, 0.55))
    )
    planner = Planner(look(other, eye=(-0.2, 0.4, 1.5), target=(0.85, 0.45, 0.7)))
    assert planner.best()[2, 3] == pytest.approx(TABLE_HEIGHT, abs=0.01)
    point = planner.seen.to_cloud((1.0, 1.1, 0.58))
    assert planner.best(preferred=Region(point))[:3, 3] == pytest.approx((1.0, 1.1, 0.58), abs=0.04)


@pytest.mark.parametrize(
    "fields",
    [{"side": Side.LEFT}, {"gap": 0.1}, {"max_drop": -0.1}, {"max_drop": 5.0}, {"yaw": np.nan}],
)
def test_a_request_that_makes_no_sense_is_refused(fields):
    with pytest.raises(InputError):
        replace(TIN, **fields)


def test_beside_a_can_does_not_mean_beside_the_papers_that_touch_it():
    can = on_table(cylinder(0.03, 0.12), 0.75, -0.1)
    paper = on_table(sheet(0.2, 0.2), 0.75, 0.02, (0.9, 0.9, 0.9), 0.001)
    planner = Planner(look(can, paper))
    assert not planner(beside=planner.at(0.75, -0.1, 0.8), side=Side.LEFT).candidates
    assert planner(beside=planner.at(0.75, -0.1, 0.8), side=Side.RIGHT).candidates


@pytest.mark.parametrize(("height", "margin"), [(0.005, (0.0, 0.03)), (0.1, (0.03, 0.06))])
def test_the_edge_margin_holds_only_where_something_could_fall_off(height, margin):
    planner = Planner(look(on_table(box(0.26, 0.26, height), 0.7, 0), eye=(0.3, 0, 1.4)))
    plan = planner(on=planner.at(0.7, 0, TABLE_HEIGHT + height))
    cells = np.argwhere(plan.scores > 0) * 0.01 + 0.005
    places = transform_points(plan.table_map.transform_grid_to_cloud, np.insert(cells, 2, 0, 1))
    farthest = np.abs(planner.seen.to_world(places)[:, :2] - (0.7, 0)).max()
    assert margin[0] < 0.13 - RADIUS - farthest < margin[1]


def test_a_known_arm_is_sent_where_it_is_soft_and_on_its_own_side():
    planner = Planner(look())
    planner()
    robot, hand = (planner.seen.to_cloud((x, y, 0.7)) for x, y in ((0.0, 0.0), (0.1, -0.4)))
    request = replace(TIN, robot=robot, hand=hand, is_way_checked=True)
    settings = PlannerSettings(reach=1.1)
    plan = plan_placement(planner.seen.frame, planner.segmentation, request, settings)
    x, y, _ = planner.seen.to_world(plan.candidates[0].position)
    assert 0.7 < np.hypot(x, y) < 0.9 and y < -0.1
