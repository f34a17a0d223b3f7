"""The robot that a demo or a benchmark is asked to run: its URDF, its parameters and its drivers."""

import argparse
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.robot.description import read_robot
from placement_planner.cells.settings import PlannerSettings
from placement_planner.execution.robot_model import PlacementSettings
from setdown.commissioning.parameters import (
    PLANNER,
    read_server_settings,
    server_settings,
    with_values,
)
from setdown.commissioning.sizing import level_reach, sized
from setdown.commissioning.survey import survey
from setdown.launching.parameter_file import read_section
from setdown.simulation.robot.description import (
    RobotDescription,
    add_arm_options,
    chosen_arm,
    description,
)
from setdown.simulation.robot.hardware import HARDWARE
from setdown.simulation.robot.world_description import robot_of, station_of

USUAL_HARDWARE = {"wrench": "own", "effort": "effort", "position": "hobby"}


@dataclass(frozen=True)
class ChosenRobot:
    description: RobotDescription
    settings: PlacementSettings
    """The placement server's. The workspace is the simulator's, since the room is."""
    hardware: str = ""
    """Empty if none was asked for, and any with a wrench will do."""
    planner: PlannerSettings = field(default_factory=PlannerSettings)


@cache
def own_robot() -> ChosenRobot:
    robot = description()
    return ChosenRobot(robot, _at_station(PlacementSettings(), robot))


def add_robot_options(parser: argparse.ArgumentParser) -> None:
    add_arm_options(parser)
    parser.add_argument(
        "--params", type=Path, metavar="FILE", help="that robot's file from `setdown setup`"
    )
    parser.add_argument(
        "--hardware",
        choices=HARDWARE,
        help="how the controllers, the gripper and the sensors behave "
        "(default: as contact_source needs)",
    )


def chosen_robot(args: argparse.Namespace) -> ChosenRobot:
    """With no parameter file, the robot gets what `setdown setup` would write for its hardware."""
    if args.params is not None:
        return _from_file(args)
    if args.urdf is not None and not (args.base and args.tip):
        found = survey(read_robot(args.urdf), args.base or "", args.tip or "")
        robot = _described(args.urdf, PlacementSettings(found.frames, found.hand))
    else:
        robot = description(chosen_arm(args))
    hardware = args.hardware or ""
    entries = sized(robot_of(robot), robot.frames, HARDWARE[hardware or "own"].source)
    settings = server_settings({name: entry.value for name, entry in entries.items()})
    planner = PlannerSettings(reach=level_reach(robot_of(robot), robot.frames))
    return ChosenRobot(robot, _at_station(settings, robot), hardware, planner)


def _from_file(args: argparse.Namespace) -> ChosenRobot:
    if args.urdf is None or args.base or args.tip:
        raise InputError("--params goes with --urdf, and itself names the base and the tool")
    settings = read_server_settings(args.params)
    source = settings.contact.contact_source
    hardware = args.hardware or USUAL_HARDWARE[source]
    if (offered := HARDWARE[hardware].source) != source:
        raise InputError(
            f"{args.params} has contact_source {source}, but --hardware {hardware} needs "
            f"{offered}; write the file with `setdown setup --contact {offered}`"
        )
    robot = _described(args.urdf, settings)
    planner = with_values(PlannerSettings(), read_section(args.params, PLANNER))
    return ChosenRobot(robot, _at_station(settings, robot), hardware, planner)


def _described(urdf: Path, settings: PlacementSettings) -> RobotDescription:
    frames = settings.frames
    robot = description((urdf, frames.base_frame, frames.tool_frame))
    if not robot.has_own_hand:
        return robot
    srdf = settings.motion.read_srdf().decode() or robot.srdf
    return replace(robot, srdf=srdf, tool_offset=frames.tool_offset, hand=settings.hand)


def _at_station(settings: PlacementSettings, robot: RobotDescription) -> PlacementSettings:
    motion = replace(settings.motion, workspace=station_of(robot).workspace, keep_out=(), srdf="")
    return replace(settings, frames=robot.frames, hand=robot.hand, motion=motion)
