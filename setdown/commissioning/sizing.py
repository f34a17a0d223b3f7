"""The parameters that follow from an arm's size and from what feels its touch."""

from typing import Any, NamedTuple

import numpy as np

from clutter_perception.robot.description import Robot
from placement_planner.execution.settings import ContactSettings
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain
from placement_planner.robot.dynamics import Dynamics
from placement_planner.robot.settings import ArmFrames

FULL_REACH, FULL_TORQUE = 0.9, 80.0
"""The defaults suit arms of at least so many metres and newton metres."""
SERVO_SAG = 0.05
"""Radians by which a servo is taken to give under the stretched arm's weight."""
SERVO_FRICTION = 0.02
"""Of its rated torque."""
SERVO_TOUCH = 0.005
"""Metres by which a servo arm must be held back, at half its reach, to feel a touch."""


class Entry(NamedTuple):
    """A parameter's value, and the remark that goes beside it."""

    value: Any
    remark: str = ""


def sized(robot: Robot, frames: ArmFrames, source: str) -> dict[str, Entry]:
    """The placement server's parameters that should differ from their defaults."""
    chain = _chain(robot, frames)
    dynamics = Dynamics(robot, chain, {}, frames.base_frame)
    entries = {"contact_source": Entry(source, "wrench, effort or position")}
    if chain.reach < FULL_REACH:
        carry = MotionSettings.carry_height * chain.reach / FULL_REACH
        entries["carry_height"] = Entry(short(carry), f"for a reach of {chain.reach:.2f} m")
    rated = float((dynamics.rated * chain.units).max())
    if not rated:
        return entries
    guess = "a guess from the URDF's masses; the first touch measures it"
    if rated < FULL_TORQUE:
        stiffness = ContactSettings.arm_stiffness * rated / FULL_TORQUE
        limit = np.clip(0.8 * rated / chain.reach, 5.0, ContactSettings.force_limit)
        entries["arm_stiffness"] = Entry(short(stiffness), guess)
        entries["force_limit"] = Entry(short(limit), "newtons that these motors can give")
        entries["touch_force"] = Entry(short(min(limit / 5, ContactSettings.touch_force)))
    if source != "wrench":
        entries["max_evidence_age"] = Entry(180.0, "seconds; joints feel their way slowly")
    if source == "effort":
        if rated >= FULL_TORQUE:
            entries["force_limit"] = Entry(20.0, "newtons; large joints feel a touch from about 5")
        entries["joint_friction"] = Entry(words(dynamics.friction), "newton metres, guessed")
    if source == "position":
        stiffness = float((dynamics.heaviest * chain.units).max()) / SERVO_SAG
        touch = min(SERVO_TOUCH * stiffness / (0.7 * chain.reach) ** 2, 5.0)
        entries["arm_stiffness"] = Entry(short(stiffness), "a guess: servos that sag by 3 degrees")
        entries["touch_force"] = Entry(short(touch))
        friction = words(SERVO_FRICTION * dynamics.rated)
        entries["joint_friction"] = Entry(friction, "newton metres, guessed")
        entries["table_stiffness"] = Entry(3500.0, "the encoders' steps hide any more")
        entries["touch_speed"] = Entry(0.008, "servos feel a touch late")
        entries["tool_speed"] = Entry(0.15, "servos trail their set points")
    return entries


def level_reach(robot: Robot, frames: ArmFrames) -> float:
    """The most level metres from the base at which the tool can be."""
    chain = _chain(robot, frames)
    places = chain.tool_pose(chain.random_configurations(5000, seed=0))[:, :2, 3]
    return round(float(np.hypot(*places.T).max()), 2)


def _chain(robot: Robot, frames: ArmFrames) -> Chain:
    chain = Chain.between(robot, frames.base_frame, frames.tool_frame)
    return chain.extended(frames.transform_tool_to_link)


def short(number: float) -> float:
    """With two significant digits."""
    return float(f"{number:.2g}")


def words(numbers: np.ndarray) -> str:
    return " ".join(f"{short(number):g}" for number in numbers)
