"""It neither lets go nor pushes when it must not. On the physics, with no ROS between."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import TOP, Desk, block, desk, raise_table, spot, stage_at

from clutter_perception.geometry import rigid
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.settings import ContactSettings
from placement_planner.faults import Code, Holder, Phase
from placement_planner.request import Footprint
from setdown.simulation.meshes import turn
from setdown.simulation.robot.hardware import DriveSettings
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.world_description import Intruder

HOVERING = rigid(translation=(0.0, 0.0, 0.05)) @ spot().pose
ON_SPOT = rigid(translation=(0.42, 0.1, TOP))
BLIND = {"descend_only": True, "scan": None}


def hovering(intruder=None, **options):
    stage = replace(stage_at(desk(), start=HOVERING), intruder=intruder)
    cell = Desk(stage=stage, **{"contact": ContactSettings(), **options})
    if intruder:
        cell.world.put_intruder(ON_SPOT)
    return cell


@pytest.mark.parametrize("rate", [0.4, 9.0])
def test_a_push_that_builds_slowly_meets_the_limit(rate):
    cell = Desk(tool_speed=0.01 if rate < 1 else 0.05)
    pushes = [0.0 if rate > 1 else 8.0]

    def grow():
        if cell.drives.is_moving:
            pushes.append(pushes[-1] + rate / 100)
            cell.push((0, pushes[-1], 0))

    cell.arm.observers.append(grow)
    assert cell.place().code == Code.FORCE_LIMIT and 12 < pushes[-1] < 18


def test_a_force_that_has_stayed_still_counts_in_the_next_goal():
    cell = Desk()
    assert cell.place(enter=cell.at(Phase.APPROACH, lambda: cell.push((0, 20, 0)))).code
    cell.idle(0.2)
    joints = cell.world.joints
    assert cell.place().code == Code.FORCE_LIMIT
    assert np.allclose(cell.world.joints, joints, atol=1e-4)
    cell.push((0, 0, 0))
    assert cell.place().code == Code.NONE


def test_a_soft_arm_that_creeps_still_feels_the_table():
    contact = ContactSettings(touch_speed=0.0003, touch_window=0.004)
    cell = hovering(contact=contact, hardware="franka")
    raise_table(cell.world, 0.002)
    assert cell.world.tool_stiffness() < 3000
    assert cell.place(**BLIND).code == Code.NONE
    assert cell.stands and cell.world.peak_force < 8


@pytest.mark.parametrize("pull", [-2.5, 2.5])
def test_a_cable_is_not_the_table(pull):
    cell = hovering()
    heights = []

    def enter(phase):
        cell.push((0, 0, pull if phase >= Phase.TOUCH else 0))
        heights.append(cell.world.thing_pose[2, 3] - TOP)

    assert cell.place(enter=enter, **BLIND).code == Code.NONE
    assert cell.stands and max(heights[-3:]) < 0.0003


def test_a_force_that_grows_with_time_and_not_with_travel_is_not_the_table():
    cell = hovering()

    def grow():
        began = cell.arm.now()
        cell.arm.observers.append(lambda: cell.push((0, 0, 5 * (cell.arm.now() - began))))

    outcome = cell.place(enter=cell.at(Phase.TOUCH, grow), **BLIND)
    assert outcome.code in (Code.OBSTACLE, Code.FORCE_LIMIT) and outcome.holder == Holder.GRIPPER


@pytest.mark.parametrize("seed", range(4))
def test_slow_noise_is_neither_the_table_nor_an_obstacle(seed):
    drives = DriveSettings(
        wrench_noise=(0.7, 1.0)[seed % 2], noise_memory=0.02, wrench_reversed=seed > 1
    )
    cell = hovering(drives=drives, seed=seed)
    forces = {}
    outcome = cell.place(
        enter=lambda phase: forces.update({phase: cell.world.contact_force}), **BLIND
    )
    assert outcome.code == Code.NONE, outcome.message
    assert cell.stands and forces[Phase.RELEASE] > 1 and cell.world.peak_force < 15


@pytest.mark.parametrize(
    ("intruder", "words"),
    [
        (Intruder((0.1, 0.1, 0.006), 2000.0), "softer than a table"),
        (Intruder((0.1, 0.1, 0.012)), "height_tolerance"),
    ],
)
def test_what_is_softer_or_higher_than_a_table_does_not_get_the_object(intruder, words):
    outcome = hovering(intruder).place(**BLIND)
    assert (outcome.code, outcome.holder) == (Code.OBSTACLE, Holder.GRIPPER)
    assert words in outcome.message


@pytest.mark.parametrize("is_table", [True, False])
def test_a_high_touch_is_settled_by_a_look_with_the_arm_out_of_the_view(is_table):
    stage = replace(stage_at(desk()), intruder=Intruder((0.05, 0.05, 0.015)))
    cell = Desk(stage=stage)
    cell.watch()
    raise_table(cell.world, 0.015 * is_table)
    phases = []

    def enter(phase):
        phases.append(phase)
        if phase == Phase.TOUCH and not is_table:
            cell.world.put_intruder(ON_SPOT)

    outcome = cell.place(enter=enter)
    assert Phase.BACK_OUT in phases
    assert (outcome.code == Code.NONE) == cell.stands == is_table, outcome.message


def test_a_second_look_renews_the_evidence():
    cell = Desk()
    cell.watch()
    raise_table(cell.world, 0.008)
    settings = cell.robot_model.settings
    evidence = replace(settings.evidence, max_evidence_age=22.0)
    cell.robot_model = RobotModel(cell.robot_model.robot, replace(settings, evidence=evidence))
    moments = {}
    outcome = cell.place(enter=lambda phase: moments.setdefault(phase, cell.arm.now()))
    assert outcome.code == Code.NONE, outcome.message
    assert moments[Phase.RELEASE] - moments[Phase.PLAN] > evidence.max_evidence_age


@pytest.mark.parametrize("latency", [0.1, 1.2])
def test_a_phone_that_is_slid_onto_the_spot_is_seen_however_late_the_scan(latency):
    cell = Desk(stage=replace(stage_at(desk()), intruder=Intruder((0.15, 0.075, 0.008))))
    cell.watch(latency)
    outcome = cell.place(enter=cell.at(Phase.DESCEND, lambda: cell.world.put_intruder(ON_SPOT)))
    assert (outcome.code, outcome.holder) == (Code.WAY_BLOCKED, Holder.GRIPPER)


def test_a_late_scan_is_masked_where_the_arm_was_and_not_where_it_is():
    cell = Desk()
    scans = []

    def enter(phase):
        if phase == Phase.APPROACH:
            scans.append(cell.scan(desk(block(0.42, 0.1, (0.04, 0.04, 0.0002)))))
        if phase == Phase.TOUCH:
            cell.arm.newest_scan = scans[0]

    assert cell.place(enter=enter).code == Code.WAY_BLOCKED


@pytest.mark.parametrize(("degrees", "code"), [(3, Code.NONE), (9, Code.NO_SPOT)])
def test_a_thin_can_is_not_left_on_a_slope(degrees, code):
    can = replace(PILL_BOTTLE, parts=((Footprint(0.035), 0.25),), grasp_height=0.11)
    cell = Desk(stage=stage_at(desk(), [can]))
    cell.world.model.opt.gravity = turn("y", np.radians(degrees))[:3, :3] @ (0, 0, -9.81)
    assert cell.place().code == code
    cell.idle(0.5)
    assert cell.stands == (code == Code.NONE)


def test_one_reading_in_the_middle_of_a_batch_counts():
    cell = Desk(hardware="ur")

    def spike():
        cell.arm.observers.append(lambda: cell.drives.wrenches[1][2].fill(30.0))

    assert cell.place(enter=cell.at(Phase.APPROACH, spike)).code == Code.FORCE_LIMIT
