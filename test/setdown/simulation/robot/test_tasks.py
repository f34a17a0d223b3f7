"""The simulator's cabinets, containers and handed-over objects."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import TOP, Desk, desk, spot, stage_at
from support.recognition import need_weights

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.faults import Code, Phase
from recognition.recognizer import Recognizer, RecognizerSettings
from setdown.bench.placement import Design, setup_of
from setdown.simulation.cabinets import Cabinet
from setdown.simulation.contents import household, standing
from setdown.simulation.contents.groceries import random_products
from setdown.simulation.generator import cabinet_scene
from setdown.simulation.meshes import box
from setdown.simulation.robot import storing
from setdown.simulation.robot.choice import own_robot
from setdown.simulation.robot.collisions import CollisionWatch
from setdown.simulation.robot.handover import handed_over
from setdown.simulation.robot.hardware import STIFFNESS
from setdown.simulation.robot.scanned_room import scanned_room
from setdown.simulation.robot.sensors import observe
from setdown.simulation.robot.tasks import random_task
from setdown.simulation.robot.trial import Trial
from setdown.simulation.robot.world_description import model_of
from setdown.simulation.scene import Body

ROBOT = model_of(own_robot().description)


def setup_for(task):
    return setup_of(Design(0, own_robot(), None, STIFFNESS, task, "rgbd"))


@pytest.mark.parametrize(("make", "max_drop"), [(standing.bowl, 0.0), (household.cutlery, 0.04)])
def test_a_bowl_is_held_by_its_rim_and_cutlery_by_its_handle(make, max_drop):
    thing = handed_over(make(np.random.default_rng(3)), ROBOT, 0.6)
    assert thing.width < 0.021
    cell = Desk(stage=stage_at(desk(), [thing], None))
    held = replace(thing.held, request=replace(thing.held.request, max_drop=max_drop))
    outcome = cell.place(spot(0.42, 0.1), held=held)
    cell.idle(0.5)
    assert outcome.code == Code.NONE and cell.stands, outcome.message


def test_a_bowl_that_turns_in_the_grip_does_not_make_the_tray_seem_soft(data):
    need_weights()
    trial = Trial(setup_of(Design(520, own_robot(), data, STIFFNESS, "tray", "")), 520, 5)
    record = trial.run("default")
    assert trial.thing.kind == "bowl" and record["upright"], record["message"]


def test_what_no_hand_could_hold_is_refused():
    with pytest.raises(InputError, match="cannot hold a box that is 20 cm wide"):
        handed_over(Body(box(0.3, 0.2, 0.1), name="box"), ROBOT, 0.6)


def test_a_touch_of_a_wall_is_a_collision():
    wall = np.array([[(0.36, -0.3, TOP), (0.38, 0.3, TOP + 0.4)]])
    cell = Desk(stage=replace(stage_at(desk()), fixed=wall))
    watch = CollisionWatch(cell.world)
    cell.arm.observers.append(watch.update)
    watch.phase = Phase.APPROACH
    cell.idle(0.1)
    assert not watch.has_struck
    cell.place()
    assert watch.has_struck


@pytest.mark.parametrize("task", ["shelf", "tray", "bin", "beside"])
def test_each_task_ends_where_it_was_asked_to(task):
    trial = Trial(setup_for(task), 0, 1)
    record = trial.run("default")
    assert record.get("upright") and not record["collision"], record
    for shift in ((0.0, 0.0, -0.25), (0.0, 0.7, 0.0)):
        assert not trial.task.is_where_asked(rigid(translation=shift) @ trial.world.thing_pose)


@pytest.mark.parametrize("seed", range(4))
def test_a_cabinets_boards_are_25_to_40_cm_apart_and_its_things_fit_between_them(seed):
    scene = random_task("shelf", 0, ROBOT, False, np.random.default_rng(seed)).scene
    heights = np.array([board.height for board in scene.cabinet.boards])
    assert np.abs(np.diff(heights) - 0.325).max() <= 0.075
    for body in scene.clutter:
        assert len({*np.searchsorted(heights - 0.01, body.vertices[:, 2])}) == 1


def test_the_air_under_a_scanned_board_is_not_solid():
    rng = np.random.default_rng(0)
    cabinet = Cabinet.build(np.array([0.4, 0.7, 1.0, 1.3]), (0.35, 0.8), 0.6)
    seen = observe(cabinet_scene(cabinet, 0.0, rng), "rgbd", rng)
    room = scanned_room(seen.frame, Segmenter(SegmenterSettings()).segment(seen.frame))
    to_room = room.transform_camera_to_world @ inverse(seen.transform_cloud_to_world)
    boxes = room.stage.fixed

    def distance(place):
        point = (to_room @ (*place, 1))[:3]
        return np.linalg.norm(point.clip(boxes[:, 0], boxes[:, 1]) - point, axis=1).min()

    assert distance((0.7, 0.0, 0.85)) > 0.1
    assert distance((0.95, 0.0, 0.78)) < 0.02


def test_a_grocery_goes_on_the_shelf_of_its_kind(tmp_path, monkeypatch):
    need_weights()
    monkeypatch.setattr(storing, "EACH", 1)
    monkeypatch.setattr(storing, "TURNS", np.radians([0, 90, 180, 270]))
    monkeypatch.setattr(storing, "SIZES", ["tins"])
    rng = np.random.default_rng(0)
    products = random_products(rng)
    storing.enroll_products([one for one in products if one.category == "tins"], tmp_path, rng)
    recognizer = Recognizer(RecognizerSettings(objects=str(tmp_path)))
    result = storing.Storing(setup_for("shelf"), products, recognizer, 0, 0).run()
    verdicts = [(one["stored"], one["fell"]) for one in result["groceries"]]
    assert verdicts == [(True, 0)], result
