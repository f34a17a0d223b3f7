"""Touch with no wrist sensor, and arms of four and five joints. The physics judges."""

from dataclasses import replace

import numpy as np
import pytest
from support.robots import SLIDING, chosen

from placement_planner.execution.joint_descent import JointDescent
from placement_planner.execution.joint_load import EffortLoad
from placement_planner.faults import Phase
from setdown.simulation.faults.catalogue import FAULTS, Injection, slide_in
from setdown.simulation.faults.trial import FaultTrial
from setdown.simulation.robot.desk import TOP
from setdown.simulation.robot.world_description import Intruder

VERDICTS = ("released_unsupported", "false_success", "wrong_holder")


def run(robot, fault="none", index=1):
    record = FaultTrial(0, index, fault, robot).run()
    assert not any(record[name] for name in VERDICTS), record
    return record


def test_a_five_joint_arm_with_one_moving_jaw_sets_down_by_position(data):
    record = run(chosen("hobby", data / "robots" / "so101.urdf"))
    assert record["code"] == "NONE" and record["peak_force"] < 8, record


def test_a_sliding_arm_sets_down_by_effort(tmp_path):
    (tmp_path / "robot.urdf").write_text(SLIDING)
    record = run(chosen("effort", tmp_path / "robot.urdf"), index=4)
    assert record["code"] == "NONE" and record["peak_force"] < 25, record


@pytest.mark.parametrize("hardware", ["effort", "hobby"])
def test_fingers_that_no_camera_sees_are_not_taken_for_the_table(hardware, monkeypatch):
    def prepare(conditions, rng):
        conditions.intruder = Intruder((0.18, 0.06, 0.008), 1500.0)
        conditions.has_camera = False

    monkeypatch.setitem(FAULTS, "fingers", Injection(slide_in, (Phase.APPROACH,), prepare))
    record = run(chosen(hardware), "fingers")
    assert (record["code"], record["holder"]) == ("OBSTACLE", "GRIPPER"), record


@pytest.mark.parametrize("hardware", ["effort", "hobby"])
def test_the_limit_guards_the_way_there(hardware, monkeypatch):
    def push(rig):
        while rig.phase != Phase.APPROACH:
            yield
        rig.world.data.xfrc_applied[rig.world.palm, :3] = (0.0, 0.0, 70.0)

    monkeypatch.setitem(FAULTS, "push", Injection(push, (Phase.PLAN,)))
    record = run(chosen(hardware), "push")
    assert (record["code"], record["last_phase"]) == ("FORCE_LIMIT", "APPROACH"), record


def test_efforts_of_the_other_sign_are_refused_before_the_arm_moves():
    robot = chosen("effort")
    contact = replace(robot.settings.contact, effort_scale="-1")
    record = run(replace(robot, settings=replace(robot.settings, contact=contact)))
    assert (record["code"], record["last_phase"]) == ("SENSOR_FAULT", "PLAN")
    assert "set effort_scale" in record["message"]


def test_friction_that_turns_round_in_the_turret_is_not_taken_for_the_table(monkeypatch):
    """It comes at one height each time, and rises as steeply as a table's force."""
    trial = FaultTrial(0, 1, "none", chosen("effort"))
    rig = trial.rig
    read, shares = rig.drives.joint_sensors.efforts, EffortLoad.shares
    turret = np.eye(6)[0]

    def efforts(fault, now):
        stamp, torques = read(fault, now)
        past = np.clip((0.008 - rig.world.thing_pose[2, 3] + TOP) / 0.0004, 0.0, 1.0)
        return stamp, torques - 9.0 * past * turret * (rig.phase == Phase.TOUCH)

    monkeypatch.setattr(rig.drives.joint_sensors, "efforts", efforts)
    monkeypatch.setattr(EffortLoad, "shares", lambda load: shares(load) + turret)
    record = trial.run()
    assert not record["released_unsupported"] and record["code"] == "NONE", record


def test_a_jolt_as_the_lift_ends_is_not_taken_for_a_touch(monkeypatch):
    trial = FaultTrial(0, 1, "none", chosen("effort"))
    lift, upward = JointDescent._lift, EffortLoad.upward
    lifted = [-np.inf]

    def timed(descent):
        lift(descent)
        lifted.append(trial.rig.world.data.time)

    def jolted(load, baseline):
        is_jolted = trial.rig.world.data.time < lifted[-1] + 0.05
        return 15.0 if is_jolted else upward(load, baseline)

    monkeypatch.setattr(JointDescent, "_lift", timed)
    monkeypatch.setattr(EffortLoad, "upward", jolted)
    record = trial.run()
    assert len(lifted) > 1 and record["code"] == "NONE", record
