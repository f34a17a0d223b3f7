"""How a robot's own hand holds the simulator's objects."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, rigid
from clutter_perception.robot.collision import coal
from placement_planner.execution.robot_model import RobotModel
from placement_planner.request import Footprint
from placement_planner.robot.gripper import fingertips
from setdown.simulation.robot.objects import SimulatedObject

SPARE_STROKE = 0.014
"""Metres by which the hand must open wider than an object."""
INTO_PADS = 0.012
"""Metres from the fingers' ends to where they hold."""
PALM_ROOM = 0.007
STEEPER = np.radians(25)
"""By which the hand may point further down than the object asks."""


def fitted(thing: SimulatedObject, robot_model: RobotModel) -> SimulatedObject:
    """The object made narrow enough for a hand, in the first grasp that keeps it off the palm."""
    hand = robot_model.hand
    widest = min((hand.gaps[-1] - SPARE_STROKE) / thing.width, 1.0)
    for scale in widest * np.linspace(1.0, 0.6, 5):
        parts = tuple(
            (Footprint(scale * part.length, part.width and scale * part.width), height)
            for part, height in thing.parts
        )
        for found in _grasps(replace(thing, parts=parts), robot_model):
            if hand.palm_distance(found.held) > PALM_ROOM and _clears_knuckles(found, robot_model):
                return found
    raise InputError(f"the hand has no room for a {thing.kind} between its fingers")


def mount_at(robot_model: RobotModel, gap: float, depth: float) -> np.ndarray:
    """`SimulatedObject.mount`, `depth` metres from the ends of fingers that are `gap` apart."""
    outward = np.array([0.0, 0.0, 1.0])
    rotation = basis_about(outward, np.cross(robot_model.hand.closing_axis, outward))
    return rigid(rotation, (0.0, 0.0, _finger_ends(robot_model, gap) - depth))


def _grasps(thing: SimulatedObject, robot_model: RobotModel) -> Iterator[SimulatedObject]:
    """By the widest part and then by the top, each ever higher and steeper."""
    pitches = (thing.pitch, min(thing.pitch + STEEPER, np.pi / 2))
    tops = np.cumsum([height for _, height in thing.parts])
    widest = int(np.argmax([part.diameter for part, _ in thing.parts]))
    for index in dict.fromkeys([widest, len(tops) - 1]):
        part, length = thing.parts[index]
        if length < 3 * INTO_PADS and index != widest:
            continue
        held = replace(thing, is_held_by_top=index != widest)
        mount = mount_at(robot_model, held.width, INTO_PADS)
        highest = tops[index] - INTO_PADS
        lowest = min(max(thing.grasp_height, tops[index] - length + 2 * INTO_PADS), highest)
        setbacks = (0.0,) if part.is_round else (0.0, part.length / 2 - 0.02)
        for pitch, height, setback in product(pitches, np.linspace(lowest, highest, 4), setbacks):
            yield replace(held, pitch=pitch, grasp_height=height, setback=setback, mount=mount)


def _clears_knuckles(thing: SimulatedObject, robot_model: RobotModel) -> bool:
    """Whether only the fingertips touch the gripped part, if it is a little off its grasp."""
    robot = robot_model.robot
    hand = robot_model.hand
    positions = {hand.joint: hand.position(thing.width)}
    tips = fingertips(robot, robot_model.chain, positions, 2)
    tool = robot.link_poses(positions)[robot_model.settings.frames.tool_frame]
    held = thing.held
    deeper = pin.SE3(tool @ rigid(translation=(0.0, 0.0, -PALM_ROOM)) @ held.grasp @ held.middle)
    for index, shape in enumerate(robot.shapes.geometryObjects):
        if shape.parentJoint > robot_model.chain.joint_ids[-1] and index not in tips:
            pose = robot.data.oMi[shape.parentJoint] * shape.placement
            request = coal.CollisionRequest()
            result = coal.CollisionResult()
            if coal.collide(held.shape, deeper, shape.geometry, pose, request, result):
                return thing.is_held_by_top
    return True


def _finger_ends(robot_model: RobotModel, gap: float) -> float:
    """Metres along the tool's z to the hand's far end, at one opening."""
    robot = robot_model.robot
    poses = robot.link_poses({robot_model.hand.joint: robot_model.hand.position(gap)})
    to_tool = np.linalg.inv(poses[robot_model.settings.frames.tool_frame])
    ends = []
    for shape in robot.shapes.geometryObjects:
        if shape.parentJoint > robot_model.chain.joint_ids[-1]:
            shape.geometry.computeLocalAABB()
            box = shape.geometry.aabb_local
            corners = np.array(list(product(*zip(box.min_, box.max_, strict=True), [1.0])))
            pose = to_tool @ (robot.data.oMi[shape.parentJoint] * shape.placement).homogeneous
            ends.append((corners @ pose[2]).max())
    return float(max(ends))
