"""The parameter file for a robot, with what is still open in it."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from clutter_perception.robot.description import Robot
from placement_planner.robot.chain import Chain
from placement_planner.robot.gripper import hand_joints
from setdown.commissioning.parameter_text import file_text
from setdown.commissioning.parameters import PLANNER, SERVER
from setdown.commissioning.sizing import Entry, level_reach, sized
from setdown.commissioning.survey import Survey, survey
from setdown.commissioning.wiring import Graph, Wiring, controlled_base, wire

OFFLINE = (
    "The controllers and the topics keep their default names. Run this again with --live beside "
    "the running robot, or set trajectory_action and gripper_action."
)
NO_WORKSPACE = (
    "The arm will enter only space that the camera has seen. Set workspace to the boxes around the "
    "robot that you know to be empty."
)
ASSUMED_WRENCH = "A wrist sensor is assumed. Without one, give --contact effort or position."
EFFORT_UNITS = "Efforts are taken for newton metres. If the driver gives current, set effort_scale."


@dataclass(frozen=True)
class Draft:
    survey: Survey
    text: str
    srdf: str
    """Empty, unless links that are built to touch must be allowed to."""
    doubts: list[str]


def draft(
    robot: Robot, out: Path, source: str | None, graph: Graph | None, base: str = "", tip: str = ""
) -> Draft:
    """Works the file out.

    Args:
        robot: From its URDF.
        out: Where the file will be. An SRDF goes beside it.
        source: The `contact_source`, if the user has chosen.
        graph: What the running robot offers, if it was asked.
        base: As for `survey`.
        tip: Likewise.
    """
    found = survey(robot, base, tip)
    if graph is not None and not base and (base := controlled_base(graph, robot, found.joints)):
        found = survey(robot, base, tip)
    wiring = Wiring(doubts=[OFFLINE] if source else [ASSUMED_WRENCH, OFFLINE])
    source = source or "wrench"
    if graph is not None:
        chain = Chain.between(robot, found.frames.base_frame, found.frames.tool_frame)
        wiring = wire(graph, found.joints, hand_joints(robot, chain), source)
    doubts = [*found.doubts, *wiring.doubts, *[EFFORT_UNITS] * (source == "effort"), NO_WORKSPACE]
    frames = _frames(found)
    server = frames | _hand(found) | wiring.entries | sized(robot, found.frames, source)
    if found.touching:
        server["srdf"] = Entry(str(out.absolute().with_suffix(".srdf")), "links built to touch")
    arguments = {"params_file": str(out), **wiring.arguments}
    words = (shlex.quote(f"{name}:={value}") for name, value in arguments.items())
    notes = [
        f"Written by `setdown setup` for {robot.tree.get('name', 'a robot')}. Start Setdown with:",
        f"ros2 launch setdown rgbd.launch.py {' '.join(words)}",
        *(f"To settle: {doubt}" for doubt in doubts),
    ]
    planner = {name: Entry(entry.value) for name, entry in frames.items()}
    planner["reach"] = Entry(level_reach(robot, found.frames), "metres, if the base is upright")
    sections = {PLANNER: planner, SERVER: server}
    return Draft(found, file_text(notes, sections), _srdf(found), doubts)


def _frames(found: Survey) -> dict[str, Entry]:
    frames = found.frames
    moved = f"{len(found.joints)} joints move, {found.joints[0]} to {found.joints[-1]}"
    entries = {
        "base_frame": Entry(frames.base_frame, moved),
        "tool_frame": Entry(frames.tool_frame),
    }
    if any(frames.tool_offset):
        entries["tool_offset"] = Entry(list(frames.tool_offset), "to between the fingertips")
    return entries


def _hand(found: Survey) -> dict[str, Entry]:
    if not found.hand.gripper_joint:
        return {}
    return {
        "tool_axis": Entry(found.hand.tool_axis, "points out of the hand"),
        "gripper_joint": Entry(found.hand.gripper_joint),
    }


def _srdf(found: Survey) -> str:
    tree = ElementTree.Element("robot", name="built_to_touch")
    for first, second in found.touching:
        ElementTree.SubElement(
            tree, "disable_collisions", link1=first, link2=second, reason="Always"
        )
    ElementTree.indent(tree)
    return ElementTree.tostring(tree, "unicode") + "\n" if found.touching else ""
