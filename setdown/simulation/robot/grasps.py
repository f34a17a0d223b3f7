"""How a robot's own hand holds the simulator's objects."""

from dataclasses import replace
from itertools import product

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, rigid
from placement_planner.execution.robot_model import RobotModel
from placement_planner.request import Footprint
from setdown.simulation.robot.objects import SimulatedObject

SPARE_STROKE = 0.014
"""Metres by which the hand must open wider than an object."""
INTO_PADS = 0.012
"""Metres from the fingers' ends to where they hold."""
PALM_ROOM = 0.007
PITCHES = np.radians([35, 60, 10])
LOWEST_LEVEL_GRASP = 0.1
"""Metres. A nearly level hand any lower would put the wrist on the table."""


def fitted(thing: SimulatedObject, robot_model: RobotModel) -> SimulatedObject:
    """The object made narrow enough for a hand, in the first grasp that keeps it off the palm."""
    hand = robot_model.hand
    scale = min((hand.gaps[-1] - SPARE_STROKE) / thing.width, 1.0)
    parts = tuple(
        (Footprint(scale * part.length, part.width and scale * part.width), height)
        for part, height in thing.parts
    )
    thing = replace(thing, parts=parts)
    outward = np.array([0.0, 0.0, 1.0])
    rotation = basis_about(outward, np.cross(hand.closing_axis, outward))
    mount = rigid(rotation, (0.0, 0.0, _finger_ends(robot_model, thing.width) - INTO_PADS))
    body = max(range(len(parts)), key=lambda index: parts[index][0].diameter)
    highest = sum(height for _, height in parts[: body + 1]) - 0.012
    heights = np.linspace(min(thing.grasp_height, highest), highest, 4)
    footprint = thing.footprint
    setbacks = (0.0, 0.004) if footprint.is_round else (0.0, footprint.length / 2 - 0.02)
    for pitch, height, setback in product(PITCHES, heights, setbacks):
        found = replace(thing, pitch=pitch, grasp_height=height, setback=setback, mount=mount)
        is_high_enough = pitch > PITCHES[-1] or height >= LOWEST_LEVEL_GRASP
        if is_high_enough and hand.palm_distance(found.held) > PALM_ROOM:
            return found
    if thing.width < 0.02:
        raise InputError(f"the hand has no room for a {thing.kind} between its fingers")
    narrower = tuple(
        (Footprint(0.9 * part.length, part.width and 0.9 * part.width), height)
        for part, height in parts
    )
    return fitted(replace(thing, parts=narrower), robot_model)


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
