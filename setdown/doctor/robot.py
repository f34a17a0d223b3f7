"""A URDF checked against the placement server's parameters, with no ROS."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.robot.description import Robot, read_robot
from placement_planner.execution.joint_load import per_joint
from placement_planner.execution.robot_model import RobotModel
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.jaws import OFF_TIPS
from placement_planner.robot.settings import ArmFrames
from setdown.commissioning.parameters import PLANNER, SERVER, read_server_settings, with_values
from setdown.doctor.diagnostics import Finding
from setdown.launching.parameter_file import read_section


def check_files(urdf: Path, params: Path) -> Iterator[Finding]:
    """Raises `InputError` only if a file cannot be read at all."""
    robot = read_robot(urdf)
    planner = read_section(params, PLANNER)
    try:
        settings = read_server_settings(params)
        if with_values(ArmFrames(), planner) != settings.frames:
            yield Finding(False, f"{PLANNER} and {SERVER} must have the same base and tool frames")
        if srdf := settings.motion.read_srdf():
            robot = read_robot(urdf, srdf)
        links = (settings.frames.base_frame, settings.frames.tool_frame)
        missing = [problem for link in links if (problem := _missing(robot, link))]
        yield from (Finding(False, problem) for problem in missing)
        if not missing:
            yield from check_robot(RobotModel(robot, settings))
    except InputError as error:
        yield Finding(False, str(error))


def check_robot(robot_model: RobotModel) -> Iterator[Finding]:
    chain = robot_model.chain
    hand = robot_model.hand
    contact = robot_model.settings.contact
    yaw = "" if chain.freedoms == 6 else "; it takes the yaw that it can"
    joints = f"{len(chain.names)} joints, {chain.names[0]} to {chain.names[-1]}"
    yield Finding(True, f"arm: {joints}, with a reach of {chain.reach:.2f} m{yaw}")
    jaws = "one moving jaw" if hand.jaws and hand.jaws.fixed is not None else "two fingers"
    axis = "xyz"[int(np.abs(hand.closing_axis).argmax())]
    gaps = f"from {1000 * hand.gaps[0]:.0f} to {1000 * hand.gaps[-1]:.0f} mm"
    yield Finding(True, f"hand: {hand.joint} opens {jaws} {gaps}, along the tool's {axis}")
    if hand.jaws is not None:
        miss = float(np.linalg.norm(hand.jaws.centre))
        advice = (
            "" if miss < OFF_TIPS else "; check tool_offset and tool_axis, or run `setdown setup`"
        )
        yield Finding(not advice, f"tool: {1000 * miss:.0f} mm from the middle of the pads{advice}")
    body = CollisionModel(robot_model.robot, chain, {})
    pairs = set.intersection(*map(body.touching_pairs, chain.random_configurations(30, seed=0)))
    for first, second in sorted(pairs):
        yield Finding(False, f"{first} always touches {second}; allow the pair in an SRDF")
    if others := robot_model.sensed_joints[len(chain.names) + 1 :]:
        yield Finding(True, f"held still, and needed on joint_states: {', '.join(others)}")
    for name in ("effort_scale", "joint_friction"):
        per_joint(getattr(contact, name), name, np.ones(len(chain.names)))
    yield Finding(True, f"contact: by {contact.contact_source}, up to {contact.force_limit:g} N")


def _missing(robot: Robot, link: str) -> str:
    try:
        robot.frame_of(link)
    except InputError as error:
        return str(error)
    return ""
