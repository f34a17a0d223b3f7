"""Touch with no wrist sensor, and arms of four and five joints. The physics judges."""

from dataclasses import replace

import pytest
from support.robots import SLIDING, chosen

from placement_planner.faults import Phase
from setdown.simulation.faults.catalogue import FAULTS, Injection, slide_in
from setdown.simulation.faults.trial import FaultTrial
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
