"""The arm moves only while a live server guards it. On the physics, with no ROS between."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import TOP, Desk, block, desk, spot, stage_at
from support.robots import chosen

from clutter_perception.geometry import rigid
from placement_planner.execution.arm import Command, Status
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.faults import Code, Fault, Holder, Phase
from setdown.simulation.robot.hardware import HARDWARE, DriveSettings
from setdown.simulation.robot.objects import PILL_BOTTLE


def cancel(cell):
    def raise_it():
        raise Fault(Code.CANCELED, "canceled")

    cell.arm.check_wanted = raise_it


def stopped_in_the_descent(**options):
    cell = Desk(**options)
    assert cell.place(enter=cell.at(Phase.TOUCH, lambda: cancel(cell))).code == Code.CANCELED
    cell.arm.check_wanted = lambda: None
    cell.idle(0.1)
    return cell


@pytest.mark.parametrize("hardware", HARDWARE)
def test_all_that_is_sent_ends_at_rest_nearby_and_yet_the_motion_is_smooth(hardware):
    contact = chosen(hardware).settings.contact
    cell = Desk(stage=stage_at(desk(), start=None), hardware=hardware, contact=contact)
    chain, move, phases = cell.world.chain, cell.arm.move, [Phase.IDLE]
    reaches = {phase: [0.0] for phase in Phase}
    set_points = []

    def measure(trajectory):
        assert not trajectory.velocities[-1].any()
        # Friction and play keep a geared arm behind its set point, without any force on the table.
        start = cell.world.joints if contact.contact_source == "wrench" else trajectory.positions[0]
        here, end = chain.tool_pose(np.array([start, trajectory.positions[-1]]))
        reaches[phases[-1]].append(np.linalg.norm((end - here)[:3, 3]))
        if phases[-1] == Phase.TOUCH and hardware != "franka" and end[2, 3] < here[2, 3]:
            force = reaches[Phase.TOUCH][-1] * cell.world.tool_stiffness()
            assert force < contact.force_limit + 0.5
        return move(trajectory)

    cell.arm.move = measure
    step = cell.world.step
    cell.world.step = lambda *state: set_points.append((phases[-1], state[0])) or step(*state)
    assert cell.place(enter=phases.append).code == Code.NONE
    assert 0.015 < max(map(max, reaches.values())) < 0.035
    places = chain.tool_pose(np.array([q for phase, q in set_points if phase == Phase.APPROACH]))
    speeds = np.linalg.norm(np.diff(places[:, :3, 3], axis=0), axis=1) / 0.01
    assert speeds.max() > 0.2
    speeds = speeds[3 * (hardware == "hobby") :]  # Its first set point is a guess from the sag.
    assert np.abs(np.diff(speeds)).max() / 0.01 < (2.5 if hardware != "franka" else 8)


def test_a_server_that_falls_behind_lets_the_arm_rest_and_then_goes_on():
    cell = Desk()
    wait, calls = cell.arm.wait, iter(range(10**6))
    cell.arm.wait = lambda: cell.idle(0.12 * (next(calls) % 70 == 69)) or wait()
    assert cell.place().code == Code.NONE and cell.stands


def test_a_cancel_that_is_rejected_is_followed_by_a_hold():
    cell = Desk(drives=DriveSettings(speed_slider=0.1))
    cell.drives.controller.accepts_cancel = False
    cell.after(1.5, lambda: cancel(cell))
    outcome = cell.place()
    joints = cell.world.joints
    cell.idle(1.0)
    assert outcome.code == Code.CANCELED and np.allclose(cell.world.joints, joints, atol=1e-3)


def test_a_soft_arm_that_is_stopped_just_over_the_table_does_not_sink_onto_it():
    heavy = replace(PILL_BOTTLE, mass=0.6)
    cell = Desk(stage=stage_at(desk(), [heavy]), hardware="franka")
    cell.arm.observers.append(lambda: cell.world.thing_clearance < 0.002 and cancel(cell))
    assert cell.place().code == Code.CANCELED
    cell.idle(1.0)
    assert cell.world.peak_force < 0.1


def test_a_stop_that_cannot_be_confirmed_is_reported():
    cell = Desk(drives=DriveSettings(speed_slider=0.02))

    def go_deaf():
        cancel(cell)
        cell.drives.controller.accepts_cancel = False
        cell.arm.move = lambda trajectory: Command()

    cell.after(1.0, go_deaf)
    outcome = cell.place()
    assert outcome.code == Code.CONTROLLER_FAULT and "not seen to stop" in outcome.message


def test_a_controller_that_reports_success_short_of_the_goal_is_not_believed():
    cell = Desk()
    move, chain = cell.arm.move, cell.world.chain

    def falls_short(trajectory):
        is_near = chain.tool_pose(trajectory.positions[-1])[1, 3] > 0.086
        return Command(Status.SUCCEEDED) if is_near else move(trajectory)

    cell.arm.move = falls_short
    phases = []
    assert cell.place(enter=phases.append).code == Code.CONTROLLER_FAULT
    assert phases[-1] == Phase.APPROACH


def test_a_speed_slider_slows_the_arm_and_runs_out_no_clock():
    seconds = []
    for slider in (1.0, 0.2):
        cell = Desk(drives=DriveSettings(speed_slider=slider), hardware="ur", carry_height=0.0)
        evidence = EvidenceSettings(max_evidence_age=20.0, look_timeout=0.0)
        cell.robot_model.settings = replace(cell.robot_model.settings, evidence=evidence)
        times = {}
        outcome = cell.place(enter=lambda phase: times.update({phase: cell.arm.now()}))  # noqa: B023
        assert outcome.code == Code.NONE, outcome.message
        seconds.append(times[Phase.DESCEND] - times[Phase.APPROACH])
    assert times[Phase.RELEASE] - times[Phase.PLAN] > 20 and 4 < seconds[1] / seconds[0] < 5.5


def test_the_arm_backs_out_only_for_a_goal_that_it_takes():
    cell = stopped_in_the_descent()
    joints = cell.world.joints
    assert cell.place(spot(1.5, 0.0)).code == Code.UNREACHABLE
    assert np.allclose(cell.world.joints, joints, atol=1e-4)
    phases = []
    assert cell.place(enter=phases.append).code == Code.NONE and phases[1] == Phase.BACK_OUT


@pytest.mark.parametrize("blocker", ["keep_out", "scan"])
def test_backing_out_is_checked_like_any_motion(blocker):
    cell = stopped_in_the_descent()
    joints = cell.world.joints
    options = {"scan": cell.scan(desk(block(0.42, 0.1, (0.05, 0.05, 0.01), z=0.17)))}
    if blocker == "keep_out":
        motion = replace(
            cell.robot_model.settings.motion, keep_out=("0.4 0.08 0.28 0.44 0.12 0.29",)
        )
        cell.robot_model.settings = replace(cell.robot_model.settings, motion=motion)
        options = {}
    outcome = cell.place(**options)
    assert outcome.code == Code.UNREACHABLE, outcome.message
    assert np.allclose(cell.world.joints, joints, atol=1e-4)


@pytest.mark.parametrize(("y", "code"), [(0.1, Code.WAY_BLOCKED), (0.4, Code.NONE)])
def test_a_keep_out_box_that_is_set_during_the_motion_counts(y, code):
    cell = Desk()
    box = f"0.41 {y} 0.15 0.43 {y + 0.01} 0.17"
    cell.after(0.6, lambda: setattr(cell.arm, "boxes", (box,)))
    assert cell.place().code == code


def test_the_descent_alone_has_a_bounded_drop():
    cell = Desk(stage=stage_at(desk(), start=rigid(translation=(0.0, 0.0, 0.2)) @ spot().pose))
    outcome = cell.place(descend_only=True, scan=None)
    assert (outcome.code, outcome.holder) == (Code.INVALID_REQUEST, Holder.GRIPPER)
    assert cell.world.thing_pose[2, 3] > TOP + 0.19


def test_the_arm_rests_neither_at_a_corner_nor_on_its_way_down():
    cell = Desk(stage=stage_at(desk(), start=None), contact=ContactSettings())
    phases, places = [Phase.IDLE], {phase: [] for phase in Phase}
    cell.arm.observers.append(lambda: places[phases[-1]].append(cell.world.thing_pose[:3, 3]))
    assert cell.place(enter=phases.append).code == Code.NONE
    crossing = np.array(places[Phase.APPROACH])
    assert crossing[:, 2].max() > TOP + 0.22
    assert np.linalg.norm(np.diff(crossing[30:-40], axis=0), axis=1).min() / 0.01 > 0.1
    heights = np.array(places[Phase.DESCEND] + places[Phase.TOUCH])[:, 2] - TOP
    speeds = (heights[:-5] - heights[5:]) / 0.05
    above, within = (speeds[np.abs(heights[5:] - middle) < 0.01] for middle in (0.035, 0.011))
    assert speeds[(heights[5:] < 0.045) & (heights[5:] > 0.001)].min() > 0.5 * np.median(within)
    assert np.median(above) > 1.3 * np.median(within)


def test_a_hand_that_is_jolted_as_it_lets_go_reports_no_success_unless_a_scan_confirms_it():
    cell = Desk(hardware="franka", contact=ContactSettings(force_limit=100.0))
    outcome = cell.place(enter=cell.at(Phase.WITHDRAW, lambda: cell.push((0.0, 40.0, 0.0))))
    assert outcome.code == Code.NOT_STANDING and "jolted" in outcome.message
