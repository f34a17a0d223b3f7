"""One slow, guarded touch of a table, which measures the noise, the delay and the stiffness."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.geometry import inverse, rigid
from placement_planner.execution.arm import Arm
from placement_planner.execution.force_estimator import ForceEstimator
from placement_planner.execution.guarded_descent import Descent
from placement_planner.execution.joint_descent import JointDescent
from placement_planner.execution.joint_load import FollowingLoad, JointLoad
from placement_planner.execution.motion_executor import MotionExecutor
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.safety_monitor import STILL_TIME, SafetyMonitor
from placement_planner.execution.settings import ContactSettings
from placement_planner.execution.wrench_descent import WrenchDescent
from placement_planner.faults import Code, Fault
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.robot.held_object import HeldObject
from setdown.commissioning.sizing import Entry, short, words

RISE, DEPTH = 0.03, 0.03
"""Metres that the hand goes over its start, and at most under it."""
SLOW, FAST = 0.01, 0.03
"""Metres a second of the moves in the air."""
CAUTION = 3.0
"""The factor by which the arm may be stiffer than its settings say, without passing the limit."""
REACTION = 0.045
"""Seconds that the force's smoothing, a tick and the transport add to the arm's own lag."""
MARGIN = 1.5
"""By which stiffness and friction are rounded up, since one pose shows only part of them."""
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Stroke:
    """The means over the middle of one steady move."""

    trailing: np.ndarray
    """Each joint's set point less its position."""
    lag: float
    """Metres by which the tool is behind its set point."""
    load: np.ndarray
    """The joints' torques beyond the arm's weight, if they are sensed."""


@dataclass(frozen=True)
class Measurements:
    noise: float
    """The standard deviation of the force, in newtons."""
    threshold: float
    """The newtons that counted as a touch."""
    delay: float
    """Seconds from a force to the arm standing still."""
    stiffness: float
    """Newtons a metre at the tool."""
    joint_stiffness: float
    friction: np.ndarray | None = None

    def entries(self, force_limit: float) -> dict[str, Entry]:
        """The parameters that follow. At these speeds a touch takes half of the limit's room."""
        speed = (force_limit - self.threshold) / (2 * self.stiffness * self.delay)
        felt = f"measured: {self.stiffness / 1000:.2g} N/mm at the tool"
        entries = {
            "stop_delay": Entry(short(min(self.delay, 1.0)), "measured"),
            "arm_stiffness": Entry(short(np.clip(self.joint_stiffness, 1.0, 1e6)), felt),
            "touch_force": Entry(short(self.threshold), f"measured: {self.noise:.2g} N of noise"),
            "touch_speed": Entry(short(np.clip(speed, 0.0002, ContactSettings.touch_speed))),
            "descent_speed": Entry(short(np.clip(2 * speed, 0.001, ContactSettings.descent_speed))),
        }
        if self.friction is not None:
            entries["joint_friction"] = Entry(words(self.friction), "measured where joints moved")
        return entries


def first_touch(arm: Arm, robot_model: RobotModel) -> Measurements:
    """Moves the hand `RISE` up and back twice, down until it touches, and up to its start.

    The base's z must point up. Nothing but the force guards the motion, and the gripper gets no
    command.

    Raises:
        Fault: With the arm stopped, if a sensor or the controller fails or no table is met.
    """
    given = robot_model.settings.contact
    is_servo = given.contact_source == "position"
    contact = replace(
        given,
        arm_stiffness=min(given.arm_stiffness * (1.0 if is_servo else CAUTION), 1e6),
        touch_window=DEPTH / 2,
        table_stiffness=500.0,
    )
    settings = replace(robot_model.settings, contact=contact)
    safety = SafetyMonitor(arm, RobotModel(robot_model.robot, settings))
    motion = MotionExecutor(safety)
    try:
        return _measure(motion)
    finally:
        motion.stop(must_yield=True)


def _measure(motion: MotionExecutor) -> Measurements:
    safety = motion.safety
    start = safety.joints
    above = CartesianPath.solve(safety.chain, start, RISE * UP)
    # Servos feel nothing until their play has been taken up, so they start from the top.
    run_up = RISE if safety.contact.contact_source == "position" else 0.0
    below = above and CartesianPath.solve(safety.chain, above.at(run_up), -(run_up + DEPTH) * UP)
    if above is None or below is None:
        raise Fault(Code.UNREACHABLE, "the hand cannot go straight up and down from here")
    safety.arm.check_controllers()
    safety.wrist.carry(None, UP)
    safety.listen()
    safety.wrist.zero(STILL_TIME, UP, safety.hand.mass + 1.0)
    lines = (above.configurations, above.configurations[::-1])
    fast_up, fast_down, up, down = (
        _stroke(motion, line, speed) for speed in (FAST, SLOW) for line in lines
    )
    # Sag cancels between up and down, and friction between fast and slow.
    lag = (fast_up.lag + fast_down.lag - up.lag - down.lag) / (2 * (FAST - SLOW))
    if run_up:
        motion.run(above.configurations, FAST)
    descent = _touch(motion, below)
    touched = safety.joints
    motion.run(below.between(descent.sent, run_up), SLOW)
    compliance = safety.chain.compliance(touched, UP)
    source = safety.wrist
    delay = max(lag, 0.0) + REACTION
    if isinstance(source, ForceEstimator):
        delay += source.age + source.period
        joint_stiffness = MARGIN * descent.stiffness * compliance
        return Measurements(
            source.noise, descent.threshold, delay, descent.stiffness, joint_stiffness
        )
    assert isinstance(source, JointLoad)
    stiffness = MARGIN * descent.stiffness
    friction = np.abs(up.load - down.load) / 2
    if isinstance(source, FollowingLoad):
        stiffness = _servo_stiffness(source, above.at(RISE / 2), up, down) / compliance
        friction *= stiffness * compliance / safety.contact.arm_stiffness
    travels = np.abs(above.configurations[-1] - start)
    friction = np.where(travels > 0.2 * travels.max(), MARGIN * friction, source.friction)
    noise = source.upward_noise()
    return Measurements(
        noise, descent.threshold, delay, stiffness, stiffness * compliance, friction
    )


def _stroke(motion: MotionExecutor, line: np.ndarray, speed: float) -> Stroke:
    safety = motion.safety
    source = safety.wrist
    rows = []

    def record() -> bool:
        heights = safety.chain.tool_pose(np.array([motion.sent, safety.joints]))[:, 2, 3]
        load = source.torques() if isinstance(source, JointLoad) else np.zeros(0)
        rows.append((motion.sent - safety.joints, heights[0] - heights[1], load))
        return False

    motion.run(line, speed, until=record)
    safety.pause(STILL_TIME)
    middle = rows[len(rows) * 2 // 5 : len(rows) * 3 // 4]
    trailing, lag, load = (np.mean(column, axis=0) for column in zip(*middle, strict=True))
    is_up = np.diff(safety.chain.tool_pose(line[[0, -1]])[:, 2, 3])[0] > 0
    return Stroke(trailing, float(lag if is_up else -lag), load)


def _touch(motion: MotionExecutor, line: CartesianPath) -> Descent:
    """The hand stands in for an object, and the table is expected `DEPTH` / 2 over the line's end."""
    safety = motion.safety
    tool = safety.chain.tool_pose(line.configurations[0])
    standing = rigid(translation=tool[:3, 3])
    held = HeldObject(PlacementRequest(Footprint(0.01), 0.01), inverse(tool) @ standing)
    drop = line.length - DEPTH / 2
    table = rigid(translation=-drop * UP) @ standing
    still = line.configurations[:1]
    plan = MotionPlan(table, still, still, still, line, drop, 0.0, 0 * UP, still, still)
    kind = WrenchDescent if safety.contact.contact_source == "wrench" else JointDescent
    descent = kind(motion, plan, held)
    try:
        descent.run(lambda phase: None)
    except Fault as fault:
        if fault.code != Code.NO_TABLE:
            raise
        raise Fault(fault.code, f"the hand met no table within {100 * DEPTH:.0f} cm") from None
    return descent


def _servo_stiffness(load: FollowingLoad, joints: np.ndarray, up: Stroke, down: Stroke) -> float:
    """Newton metres a radian, from the sag of the joint that bears the most."""
    torques = load.dynamics.gravity(joints)
    units = load.chain.units
    index = int(np.abs(torques * units).argmax())
    sag = abs(up.trailing + down.trailing)[index] / 2 / units[index] - load.contact.backlash / 2
    if sag < 0.002:
        raise Fault(
            Code.SENSOR_FAULT,
            "these servos do not give under load, so position cannot feel a touch",
        )
    return float(abs(torques * units)[index] / sag)
