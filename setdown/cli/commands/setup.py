"""`setdown setup`: from a URDF, or a running robot, to its parameter file."""

import argparse
import sys
from pathlib import Path

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.files.atomic import replacing
from clutter_perception.robot.description import Robot, read_robot
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.settings import ContactSettings
from placement_planner.faults import Fault
from setdown.commissioning.draft import draft
from setdown.commissioning.parameter_text import with_entries
from setdown.commissioning.parameters import SERVER, read_server_settings
from setdown.commissioning.wiring import Graph, wire
from setdown.doctor.robot import check_robot
from setdown.launching.parameter_file import read_section
from setdown.options import finite

GUIDE = """\
The arm will move, with nothing but its sense of touch to guard it.
  1. Bring the hand, shut or holding something hard, to 1 or 2 cm over a bare, hard table.
  2. See that the 4 cm above the whole arm are clear, and keep a hand on the stop button.
It goes 3 cm up and back twice, down slowly until it touches, and back. Ctrl-C stops it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "urdf",
        nargs="?",
        type=Path,
        metavar="URDF",
        help="or a xacro file (default: the running robot's robot_description)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("robot.yaml"),
        metavar="FILE",
        help="the parameter file; its picture goes beside it (default: %(default)s)",
    )
    parser.add_argument(
        "--contact",
        choices=ContactSettings.tunables()["contact_source"].choices,
        help="what feels the touch (default: wrench)",
    )
    parser.add_argument("--base", default="", metavar="LINK", help="where the arm starts")
    parser.add_argument("--tip", default="", metavar="LINK", help="a link of the hand to use")
    live = parser.add_argument_group("on a running robot")
    live.add_argument("--live", action="store_true", help="ask it, though a URDF is given")
    live.add_argument("--namespace", default="", help="of robot_description and joint_states")
    live.add_argument(
        "--seconds", type=finite, default=3.0, help="to listen for (default: %(default)s)"
    )
    live.add_argument(
        "--first-touch",
        action="store_true",
        help="touch the table once, and put what that measures into the FILE that is there",
    )
    live.add_argument("--wrench", metavar="TOPIC", help="for that touch (default: the one found)")
    live.add_argument("--yes", action="store_true", help="move without asking first")


def run(args: argparse.Namespace) -> int:
    """1 if the first touch was declined, or failed."""
    if args.out.suffix in (".png", ".srdf") or args.out.is_dir() or _is_urdf(args):
        raise InputError(f"--out is {args.out}, but must name a file such as robot.yaml")
    if not 0 < args.seconds <= 600:
        raise InputError(f"--seconds is {args.seconds:g}, but must be above 0 and at most 600")
    if args.first_touch and (args.contact or not args.out.is_file()):
        raise InputError(f"--first-touch works from {args.out}, so write that first, without it")
    robot = None if args.urdf is None else read_robot(args.urdf)
    graph = None
    if robot is None or args.live or args.first_touch:
        from setdown.commissioning.live import read_graph  # A URDF file needs no ROS.

        graph = read_graph(args.namespace, args.seconds)
        if robot is None and not graph.urdf:
            raise SetdownError("no URDF came on robot_description; give its file, or --namespace")
    robot = robot or Robot(graph.urdf if graph else "")
    if args.first_touch and graph is not None:
        return _first_touch(args, robot, graph)
    _write(args, robot, graph)
    return 0


def _is_urdf(args: argparse.Namespace) -> bool:
    return args.urdf is not None and args.urdf.resolve() == args.out.resolve()


def _write(args: argparse.Namespace, robot: Robot, graph: Graph | None) -> None:
    from setdown.commissioning.drawing import draw_robot

    drafted = draft(robot, args.out, args.contact, graph, args.base, args.tip)
    _save(args.out, drafted.text)
    if drafted.srdf:
        _save(args.out.with_suffix(".srdf"), drafted.srdf)
    doubts = list(drafted.doubts)
    if drafted.survey.has_hand:
        robot.allowed_pairs |= set(map(frozenset, drafted.survey.touching))
        try:
            robot_model = RobotModel(robot, read_server_settings(args.out))
        except InputError as error:
            doubts.insert(0, f"The server will refuse this robot: {error}.")
        else:
            print(*(finding.text for finding in check_robot(robot_model)), sep="\n")
            draw_robot(robot_model, args.out.with_suffix(".png"))
            print(f"Drew {args.out.with_suffix('.png')}. Check the tool frame in it.")
    print(f"Wrote {args.out}. Still to settle:", *(f"- {doubt}" for doubt in doubts), sep="\n")


def _save(path: Path, text: str) -> None:
    """Someone may have edited the file that is there, so it is kept."""
    if path.is_file() and (old := path.read_bytes()) != text.encode():
        kept = path.with_name(f"{path.name}.old")
        kept.write_bytes(old)
        print(f"Kept the last {path.name} as {kept}.")
    with replacing(path) as stream:
        stream.write(text.encode())


def _first_touch(args: argparse.Namespace, robot: Robot, graph: Graph) -> int:
    from setdown.commissioning.touch_node import TouchNode
    from setdown.launching.own_node import own_node

    robot_model = RobotModel(robot, read_server_settings(args.out))
    text = with_entries(args.out.read_text(), {})
    print(GUIDE)
    if not args.yes and not _agrees():
        print("Nothing was moved.")
        return 1
    found = wire(graph, robot_model.chain.names, [], "wrench").arguments.get("wrench", "wrench")
    remapping = ["--ros-args", "--remap", f"wrench:={args.wrench or found}"]
    values = {"use_sim_time": "/clock" in graph.topics, **read_section(args.out, SERVER)}
    try:
        with own_node(TouchNode, args.namespace, remapping, **values) as node:
            measured = node.touch(robot_model)
    except Fault as fault:
        print(f"The touch failed, and the file is unchanged. {fault.code.name}: {fault}")
        return 1
    entries = measured.entries(robot_model.settings.contact.force_limit)
    _save(args.out, with_entries(text, entries))
    for name, (value, remark) in entries.items():
        print(f"{name}: {value}" + (f" ({remark})" if remark else ""))
    return 0


def _agrees() -> bool:
    print("Type yes to go on: ", end="", flush=True)
    return sys.stdin.readline().strip().lower() == "yes"
