"""What must succeed, on the physics with no ROS between."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import NEAR, TOP, Desk, block, desk, raise_table, spot, stage_at

from clutter_perception.geometry import rigid
from placement_planner.execution.arm import JointStates
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.faults import Code, Holder, Phase
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.robot.held_object import HeldObject
from setdown.simulation.meshes import turn
from setdown.simulation.robot.hardware import DriveSettings
from setdown.simulation.robot.objects import PILL_BOTTLE, random_thing
from setdown.simulation.robot.world import World


def succeeds(cell, *spots, **options):
    outcome = cell.place(*spots, **options)
    assert outcome.code == Code.NONE, outcome.message
    assert cell.stands and cell.world.peak_force < 15
    return outcome


@pytest.mark.parametrize("height", [-0.01, 0.01])
def test_a_20_g_object_on_a_table_that_is_off_with_a_bias_that_drifts(height):
    stage = stage_at(desk(), [replace(PILL_BOTTLE, mass=0.02)], sensor_rpy=(1.0, 2.0, 3.0))
    drives = DriveSettings(wrench_bias=4.0, bias_drift=0.4, wrench_reversed=height > 0)
    cell = Desk(stage=stage, drives=drives, contact=ContactSettings())
    raise_table(cell.world, height)
    at_release = {}
    outcome = succeeds(
        cell,
        enter=lambda phase: at_release.update(
            {phase: (cell.world.contact_force, cell.world.thing_pose)}
        ),
    )
    assert at_release[Phase.RELEASE][0] > 1.0
    assert np.allclose(at_release[Phase.RELEASE][1][:3, 3], cell.world.thing_pose[:3, 3], atol=2e-4)
    assert outcome.pose[2, 3] - spot().pose[2, 3] == pytest.approx(height, abs=0.001)


def test_a_heavy_bottle_is_let_go_only_when_the_table_bears_most_of_it():
    bottle = replace(random_thing("tall bottle", np.random.default_rng(0)), mass=0.6)
    cell, forces = Desk(stage=stage_at(desk(), [bottle], start=None)), {}
    succeeds(cell, enter=lambda phase: forces.update({phase: cell.world.contact_force}))
    assert forces[Phase.RELEASE] > 0.6 * 0.6 * 9.81


@pytest.mark.parametrize("height", [0.026, 0.042])
def test_something_unseen_under_the_object_is_met_gently(height):
    place = spot(0.3, -0.2)
    stage = stage_at(desk(), start=rigid(translation=(0.0, 0.0, 0.05)) @ place.pose)
    stage = replace(stage, fixed=np.array([[(0.27, -0.23, TOP), (0.33, -0.17, TOP + height)]]))
    cell = Desk(stage=stage, contact=ContactSettings())
    outcome = cell.place(place, descend_only=True, scan=None)
    assert (outcome.code, outcome.holder) == (Code.OBSTACLE, Holder.GRIPPER)
    assert cell.world.tool_stiffness() > 30_000 and 2 < cell.world.peak_force < 12


def test_a_wrist_that_starts_near_pi_does_not_spin():
    flip = turn("z", np.pi)
    cell = Desk()
    start = cell.world.joints + np.array([0, 0, 0, 0, 0, np.pi])
    cell = Desk(stage=replace(cell.world.stage, start=start))
    cell.world.put_thing(cell.world.pose_of("tool") @ flip @ PILL_BOTTLE.grasp)
    read, rolls = cell.arm.joints, []

    def wrapped():
        positions, stamps = read()
        rolls.append(positions["wrist_roll_joint"])
        roll = (rolls[-1] + np.pi) % (2 * np.pi) - np.pi
        return JointStates({**positions, "wrist_roll_joint": roll}, stamps)

    cell.arm.joints = wrapped
    succeeds(
        cell,
        spot(0.42, 0.1),
        held=replace(cell.held, transform_object_to_tool=flip @ PILL_BOTTLE.grasp),
    )
    assert (
        min(np.cos(rolls)) < -0.999 and np.ptp(np.sign(np.sin(rolls))) == 2 and np.ptp(rolls) < 1.0
    )


def test_a_request_needs_only_the_footprint():
    thing = replace(PILL_BOTTLE, parts=((Footprint(0.045), 0.1),))
    succeeds(
        Desk(stage=stage_at(desk(), [thing])), held=HeldObject(PlacementRequest(Footprint(0.045)))
    )


def test_a_new_server_lifts_an_object_that_was_left_on_the_table():
    low = rigid(NEAR[:3, :3], (0.4, -0.15, spot().pose[2, 3]))
    cell = Desk(stage=stage_at(desk(), start=low))
    succeeds(cell)
    first, lifted = cell.robot_model.chain.tool_pose(cell.jobs[0].motion_plan.back_out[[0, -1]])[
        :, :3, 3
    ]
    assert np.allclose(lifted - first, (0, 0, 0.05), atol=1e-3)


def test_the_wrong_sign_keeps_the_hand_shut():
    cell = Desk(contact=ContactSettings(wrench_sign=-1))
    outcome = cell.place()
    assert (outcome.code, outcome.holder) == (
        Code.OBSTACLE,
        Holder.GRIPPER,
    ) and "wrench_sign" in outcome.message


def test_paper_that_is_laid_on_the_spot_stops_the_arm():
    cell = Desk()

    def lay_paper(phase):
        if phase == Phase.APPROACH:
            scan = cell.scan(desk(block(0.42, 0.1, (0.2, 0.15, 0.0002))))
            cell.arm.scan = lambda: scan

    assert "laid on the spot" in cell.place(enter=lay_paper).message


def test_evidence_that_grows_too_old_stops_the_arm():
    cell = Desk()
    cell.robot_model.settings = replace(
        cell.robot_model.settings, evidence=EvidenceSettings(max_evidence_age=3.0)
    )
    outcome = cell.place()
    assert (outcome.code, outcome.holder) == (Code.NO_SCAN, Holder.GRIPPER)
    assert cell.world.thing_pose[2, 3] > TOP + 0.01


def test_the_simulated_arm_is_as_stiff_as_the_benchmark_says():
    world = World(stage_at(desk(), start=spot(0.6, 0.0).pose))
    chain, forces = world.chain, []
    pose = chain.tool_pose(world.joints)
    for depth in (0.0003, 0.0006):
        target = chain.solve(rigid(translation=(0.0, 0.0, -depth)) @ pose, world.joints)
        for _ in range(40):
            world.step(target, np.zeros(6))
        forces.append(world.contact_force)
    assert (forces[1] - forces[0]) / 0.0003 > max(10_000, 0.7 * world.tool_stiffness())


def test_fingers_that_jam_half_open_leave_the_arm_where_it_is():
    cell = Desk()
    grip = cell.arm.grip
    cell.arm.grip = lambda position: grip(min(position, PILL_BOTTLE.width / 2 + 0.003))
    outcome = cell.place()
    assert (outcome.code, outcome.holder) == (Code.GRIPPER_FAULT, Holder.TABLE)
    joints = cell.world.joints
    assert cell.place().code == Code.NOT_HOLDING
    assert cell.stands and np.allclose(cell.world.joints, joints, atol=1e-4)
