"""Finding the base, the arm, the hand and the tool frame in a URDF."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points
from clutter_perception.robot.description import Robot
from placement_planner.robot.chain import Chain
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.gripper import hand_joints, twins, with_coupled_fingers
from placement_planner.robot.jaws import corners, find_jaws, hand_shapes
from placement_planner.robot.settings import ArmFrames, HandSettings

FINGER = re.compile("finger|grip|jaw|knuckle|claw", re.IGNORECASE)
BODY = re.compile("torso|waist|spine|trunk|wheel|caster|virtual|odom", re.IGNORECASE)
NOT_AN_ARM = re.compile("leg|hip|knee|ankle|foot|head|neck|wheel|caster", re.IGNORECASE)
SENSOR = re.compile("camera|optical|sensor|^ft_", re.IGNORECASE)
FEWEST_JOINTS, MOST_JOINTS = 4, 7
LONGEST_STROKE = 0.1
"""Metres. A sliding joint with a longer range is no finger's."""
NEAR_TIPS = 0.015
"""Metres from the point between the pads within which a link of the URDF serves as it is."""
ALWAYS = 0.9
"""Links that touch in this share of all configurations are built to."""


@dataclass(frozen=True)
class Survey:
    frames: ArmFrames
    hand: HandSettings
    joints: tuple[str, ...]
    """The arm's, from the base out."""
    has_hand: bool = False
    """Whether the URDF shows two jaws."""
    touching: tuple[tuple[str, str], ...] = ()
    """Pairs of links that touch however the arm stands."""
    doubts: list[str] = field(default_factory=list)
    """What the user must settle, one sentence each."""


def survey(robot: Robot, base: str = "", tip: str = "") -> Survey:
    """Finds the arm with a hand, or else the longest.

    Args:
        robot: The whole robot.
        base: The link that the arm starts from, if the user knows.
        tip: Any link of the hand that is meant, likewise.

    Raises:
        InputError: If no chain has four joints.
    """
    doubts: list[str] = []
    wrist = _wrist_of(robot, robot.joint_of(tip)) if tip else _best_wrist(robot, doubts)
    base = base or _base_of(robot, wrist, doubts)
    links = [link for link in robot.links if robot.joint_of(link) == wrist]
    if not links or len(robot.model.supports[wrist]) <= FEWEST_JOINTS:
        raise InputError(
            f"the URDF has no arm of {FEWEST_JOINTS} or more joints that ends in {tip!r}"
        )
    chain = Chain.between(robot, base, links[0])
    flange = tip if tip in links else _flange(robot, links)
    bare = Survey(
        ArmFrames(base, flange),
        HandSettings(),
        chain.names,
        doubts=doubts,
    )
    fingers = [name for name in hand_joints(robot, chain) if name not in robot.mimics]
    if not fingers:
        doubts.append(
            "The URDF has no hand that opens. Add your gripper to it, and run this again."
        )
        return bare
    if robot.tree.find("link/collision") is None:
        doubts.append("The URDF has no <collision> shapes, so no motion can be checked. Add them.")
        return bare
    hand = HandSettings(gripper_joint=_driven(robot, fingers, doubts))
    robot = with_coupled_fingers(robot, chain, hand)
    leader = hand.gripper_joint.split()[0]
    try:
        outward = _outward(robot, base, links, leader)
        jaws = find_jaws(robot, chain, leader, outward)
    except InputError as error:
        doubts.append(f"The fingertips were not found ({error}). Set tool_offset too.")
        return replace(bare, hand=hand)
    pose = rigid(basis_about(outward, np.cross(jaws.closing_axis, outward)), jaws.centre)
    frames, axis = _tool(robot, base, links, pose)
    touching = _always_touching(robot, chain)
    return Survey(frames, replace(hand, tool_axis=axis), chain.names, True, touching, doubts)


def _is_finger(robot: Robot, joint: int) -> bool:
    """Fingers mimic each other, have a short stroke, or are called so. None carries an arm."""
    model = robot.model
    name = model.names[joint]
    is_coupled = name in robot.mimics or any(rule[0] == name for rule in robot.mimics.values())
    slot = model.joints[joint].idx_q
    stroke = model.upperPositionLimit[slot] - model.lowerPositionLimit[slot]
    element = next(one for one in robot.tree.findall("joint") if one.get("name") == name)
    is_short = element.get("type") == "prismatic" and stroke < LONGEST_STROKE
    is_named = bool(FINGER.search(name)) and len(model.supports[joint]) > FEWEST_JOINTS + 1
    depth = max(len(model.supports[one]) for one in model.subtrees[joint])
    return (is_coupled or is_short or is_named) and depth - len(model.supports[joint]) < 4


def _wrist_of(robot: Robot, joint: int) -> int:
    """The last joint, on the way to one, that is not a finger's."""
    line = list(robot.model.supports[joint])
    return next(
        (line[index] for index, one in enumerate(line[1:]) if _is_finger(robot, one)), joint
    )


def _best_wrist(robot: Robot, doubts: list[str]) -> int:
    model = robot.model
    leaves = [joint for joint in range(1, model.njoints) if len(model.subtrees[joint]) == 1]
    merits = {
        wrist: (
            not NOT_AN_ARM.search(model.names[wrist]),
            len(model.subtrees[wrist]) > 1,
            len(model.supports[wrist]),
        )
        for wrist in (_wrist_of(robot, leaf) for leaf in leaves)
        if len(model.supports[wrist]) > FEWEST_JOINTS
    }
    if not merits:
        raise InputError(f"the URDF has no arm of {FEWEST_JOINTS} or more joints")
    equals = [wrist for wrist, merit in merits.items() if merit == max(merits.values())]
    chosen = max(equals, key=lambda wrist: "right" in model.names[wrist].lower())
    if others := [model.names[wrist] for wrist in equals if wrist != chosen]:
        doubts.append(
            f"The robot has several arms. This is the one that ends in {model.names[chosen]}; "
            f"for the one that ends in {others[0]}, name a link of its hand with --tip."
        )
    return chosen


def _base_of(robot: Robot, wrist: int, doubts: list[str]) -> str:
    """The link under the arm's first joint. Joints that also carry a head or another arm, or are
    named as a body's, are left to their own controller."""
    model = robot.model
    line = list(model.supports[wrist])[1:]
    own = {*line, *model.subtrees[wrist]}
    still = 0
    for count, joint in enumerate(line[:-FEWEST_JOINTS], 1):
        branches = [one for one in model.subtrees[joint] if one not in own]
        carries = [one for one in branches if model.names[one] not in robot.mimics]
        if carries or BODY.search(model.names[joint]):
            still = count
    if still:
        names = ", ".join(model.names[joint] for joint in line[:still])
        doubts.append(f"{names} will be held still. If the arm's controller moves it, give --base.")
    if len(line) - still > MOST_JOINTS:
        doubts.append(
            f"The arm has {len(line) - still} joints. If the first have a controller of their own, give --base."
        )
    parents = {
        joint.findall("child")[0].attrib["link"]: joint.findall("parent")[0].attrib["link"]
        for joint in robot.tree.findall("joint")
    }
    link = parents[next(name for name in robot.links if robot.joint_of(name) == line[still])]
    above = parents.get(link, "")
    # A description may hang the base's shape on a link of its own, as the UR's does.
    return above if above and link.startswith(above) and "base" in above else link


def _flange(robot: Robot, links: list[str]) -> str:
    """Of links that move as one, the farthest out that is no sensor's."""

    def merit(link: str) -> tuple[bool, float]:
        distance = np.linalg.norm(robot.frame_of(link).placement.translation)
        return not SENSOR.search(link), round(float(distance), 4)

    return max(links[::-1], key=merit)


def _driven(robot: Robot, fingers: list[str], doubts: list[str]) -> str:
    """Two like fingers have a controller for both; a mirrored one is taken to follow."""
    pairs = twins(robot, fingers[0], fingers)
    driven = [fingers[0], *(name for name, sign in pairs.items() if sign > 0)]
    if len(fingers) > 1:
        doubts.append(
            f"The hand has the free joints {', '.join(fingers)}. "
            "Check that gripper_joint names those that its controller drives."
        )
    return " ".join(driven)


def _outward(robot: Robot, base: str, links: list[str], leader: str) -> np.ndarray:
    """The axis of the palm that points most nearly at the fingers, in the first link's frame."""
    chain = Chain.between(robot, base, links[0])
    shapes = robot.shapes.geometryObjects
    slot = robot.model.joints[robot.model.getJointId(leader)].idx_q
    limits = (robot.model.lowerPositionLimit[slot], robot.model.upperPositionLimit[slot])
    places = [
        transform_points(pose, corners(shapes[index].geometry))
        for index, pose in hand_shapes(robot, chain, {leader: np.clip(0.0, *limits)}).items()
        if shapes[index].parentJoint != chain.joint_ids[-1]
    ]
    if not places:
        raise InputError("the fingers have no collision shapes")
    joint = next(one for one in robot.tree.findall("joint") if one.get("name") == leader)
    poses = robot.link_poses({})
    palm = inverse(poses[links[0]]) @ poses[joint.findall("parent")[0].attrib["link"]]
    points = np.vstack(places)
    along = (points.min(axis=0) + points.max(axis=0)) / 2 @ palm[:3, :3]
    axis = int(np.abs(along).argmax())
    return palm[:3, axis] * np.sign(along[axis])


def _tool(robot: Robot, base: str, links: list[str], pose: np.ndarray) -> tuple[ArmFrames, str]:
    """The frames and the `tool_axis`, for a `pose` between the pads in the first link's frame
    whose z points out of the hand."""
    poses = robot.link_poses({})
    offsets = {link: inverse(poses[link]) @ poses[links[0]] @ pose for link in links}
    distances = {link: round(np.linalg.norm(one[:3, 3]), 4) for link, one in offsets.items()}
    order = sorted(links, key=lambda link: (distances[link], -links.index(link)))
    for link in order:
        offset = offsets[link]
        if offset[:3, 2].max() > 0.999:
            axis = "xyz"[offset[:3, 2].argmax()]
            if np.linalg.norm(offset[:3, 3]) < NEAR_TIPS:
                return ArmFrames(base, link), axis
            return ArmFrames(base, link, _rounded([*offset[:3, 3], 0, 0, 0])), axis
    offset = offsets[order[0]]
    with warnings.catch_warnings():  # At a gimbal lock any of the equal answers will do.
        warnings.simplefilter("ignore")
        angles = Rotation.from_matrix(offset[:3, :3]).as_euler("xyz")
    return ArmFrames(base, order[0], _rounded([*offset[:3, 3], *angles])), "z"


def _rounded(numbers: list[float]) -> tuple[float, ...]:
    return tuple(round(float(number), 4) + 0.0 for number in numbers)


def _always_touching(robot: Robot, chain: Chain) -> tuple[tuple[str, str], ...]:
    configurations = chain.random_configurations(60, seed=0)
    body = CollisionModel(robot, chain, dict(zip(chain.names, configurations[0], strict=True)))
    counts = Counter(pair for joints in configurations for pair in body.touching_pairs(joints))
    return tuple(pair for pair, count in counts.items() if count >= ALWAYS * len(configurations))
