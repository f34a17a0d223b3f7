"""Faults through real topics and physics: the arm stops, the result says who has the object, the
next goal works."""

import signal

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from support.arm import TOP, block, raise_table, spot
from support.placement import BRISK, FINGERS, Cell

from clutter_perception.geometry import rigid
from placement_planner.execution import guarded_descent
from placement_planner.faults import Code, Holder, Phase, Verification
from setdown.simulation.nodes.simulated_controllers import TrajectoryController


@pytest.mark.parametrize(
    ("fault", "words"),
    [("silent", "silent"), ("late", "stale"), ("frozen", "repeats"), ("nan", "finite")],
)
def test_a_wrench_that_fails(ros, fault, words):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.TOUCH)
    ros.set(cell.robot, wrench_fault=fault)
    assert words in cell.fails(Code.SENSOR_FAULT).error_msg
    assert cell.world.peak_force < 1e-6
    ros.set(cell.robot, wrench_fault="none")
    cell.succeeds()
    assert cell.phases[0] == Phase.BACK_OUT


def test_a_push_past_the_force_limit(ros):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.APPROACH, 0.2)
    cell.world.data.body("palm").xfrc_applied[0] = 30.0
    cell.fails(Code.FORCE_LIMIT)
    cell.world.data.body("palm").xfrc_applied[0] = 0.0
    cell.succeeds()


def test_no_table_where_one_was_seen(ros):
    cell = Cell(ros)
    raise_table(cell.world, -0.1)
    cell.send()
    cell.fails(Code.NO_TABLE)
    assert cell.world.thing_pose[2, 3] == pytest.approx(TOP - BRISK["touch_window"], abs=0.001)
    raise_table(cell.world, -0.005)
    cell.send()
    cell.reach(Phase.PLAN)
    raise_table(cell.world, 0.0)
    assert cell.result().success


def test_a_touch_far_above_the_table_is_an_obstacle_that_the_next_goal_backs_out_of(ros):
    cell = Cell(ros)
    raise_table(cell.world, 0.012)
    cell.send()
    assert "above the table" in cell.fails(Code.OBSTACLE).error_msg
    cell.send()
    cell.reach(Phase.PLAN)
    assert cell.world.touched_by_thing() == FINGERS
    raise_table(cell.world, 0.0)
    assert cell.result().success and cell.phases[0] == Phase.BACK_OUT


@pytest.mark.parametrize(
    ("phase", "delay"),
    [(Phase.PLAN, 0), (Phase.APPROACH, 0.3), (Phase.DESCEND, 0.4), (Phase.TOUCH, 0.3)],
)
def test_a_cancel_before_the_release(ros, phase, delay):
    cell = Cell(ros)
    cell.send()
    cell.reach(phase, delay)
    cell.cancel()
    assert phase.name in cell.fails(Code.CANCELED).error_msg
    assert cell.status == GoalStatus.STATUS_CANCELED
    if phase == Phase.TOUCH:
        cell.send()
        cell.reach(Phase.BACK_OUT, 0.3)
        cell.cancel()
        assert "BACK_OUT" in cell.fails(Code.CANCELED).error_msg
    cell.succeeds()


@pytest.mark.parametrize(
    ("phase", "delay"), [(Phase.RELEASE, 0.2), (Phase.WITHDRAW, 0.5), (Phase.VERIFY, 0.1)]
)
def test_a_cancel_once_the_hand_opens(ros, phase, delay):
    cell = Cell(ros, look_timeout=0.5)
    cell.send()
    cell.reach(phase, delay)
    cell.cancel()
    cell.fails(Code.CANCELED, Holder.TABLE)
    standing = cell.world.thing_pose
    cell.send()
    cell.fails(Code.NOT_HOLDING, Holder.NOBODY)
    assert (Phase.BACK_OUT in cell.phases) == (phase != Phase.VERIFY)
    cell.hand_over()
    cell.succeeds(
        [
            spot(x, y, tuple(np.radians(range(-45, 46, 15))))
            for x in (0.38, 0.48)
            for y in (0.28, -0.25)
        ]
    )
    assert np.allclose(cell.world.pose_of("thing0"), standing, atol=5e-4)


def test_a_controller_that_rejects_then_aborts_then_disappears(ros):
    cell = Cell(ros)
    robot, controller = cell.robot, cell.robot.arm_controller
    controller.is_active = False
    cell.send()
    assert "rejected" in cell.fails(Code.CONTROLLER_FAULT).error_msg
    controller.is_active = True

    cell.send()
    cell.reach(Phase.APPROACH, 0.3)
    robot.drives.hold()
    controller.end(False, error_code=-4, error_string="path tolerance")
    ros.wait(cell._answer.done)  # Before the jolt of so sudden a stop reaches the wrist sensor.
    assert "path tolerance" in cell.fails(Code.CONTROLLER_FAULT).error_msg

    cell.send()
    cell.reach(Phase.TOUCH, 0.05)
    cell.on_robot(controller.vanish)
    ros.wait(lambda: not cell.server.arm.trajectories._client.server_is_ready())
    assert "disappeared" in cell.fails(Code.CONTROLLER_FAULT).error_msg
    cell.on_robot(
        lambda: setattr(
            robot, "arm_controller", TrajectoryController(robot, robot.drives, robot.lock)
        )
    )
    cell.succeeds()


def test_an_exception_in_our_code(ros, monkeypatch):
    cell = Cell(ros)
    cell.send()
    cell.reach(Phase.APPROACH, 0.2)
    with monkeypatch.context() as patch:
        patch.setattr(guarded_descent.SafetyMonitor, "_read_forces", lambda self: 1 / 0)
        assert "ZeroDivisionError" in cell.fails(Code.UNKNOWN).error_msg
    cell.succeeds()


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
    cell = Cell(ros, robot={"gripper_stuck": True})
    cell.send()
    cell.fails(Code.GRIPPER_FAULT)
    ros.set(cell.robot, gripper_stuck=False)
    cell.succeeds()
    assert cell.phases[0] == Phase.BACK_OUT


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


def test_an_object_that_is_gone_at_the_second_look(ros):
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

    def is_ready():
        cell.idle(0.1)
        cell.show()
        cell.send(dry_run=True)
        return ros.result(cell._answer, timeout=240).result.success

    ros.wait(is_ready, timeout=240)
    cell.send()
    ros.wait(
        lambda: cell.robot.tick() or (Phase.TOUCH in cell.phases and cell.robot.drives.is_moving),
        timeout=120,
    )
    height = cell.world.thing_pose[2, 3]
    process.send_signal(ending)
    if ending == signal.SIGINT:
        result = ros.result(cell._answer).result
        assert (result.error_code, result.holder) == (Code.INTERRUPTED, Holder.GRIPPER)
        assert process.wait(60) == 0
        assert not cell.robot.drives.is_moving
    process.wait(60)
    cell.idle(1.0)
    assert (
        0
        <= height - cell.world.thing_pose[2, 3] + 1e-4
        <= (0.001 if ending == signal.SIGKILL else 0.0005)
    )
    assert cell.world.touched_by_thing() == FINGERS
    cell.start_server()
    cell.succeeds()
