"""Faults through real topics and physics: the arm stops, the result says who has the object, the
next goal works."""

import signal
import time

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from support.arm import TOP, block, raise_table
from support.placement import BRISK, FINGERS, Cell

from clutter_perception.geometry import rigid
from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.faults import Code, Holder, Phase, Verification
from placement_planner.nodes.lease import KeepAlive
from setdown.simulation.nodes.simulated_controllers import TrajectoryAction


def test_a_wrench_that_fails(ros):
    cell = Cell(ros)
    for fault, words in {
        "silent": "silent",
        "late": "stale",
        "frozen": "repeats",
        "nan": "finite",
    }.items():
        cell.send()
        cell.reach(Phase.APPROACH, 0.05)
        ros.set(cell.robot, wrench_fault=fault)
        assert words in cell.fails(Code.SENSOR_FAULT).error_msg
        ros.set(cell.robot, wrench_fault="none")
    cell.succeeds()


def test_a_urs_wrench_comes_in_a_frame_that_only_tf_knows_and_a_push_stops_the_arm(ros):
    cell = Cell(ros, robot={"hardware": "ur"})
    cell.send()
    cell.reach(Phase.APPROACH, 0.2)
    cell.world.data.body("palm").xfrc_applied[0] = 30.0
    cell.fails(Code.FORCE_LIMIT)


def test_no_table_where_one_was_seen(ros):
    cell = Cell(ros)
    raise_table(cell.world, -0.1)
    cell.send()
    cell.fails(Code.NO_TABLE)
    assert cell.world.thing_pose[2, 3] == pytest.approx(TOP - BRISK["touch_window"], abs=0.001)


def test_a_touch_far_above_the_table_is_an_obstacle_that_the_next_goal_backs_out_of(ros):
    cell = Cell(ros)
    raise_table(cell.world, 0.012)
    cell.send()
    assert "above the table" in cell.fails(Code.OBSTACLE).error_msg
    cell.send()
    cell.reach(Phase.APPROACH)
    assert cell.world.touched_by_thing() == FINGERS
    raise_table(cell.world, 0.0)
    assert cell.result().success and cell.phases[1] == Phase.BACK_OUT


def test_a_cancel_in_each_phase_before_the_release(ros):
    cell = Cell(ros)
    delays = {Phase.PLAN: 0, Phase.APPROACH: 0.3, Phase.TOUCH: 0.3, Phase.BACK_OUT: 0.1}
    for phase, delay in delays.items():
        cell.send()
        cell.reach(phase, delay)
        cell.cancel()
        assert phase.name in cell.fails(Code.CANCELED).error_msg
        assert cell.status == GoalStatus.STATUS_CANCELED
    cell.succeeds()


def test_a_cancel_once_the_hand_opens_leaves_the_object_to_the_table(ros):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.RELEASE, 0.05)
    cell.cancel()
    cell.fails(Code.CANCELED, Holder.TABLE)
    cell.send()
    cell.fails(Code.NOT_HOLDING, Holder.NOBODY)
    assert cell.world.is_upright and Phase.BACK_OUT not in cell.phases


def test_a_goal_ends_when_its_sender_or_the_node_that_relays_it_falls_silent(ros, monkeypatch):
    cell = Cell(ros, planner=True, tool_speed=0.02)
    cell.send(lease=0.2)
    cell.fails(Code.CANCELED)
    cell.send()
    cell.reach(Phase.APPROACH, 0.1)
    monkeypatch.setattr(KeepAlive, "send", lambda self: None)
    assert "keeping it alive" in cell.fails(Code.INTERRUPTED).error_msg


def test_keep_out_may_be_set_during_a_goal_and_other_settings_are_refused(ros):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.APPROACH, 0.1)
    assert "while a goal runs" in ros.set(cell.server, force_limit=10.0).reason
    assert ros.set(cell.server, keep_out=["0.4 0.08 0.15 0.44 0.12 0.2"]).successful
    cell.fails(Code.WAY_BLOCKED)
    assert ros.set(cell.server, force_limit=10.0).successful


def test_a_server_whose_executor_has_died_still_cancels_and_ends(ros):
    cell = Cell(ros, tool_speed=0.02)
    cell.send()
    cell.reach(Phase.APPROACH, 0.3)
    cell.server.executor.create_task(lambda: 1 / 0)
    while cell.server.phase != Phase.IDLE:
        time.sleep(0.01)
    with pytest.raises(ZeroDivisionError):
        ros.stop(cell.server)
    ros.wait(lambda: cell.robot.drives.controller.is_moving is False, each=cell.robot.tick)


def test_a_controller_that_rejects_then_aborts_then_disappears(ros):
    cell = Cell(ros)
    robot, controller = cell.robot, cell.robot.drives.controller
    controller.is_active = False
    cell.send()
    assert "rejected" in cell.fails(Code.CONTROLLER_FAULT).error_msg
    controller.is_active = True

    cell.send()
    cell.reach(Phase.APPROACH, 0.05)
    cell.lockstep.run_until(lambda: controller.is_moving, 1, "a segment")
    controller.abort(cell.world.joints, "path tolerance")
    assert "path tolerance" in cell.fails(Code.CONTROLLER_FAULT).error_msg

    cell.send()
    cell.reach(Phase.TOUCH, 0.05)
    cell.on_robot(robot.arm_controller.vanish)
    ros.wait(lambda: not cell.server.arm.trajectories.is_ready())
    assert "disappeared" in cell.fails(Code.CONTROLLER_FAULT).error_msg
    cell.on_robot(
        lambda: setattr(robot, "arm_controller", TrajectoryAction(robot, robot.drives, robot.lock))
    )
    cell.succeeds()


def test_an_exception_in_our_code(ros, monkeypatch):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.APPROACH, 0.2)
    with monkeypatch.context() as patch:
        patch.setattr(ForceEstimator, "add", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in cell.fails(Code.UNKNOWN).error_msg
    assert cell.place(dry_run=True).success


def test_an_object_that_slips_out_and_then_is_not_there(ros):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.APPROACH, 0.2)
    cell.world.put_thing(rigid(translation=(-2.0, 0.0, 0.0)))
    cell.fails(Code.OBJECT_LOST, Holder.NOBODY)
    joints = cell.world.joints
    cell.send()
    cell.fails(Code.NOT_HOLDING, Holder.NOBODY)
    assert np.allclose(cell.world.joints, joints, atol=1e-4)
    cell.hand_over()
    cell.succeeds()


def test_a_gripper_that_does_not_open(ros):
    cell = Cell(ros, robot={"gripper_stuck": True}, finger_opening=0.012)
    cell.send()
    cell.fails(Code.GRIPPER_FAULT)
    ros.set(cell.robot, gripper_stuck=False)
    cell.succeeds()
    assert cell.phases[1] == Phase.BACK_OUT


@pytest.mark.parametrize("planner", [False, True])
def test_a_scan_that_is_old_or_out_of_tf(ros, planner):
    cell = Cell(ros, planner)
    cell.show(age=20.0)
    cell.send()
    assert "s old" in cell.fails(Code.NO_SCAN).error_msg
    cell.show(frame_id="lost_camera")
    cell.send()
    assert "lost_camera" in cell.fails(Code.NO_TRANSFORM).error_msg
    cell.show()
    assert cell.place(dry_run=True).success


def test_the_robot_may_hide_the_spot_but_nothing_else_may_appear_there(ros):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.APPROACH, 0.1)
    cell.show(block(0.42, 0.1, (0.06, 0.06, 0.1)))
    cell.fails(Code.WAY_BLOCKED)
    cell.show()
    cell.send()
    for phase in (Phase.APPROACH, Phase.DESCEND, Phase.TOUCH, Phase.WITHDRAW):
        cell.reach(phase, 0.1)
        cell.show()
    assert cell.result().success


def test_an_object_that_a_new_scan_shows_to_be_gone(ros):
    cell = Cell(ros, look_timeout=5.0)
    cell.send()
    cell.reach(Phase.VERIFY, 0.1)
    cell.world.put_thing(rigid(translation=(-2.0, 0.0, 0.0)))
    cell.show()
    assert cell.fails(Code.NOT_STANDING, Holder.UNKNOWN).sight == Verification.GONE


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_server_that_is_interrupted_or_killed_near_the_surface(ros, ending):
    cell = Cell(ros, server=False)
    # No lockstep can see into another process, so this server is given patience with its sensors.
    process = ros.spawn(
        "placement_server", **{**BRISK, "sensor_timeout": 1.0, "touch_window": 0.01}
    )
    ros.wait(cell.client.server_is_ready, timeout=120)

    def tick_until(condition):
        """Never faster than the clock on the wall."""
        return ros.wait(lambda: cell.robot.tick() or condition(), timeout=240)

    def is_touching():
        cell.show()
        cell.send()
        tick_until(lambda: cell._answer.done() or Phase.TOUCH in cell.phases)
        return not cell._answer.done()

    ros.wait(is_touching, timeout=240)
    tick_until(lambda: cell.robot.drives.is_moving)
    height = cell.world.thing_pose[2, 3]
    process.send_signal(ending)
    if ending == signal.SIGINT:
        tick_until(cell._answer.done)
        result = cell._answer.result().result
        assert (result.error_code, result.holder) == (Code.INTERRUPTED, Holder.GRIPPER)
        assert process.wait(60) == 0
    process.wait(60)
    cell.idle(1.0)
    assert not cell.robot.drives.is_moving and cell.world.touched_by_thing() == FINGERS
    if ending == signal.SIGKILL:
        assert 0 <= (height - cell.world.thing_pose[2, 3]) * cell.world.tool_stiffness() < 15
        cell.start_server()
        cell.succeeds()
