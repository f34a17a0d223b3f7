"""Choosing the controllers, the wrench and the camera from what a running robot offers."""

import re
from dataclasses import dataclass, field

from clutter_perception.robot.description import Robot
from setdown.commissioning.sizing import Entry

TRAJECTORY = "control_msgs/action/FollowJointTrajectory"
GRIPPERS = ("control_msgs/action/GripperCommand", "control_msgs/action/ParallelGripperCommand")
OWN_TOPICS = re.compile("labelled_|sweep_cloud|map/voxels|/placement/")
OF_HAND = re.compile("grip|hand|finger", re.IGNORECASE)
OF_BODY = re.compile("torso|head|base|waist", re.IGNORECASE)


@dataclass(frozen=True)
class Graph:
    """What a running robot offers. Topics and actions are given by name, with their types."""

    urdf: str = ""
    topics: dict[str, str] = field(default_factory=dict)
    actions: dict[str, str] = field(default_factory=dict)
    joints: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each action whose controller tells, the joints that it drives."""
    has_effort: bool = False
    """Whether the joint states carry efforts that are not all zero."""

    def topics_of(self, kind: str) -> list[str]:
        named = (name for name, own in self.topics.items() if own.endswith(f"/{kind}"))
        return sorted((name for name in named if not OWN_TOPICS.search(name)), key=len)


@dataclass
class Wiring:
    entries: dict[str, Entry] = field(default_factory=dict)
    """The placement server's parameters."""
    arguments: dict[str, str] = field(default_factory=dict)
    """Those of the launch file."""
    doubts: list[str] = field(default_factory=list)


def controlled_base(graph: Graph, robot: Robot, joints: tuple[str, ...]) -> str:
    """The link under the first joint of the controller that drives the arm's last, if one tells."""
    for driven in graph.joints.values():
        if joints[-1] in driven:
            line = robot.model.supports[robot.model.getJointId(joints[-1])]
            first = next(name for one in line if (name := robot.model.names[one]) in driven)
            element = next(one for one in robot.tree.findall("joint") if one.get("name") == first)
            return "" if first == joints[0] else element.findall("parent")[0].attrib["link"]
    return ""


def wire(graph: Graph, joints: tuple[str, ...], fingers: list[str], source: str) -> Wiring:
    """`joints` are the arm's, `fingers` all of the hand's, and `source` the `contact_source`."""
    wiring = Wiring()
    trajectories = [name for name, kind in graph.actions.items() if kind == TRAJECTORY]
    untold = [name for name in trajectories if name not in graph.joints]
    arms = [name for name in trajectories if joints[-1] in graph.joints.get(name, ())]
    arms = arms or [name for name in untold if not (OF_HAND.search(name) or OF_BODY.search(name))]
    arms.sort(key=lambda name: ("scaled" not in name, len(name)))
    if arm := _choose(wiring, arms, "trajectory controller for the arm", "trajectory_action"):
        wiring.entries["trajectory_action"] = Entry(arm)
    hands = [name for name, kind in graph.actions.items() if kind in GRIPPERS]
    hands += [name for name in trajectories if {*fingers} & {*graph.joints.get(name, ())}]
    hands += [name for name in untold if OF_HAND.search(name)]
    hands.sort(key=lambda name: not {*fingers} & {*graph.joints.get(name, ())})
    if hand := _choose(wiring, hands, "controller for the gripper", "gripper_action"):
        wiring.entries["gripper_action"] = Entry(hand)
        if driven := [name for name in graph.joints.get(hand, ()) if name in fingers]:
            wiring.entries["gripper_joint"] = Entry(" ".join(driven), "as its controller says")
    _wire_contact(wiring, graph, source)
    _wire_camera(wiring, graph)
    for name, kind in (("joint_states", "JointState"), ("robot_description", "String")):
        topics = [topic for topic in graph.topics_of(kind) if topic.endswith(f"/{name}")]
        if topics and topics[0] != f"/{name}":
            wiring.arguments[name] = topics[0]
    return wiring


def _wire_contact(wiring: Wiring, graph: Graph, source: str) -> None:
    wrenches = graph.topics_of("WrenchStamped")
    if source == "wrench" and wrenches:
        wiring.arguments["wrench"] = _choose(wiring, wrenches, "wrench", "wrench:=")
    elif source == "wrench":
        other = "effort" if graph.has_effort else "position"
        wiring.doubts.append(f"No wrench is published. Run this again with --contact {other}.")
    elif source == "effort" and not graph.has_effort:
        wiring.doubts.append("The joint states carry no effort. Try --contact position.")
    elif wrenches:
        wiring.doubts.append(f"{wrenches[0]} is a wrench, which feels more than {source} does.")


def _wire_camera(wiring: Wiring, graph: Graph) -> None:
    """Images are far smaller than a cloud, so they come first."""
    images = graph.topics_of("Image")
    depths = [name for name in images if "depth" in name]
    depths.sort(key=lambda name: "aligned" not in name)
    colors = [name for name in images if re.search("color|rgb", name) and "depth" not in name]
    infos = [name.rpartition("/")[0] + "/camera_info" for name in (*depths[:1], *colors[:1])]
    if len(infos) == 2 and {*infos} <= graph.topics.keys():
        wiring.arguments |= {"depth": depths[0], "depth_info": infos[0], "color": colors[0]}
        if "aligned" not in depths[0]:
            wiring.arguments["color_info"] = infos[1]
    elif cloud := _choose(wiring, graph.topics_of("PointCloud2"), "depth camera", "cloud:="):
        wiring.arguments["cloud"] = cloud


def _choose(wiring: Wiring, names: list[str], what: str, setting: str) -> str:
    """The first, with a doubt unless it is the only one."""
    if not names:
        wiring.doubts.append(f"No {what} was found. Start it, or set {setting} yourself.")
    elif len(names) > 1:
        wiring.doubts.append(f"The {what} may also be {', '.join(names[1:])}. Check {setting}")
    return names[0] if names else ""
