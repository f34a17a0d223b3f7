"""The first touch, judged by the simulator's own stiffness and delay."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from support.arm import BASE_DROP, Desk, desk, stage_at
from support.placement import Cell
from support.robots import chosen

from clutter_perception.geometry import rigid
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from setdown.cli.main import main
from setdown.commissioning.first_touch import first_touch
from setdown.commissioning.parameters import read_server_settings
from setdown.simulation.robot.hardware import DriveSettings


def hanging(height):
    return stage_at(desk(), start=rigid(translation=(0.5, 0.0, BASE_DROP + height)))


@pytest.mark.parametrize(
    ("hardware", "height"), [("own", 0.004), ("effort", 0.008), ("hobby", 0.03)]
)
def test_it_measures_the_stiffness_and_the_delay(hardware, height):
    cell = Desk(stage=hanging(height), hardware=hardware, drives=DriveSettings(command_delay=0.06))
    cell.idle(0.5)
    contact = chosen(hardware).settings.contact
    wrong = replace(contact, arm_stiffness=0.7 * contact.arm_stiffness)
    model = RobotModel(cell.robot_model.robot, replace(cell.robot_model.settings, contact=wrong))
    measured = first_touch(cell.arm, model)
    truth = np.mean(cell.world.model.actuator_gainprm[:6, 0])
    least, most = (0.8, 1.3) if hardware == "hobby" else (1.0, 5.0)
    assert least < measured.joint_stiffness / truth < most
    assert 0.08 < measured.delay < 0.17
    understated = 0.7 if hardware == "hobby" else 1.0  # There the stiffness scales every force.
    assert 1 < understated * cell.world.peak_force < 1.25 * contact.force_limit
    assert cell.world.thing_clearance > 0.002 and cell.world.holds(cell.world.touched_by_thing())


def test_with_no_table_it_stops_and_says_so():
    cell = Desk(stage=hanging(0.06))
    with pytest.raises(Fault) as stop:
        first_touch(cell.arm, cell.robot_model)
    assert stop.value.code == Code.NO_TABLE and cell.world.thing_clearance > 0.025


def test_a_live_robot_is_set_up_and_moves_only_with_a_yes(ros, tmp_path, monkeypatch, capsys):
    cell = Cell(ros, server=False, stage=hanging(0.003))
    out = tmp_path / "robot.yaml"

    def setup(*words, answer=""):
        monkeypatch.setattr("sys.stdin.readline", lambda: answer)
        with ThreadPoolExecutor() as pool:
            status = pool.submit(main, ["setup", "--out", str(out), "--seconds", "1", *words])
            while not status.done():
                cell.robot.tick()
                time.sleep(0.004)
        return status.result()

    assert setup() == 0
    assert "/arm_controller/follow_joint_trajectory" in out.read_text()
    assert "wrench:=/wrench" in out.read_text()
    out.write_text(out.read_text() + "    sensor_timeout: 2.0\n")
    assert setup("--first-touch", answer="no") == 1 and cell.world.peak_force < 0.1
    assert setup("--first-touch", answer="yes") == 0, capsys.readouterr().out
    contact = read_server_settings(out).contact
    assert contact.sensor_timeout == 2.0 and 10_000 < contact.arm_stiffness < 60_000
    assert "measured" in out.read_text() and cell.world.peak_force > 1
