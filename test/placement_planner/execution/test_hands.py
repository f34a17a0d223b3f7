"""Real hands, and the sensors that a goal needs. On the physics, with no ROS between."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import BASE_DROP, Desk, description_of, desk, spot, stage_at

from clutter_perception.geometry import inverse, rigid
from clutter_perception.robot.description import Robot
from placement_planner.execution.grasp import check_fit, measured
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Holder, Phase
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.robot.held_object import HeldObject
from setdown.simulation.robot.grasps import fitted
from setdown.simulation.robot.hardware import DriveSettings
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.world_description import model_of

YAWS = tuple(np.radians(range(-90, 90, 30)))
BOX = replace(PILL_BOTTLE, parts=((Footprint(0.04, 0.05), 0.064),))


def test_a_hand_that_queues_gets_one_command():
    cell = Desk(hardware="franka")
    grip, commands = cell.arm.grip, []
    cell.arm.grip = lambda position: commands.append(grip(position)) or commands[-1]
    assert cell.place().holder == Holder.TABLE
    assert len(commands) == 1 and not commands[0].is_outstanding and cell.stands


def test_nobody_knows_who_holds_the_object_while_a_command_is_outstanding():
    cell = Desk(hardware="franka")
    update = cell.drives.gripper.update
    cell.drives.gripper.update = lambda now: None
    for _ in range(2):
        outcome = cell.place()
        assert (outcome.code, outcome.holder) == (Code.GRIPPER_FAULT, Holder.UNKNOWN)
    cell.drives.gripper.update = update
    cell.idle(1.5)
    assert cell.stands


def test_a_robotiq_closes_along_x_and_the_box_is_set_down_as_it_was_planned(data):
    arm = (data / "robots" / "ur5e_robotiq.urdf", "base_link", "grasp_link")
    mount = fitted(BOX, model_of(description_of(arm))).mount
    box = replace(BOX, grasp_height=0.032, pitch=np.radians(35), mount=rigid(mount[:3, :3]))
    cell = Desk(stage=stage_at(desk(), [box], arm=arm), hardware="ur")
    outcome = cell.place(
        spot(0.5, 0.1, YAWS), held=HeldObject(PlacementRequest(box.footprint, 0.064))
    )
    assert cell.stands, outcome.message
    assert abs(outcome.pose[:3, 0] @ cell.world.thing_pose[:3, 0]) > 0.99


def test_an_object_through_a_frankas_palm_is_refused_unless_the_scan_shows_where_it_is(data):
    arm = (data / "robots" / "fr3_hand.urdf", "fr3_link0", "fr3_hand_tcp")
    can = replace(PILL_BOTTLE, parts=((Footprint(0.045), 0.12),))
    can = replace(fitted(can, model_of(description_of(arm))), pitch=np.pi / 2, grasp_height=0.1)
    cell = Desk(stage=stage_at(desk(), [can], arm=arm), hardware="franka")
    said = HeldObject(PlacementRequest(can.footprint, 0.12))
    outcome = cell.place(spot(0.5, 0.1, YAWS), held=said, dry_run=True)
    assert outcome.code == Code.INVALID_REQUEST and "palm" in outcome.message
    shown = cell.scan(desk().with_bodies(cell.world.bodies()))
    robot_model = cell.robot_model
    assumed = said.grasped(robot_model.tool_pose(shown.positions), np.eye(3)[2], (0, 1, 0))
    found = measured(robot_model, assumed, shown)
    check_fit(robot_model, found, shown.positions)
    assert (inverse(can.grasp) @ found.grasp)[2, 3] == pytest.approx(0, abs=0.005)


def test_an_object_that_hangs_lower_than_was_said_is_measured():
    tall = replace(PILL_BOTTLE, parts=((Footprint(0.045), 0.16),), grasp_height=0.13)
    start = rigid(translation=(0.4, -0.1, BASE_DROP + 0.06))
    cell = Desk(stage=stage_at(desk(), [tall], start=start))
    shown = cell.scan(desk().with_bodies(cell.world.bodies()))
    cell.place(held=HeldObject(tall.held.request), scan=shown)
    assert cell.stands
    assert (inverse(tall.grasp) @ cell.jobs[0].held.grasp)[2, 3] == pytest.approx(0, abs=0.005)


def test_a_retry_keeps_the_grasp():
    cell = Desk(stage=stage_at(desk(), [replace(PILL_BOTTLE, parts=((Footprint(0.045), 0.1),))]))
    said = HeldObject(PlacementRequest(Footprint(0.045)))
    cell.after(1.0, lambda: cell.push((0, 30, 0)))
    assert cell.place(held=said).code == Code.FORCE_LIMIT
    cell.push((0, 0, 0))
    cell.idle(0.2)
    assert cell.place(held=said, dry_run=True).code == Code.NONE
    assert np.array_equal(cell.jobs[0].held.grasp, cell.jobs[1].held.grasp)


def test_a_finger_whose_state_has_stopped_stops_the_arm():
    cell = Desk()
    cell.after(0.5, lambda: cell.drives.silent_joints.add("finger_joint"))
    outcome = cell.place()
    assert outcome.code == Code.SENSOR_FAULT and "finger_joint" in outcome.message


def test_a_limb_with_no_state_is_not_taken_to_be_at_zero():
    cell = Desk()
    limb = """<link name="limb"><collision><origin xyz="-0.3 0 0"/>
        <geometry><sphere radius="0.04"/></geometry></collision></link>
      <joint name="swing" type="continuous"><parent link="base_link"/><child link="limb"/></joint>"""
    robot = cell.world.stage.description
    urdf = robot.urdf.replace("</robot>", f"{limb}</robot>")
    cell.robot_model = RobotModel(Robot(urdf, robot.srdf), cell.robot_model.settings)
    outcome = cell.place(dry_run=True)
    assert outcome.code == Code.NOT_READY and "swing" in outcome.message


@pytest.mark.parametrize("fault", ["silent", "frozen"])
def test_a_dry_run_needs_a_live_wrench(fault):
    cell = Desk(drives=DriveSettings(wrench_fault=fault))
    assert cell.place(dry_run=True).code == Code.SENSOR_FAULT


def test_a_wrong_footprint_does_not_mean_an_empty_hand():
    cell = Desk()
    outcome = cell.place(held=HeldObject(PlacementRequest(Footprint(0.02))))
    assert (outcome.code, outcome.holder) == (Code.NOT_HOLDING, Holder.UNKNOWN)
    cell.place()
    phases = []
    assert cell.place(enter=phases.append).holder == Holder.NOBODY and phases == [Phase.PLAN]
