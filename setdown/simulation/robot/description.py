"""A whole simulated robot from a URDF: with its own hand and shapes if it has them, and else with
capsules, inertias and the simulator's hand."""

import argparse
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.errors import InputError
from clutter_perception.robot.description import Robot, find_mesh, read_urdf
from placement_planner.robot.chain import Chain
from placement_planner.robot.settings import ArmFrames, HandSettings

OWN_ARM = (Path(__file__).with_name("arm.urdf"), "base_link", "flange")
TOOL = "tool"
FINGER_JOINT = "finger_joint"
SENSOR = "wrist_sensor"
THICKEST, THINNEST = 0.045, 0.028
"""The capsules' radii at the base and at the wrist, in metres."""


@dataclass(frozen=True)
class RobotDescription:
    urdf: str
    srdf: str
    base: str
    tool: str = TOOL
    has_own_hand: bool = False
    tool_offset: tuple[float, ...] = ArmFrames.tool_offset
    hand: HandSettings = field(default_factory=HandSettings)

    @property
    def frames(self) -> ArmFrames:
        return ArmFrames(self.base, self.tool, self.tool_offset)


def add_arm_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--urdf",
        type=Path,
        metavar="FILE",
        help="an arm's URDF or xacro (default: the simulator's)",
    )
    parser.add_argument("--base", metavar="LINK", help="the link that the arm starts from")
    parser.add_argument(
        "--tip", metavar="LINK", help="the link that it ends in; with a hand, the tool frame"
    )


def chosen_arm(args: argparse.Namespace) -> tuple[Path, str, str]:
    given = (args.urdf, args.base, args.tip)
    if any(given) and not all(given):
        raise InputError("--urdf, --base and --tip go together")
    return given if args.urdf else OWN_ARM


def description(
    arm: tuple[Path, str, str] = OWN_ARM, sensor_rpy: ArrayLike = (0.0, 0.0, 0.0)
) -> RobotDescription:
    """`arm` is a URDF file, with the links that the arm starts from and ends in."""
    path, base, tip = arm
    source = Robot(read_urdf(path))
    chain = Chain.between(source, base, tip)
    hand_joints = [source.model.names[one] for one in source.model.subtrees[chain.joint_ids[-1]]][
        1:
    ]
    if hand_joints and source.tree.find("link/collision") is not None:
        return _whole_robot(source.tree, arm, chain, hand_joints, sensor_rpy)
    joints = _joints_between(source.tree, base, tip)
    links = [base] + [joint.findall("child")[0].attrib["link"] for joint in joints]
    spans = [np.array(joint.find("origin").get("xyz", "0 0 0").split(), float) for joint in joints]  # type: ignore[union-attr]
    robot = Element("robot", name=source.tree.get("name", "arm"))
    for link, span, radius in zip(
        links, [*spans, np.zeros(3)], np.linspace(THICKEST, THINNEST, len(links)), strict=True
    ):
        robot.append(_capsule(link, span, radius))
    robot.extend(joints)
    hand = ElementTree.parse(Path(__file__).with_name("hand.urdf")).getroot()
    hand.findall(f"joint[@name='{SENSOR}_joint']/origin")[0].set("rpy", _words(sensor_rpy))
    if clash := {link.attrib["name"] for link in hand.findall("link")} & set(links):
        raise InputError(f"the simulated hand has a link {clash.pop()!r} too; name another --tip")
    robot.extend(hand)
    robot.append(_hand_mount(chain, tip))
    _show_collisions(robot)
    lengths = [float(np.linalg.norm(span)) for span in spans]
    return RobotDescription(
        ElementTree.tostring(robot, "unicode"), _srdf([*links, "palm"], [*lengths, 0.0]), base
    )


def _whole_robot(
    tree: Element,
    arm: tuple[Path, str, str],
    chain: Chain,
    hand_joints: list[str],
    sensor_rpy: ArrayLike,
) -> RobotDescription:
    """All that hangs on the base, with joints outside arm and hand fixed at 0, and a sensor behind
    the palm. Meshes are also sought from the URDF's folder."""
    path, base, tip = arm
    robot = Element("robot", name=tree.get("name", "arm"))
    links = [base]
    palm = ""
    for link in links:
        robot.append(deepcopy(tree.findall(f"link[@name='{link}']")[0]))
        for joint in map(deepcopy, tree.findall(f"joint/parent[@link='{link}']/..")):
            links.append(joint.findall("child")[0].attrib["link"])
            robot.append(joint)
            if joint.get("name") in hand_joints:
                palm = palm or link
            elif joint.get("name") not in chain.names:
                joint.set("type", "fixed")
                for rule in joint.findall("mimic"):
                    joint.remove(rule)
    for element in robot.findall("link"):
        for visual in element.findall("visual"):
            element.remove(visual)
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(find_mesh(mesh.attrib["filename"], path.parent.absolute())))
    _show_collisions(robot)
    SubElement(robot, "link", name=SENSOR)
    mount = SubElement(robot, "joint", name=f"{SENSOR}_joint", type="fixed")
    SubElement(mount, "parent", link=palm)
    SubElement(mount, "child", link=SENSOR)
    SubElement(mount, "origin", rpy=_words(sensor_rpy))
    return RobotDescription(ElementTree.tostring(robot, "unicode"), "<robot/>", base, tip, True)


def _show_collisions(robot: Element) -> None:
    """Makes the collision shapes the visual ones too, for RViz."""
    for link in robot.findall("link"):
        for collision in link.findall("collision"):
            SubElement(link, "visual").extend(deepcopy(collision))
    for mesh in robot.findall("link/visual/geometry/mesh"):
        mesh.set("filename", f"file://{mesh.get('filename')}")


def _joints_between(tree: Element, base: str, tip: str) -> list[Element]:
    by_child = {joint.findall("child")[0].attrib["link"]: joint for joint in tree.findall("joint")}
    joints: list[Element] = []
    while tip != base:
        if tip not in by_child:
            raise InputError(f"link {base!r} is not on the way from the URDF's root to the tip")
        joints.insert(0, deepcopy(by_child[tip]))
        if joints[0].find("origin") is None:
            SubElement(joints[0], "origin")
        tip = joints[0].findall("parent")[0].attrib["link"]
    return joints


def _capsule(name: str, span: np.ndarray, radius: float) -> Element:
    """A link that reaches from its own origin to the next joint."""
    link = Element("link", name=name)
    length = float(np.linalg.norm(span))
    mass = 0.1 + 5 * length
    inertial = SubElement(link, "inertial")
    moment = _words([mass * (length**2 / 12 + radius**2)])
    SubElement(inertial, "origin", xyz=_words(span / 2))
    SubElement(inertial, "mass", value=_words([mass]))
    SubElement(inertial, "inertia", ixx=moment, iyy=moment, izz=moment, ixy="0", ixz="0", iyz="0")
    SubElement(
        SubElement(SubElement(link, "collision"), "geometry"), "sphere", radius=_words([radius])
    )
    if length > radius:
        collision = SubElement(link, "collision")
        SubElement(collision, "origin", xyz=_words(span / 2), rpy=_pointing(span))
        SubElement(
            SubElement(collision, "geometry"),
            "cylinder",
            radius=_words([radius]),
            length=_words([length]),
        )
    return link


def _hand_mount(chain: Chain, tip: str) -> Element:
    axis = chain.twists[-1, 3:] + chain.twists[-1, :3]
    tip_pose = chain.offsets[-1]
    outward = tip_pose[:3, 3] + chain.offsets[-2, :3, :3].T @ chain.offsets[-2, :3, 3]
    joint = Element("joint", name="palm_joint", type="fixed")
    SubElement(joint, "parent", link=tip)
    SubElement(joint, "child", link="palm")
    SubElement(
        joint,
        "origin",
        rpy=_pointing(tip_pose[:3, :3].T @ (-axis if axis @ outward < -1e-6 else axis)),
    )
    return joint


def _srdf(links: list[str], lengths: list[float]) -> str:
    """Allows the pairs of capsules that overlap by their build: those with little length of arm
    between them."""
    robot = Element("robot", name="allowed_pairs")
    for first, second in combinations(range(len(links)), 2):
        if sum(lengths[first + 1 : second]) < 2.5 * THICKEST:
            SubElement(
                robot,
                "disable_collisions",
                link1=links[first],
                link2=links[second],
                reason="Adjacent",
            )
    return ElementTree.tostring(robot, "unicode")


def _pointing(direction: np.ndarray) -> str:
    """The roll, pitch and yaw that turn z along a direction."""
    x, y, z = direction
    return _words([0.0, np.arctan2(np.hypot(x, y), z), np.arctan2(y + 0.0, x + 0.0)])


def _words(numbers: ArrayLike) -> str:
    return " ".join(f"{number:.9g}" for number in np.asarray(numbers, float))
