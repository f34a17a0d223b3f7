"""How a robot's own hand holds the simulator's objects."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pinocchio as pin

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, rigid, transform_points
from clutter_perception.robot.collision import coal
from placement_planner.execution.robot_model import RobotModel
from placement_planner.request import Footprint
from placement_planner.robot.jaws import corners, hand_shapes
from setdown.simulation.robot.model import STUD_HEIGHT
from setdown.simulation.robot.objects import SimulatedObject
from setdown.simulation.robot.world_description import scale_of

SPARE_STROKE = 0.014
"""Metres by which the hand must open wider than an object."""
INTO_PADS = 0.012
"""Metres from the fingers' ends to where they hold."""
PALM_ROOM = 0.007
JAW_ROOM = 0.004
"""Metres by which a jaw may have to open further for an object than its pad alone would."""
HINGED_SHARE = 0.45
"""Of its widest gap, up to which a single hinged jaw grips squarely enough."""
SHORTEST = 0.09
"""Metres, under which an object is not shrunk for a small arm."""
STEEPER = np.radians(25)
"""By which the hand may point further down than the object asks."""


def fitted(thing: SimulatedObject, robot_model: RobotModel) -> SimulatedObject:
    """The object made small and light enough for the arm, and narrow enough for its hand, in the
    first grasp that keeps it off the palm."""
    hand = robot_model.hand
    size = scale_of(robot_model.chain)
    is_hinged = hand.jaws is not None and hand.jaws.fixed is not None
    stroke = HINGED_SHARE * hand.gaps[-1] if is_hinged else hand.gaps[-1] - SPARE_STROKE
    widest = min(stroke / thing.width, (1 + size) / 2)
    shorter = max(size, min(SHORTEST / thing.height, 1.0))
    thing = replace(thing, mass=thing.mass * size**2, grasp_height=thing.grasp_height * shorter)
    narrowest = (hand.gaps[0] + SPARE_STROKE / 2) / thing.width
    scales = np.maximum(widest * np.linspace(1.0, 0.6, 5), narrowest)
    for stubbier, scale in product((1.0, 0.7, 0.5), scales):
        parts = tuple(
            (_scaled(part, scale, stubbier), shorter * height) for part, height in thing.parts
        )
        for found in _grasps(replace(thing, parts=parts), robot_model):
            if hand.palm_distance(found.held) > PALM_ROOM and clears_knuckles(found, robot_model):
                return found
    raise InputError(f"the hand has no room for a {thing.kind} between its fingers")


def _scaled(part: Footprint, scale: float, stubbier: float) -> Footprint:
    """A box's length shrinks by `stubbier` as well, but stays at least its width."""
    if part.width is None:
        return Footprint(scale * part.length)
    return Footprint(scale * max(stubbier * part.length, part.width), scale * part.width)


def mount_at(robot_model: RobotModel, gap: float, depth: float) -> np.ndarray:
    """`SimulatedObject.mount`, `depth` metres from the ends of fingers that are `gap` apart."""
    hand = robot_model.hand
    rotation = basis_about(hand.outward, np.cross(hand.closing_axis, hand.outward))
    along = _finger_ends(robot_model, gap) - depth
    return rigid(rotation, along * hand.outward + hand.middle(gap + 2 * STUD_HEIGHT))


def _grasps(thing: SimulatedObject, robot_model: RobotModel) -> Iterator[SimulatedObject]:
    """By the widest part and then by the top, each ever higher and steeper."""
    pitches = (thing.pitch, min(thing.pitch + STEEPER, np.pi / 2))
    if robot_model.chain.freedoms < 6:  # Its wrist may not bend further.
        pitches = (thing.pitch, thing.pitch - STEEPER / 2)
    tops = np.cumsum([height for _, height in thing.parts])
    widest = int(np.argmax([part.diameter for part, _ in thing.parts]))
    for index in dict.fromkeys([widest, len(tops) - 1]):
        part, length = thing.parts[index]
        if length < 3 * INTO_PADS and index != widest:
            continue
        held = replace(thing, is_held_by_top=index != widest)
        if held.width < robot_model.hand.gaps[0] + SPARE_STROKE / 4:
            continue
        mount = mount_at(robot_model, held.width, INTO_PADS)
        highest = tops[index] - INTO_PADS
        lowest = min(max(thing.grasp_height, tops[index] - length + 2 * INTO_PADS), highest)
        setbacks = (0.0,) if part.is_round else (0.0, part.length / 2 - 0.02)
        for pitch, height, setback in product(pitches, np.linspace(lowest, highest, 4), setbacks):
            yield replace(held, pitch=pitch, grasp_height=height, setback=setback, mount=mount)


def clears_knuckles(thing: SimulatedObject, robot_model: RobotModel) -> bool:
    """Whether only the pads touch the gripped part, if it is a little off its grasp."""
    robot = robot_model.robot
    hand = robot_model.hand
    assert hand.jaws is not None
    held = thing.held
    deeper = rigid(translation=-PALM_ROOM * hand.outward) @ held.grasp @ held.middle
    wider = rigid(translation=hand.middle(thing.width + JAW_ROOM) - hand.middle(thing.width))
    for gap, pose in ((thing.width, deeper), (thing.width + JAW_ROOM, wider @ deeper)):
        positions = {hand.joint: hand.position(gap)}
        for index, place in hand_shapes(robot, robot_model.chain, positions).items():
            shape = robot.shapes.geometryObjects[index]
            is_palm = shape.parentJoint == robot_model.chain.joint_ids[-1]
            is_jaw = index in hand.jaws.shapes
            if is_jaw != (gap > thing.width) or (is_palm and not is_jaw):
                continue
            query = (coal.CollisionRequest(), coal.CollisionResult())
            if coal.collide(held.shape, pin.SE3(pose), shape.geometry, pin.SE3(place), *query):
                return thing.is_held_by_top and not is_jaw
    return True


def _finger_ends(robot_model: RobotModel, gap: float) -> float:
    """Metres along the tool's axis to the end of the shorter jaw, at one opening."""
    hand = robot_model.hand
    assert hand.jaws is not None
    poses = hand_shapes(robot_model.robot, robot_model.chain, {hand.joint: hand.position(gap)})
    shapes = robot_model.robot.shapes.geometryObjects
    points = [
        transform_points(poses[one], corners(shapes[one].geometry)) for one in hand.jaws.shapes
    ]
    return float(min((jaw @ hand.outward).max() for jaw in points))
