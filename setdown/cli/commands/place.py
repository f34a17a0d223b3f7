"""`setdown place`: asks a running robot to set down what it holds, and shows the phases."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid
from placement_planner.faults import Holder, Phase
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.robot.held_object import HeldObject
from setdown.cli.arguments import POINT, parse_footprint
from setdown.cli.place_options import add_target_options, targets_from
from setdown.options import finite

if TYPE_CHECKING:
    from setdown.client import Result

HOLDERS = {
    Holder.UNKNOWN: "it is not known who has the object",
    Holder.GRIPPER: "the gripper still has the object",
    Holder.TABLE: "the table has the object",
    Holder.NOBODY: "the gripper does not have the object",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the object, in metres and kilograms")
    size = group.add_mutually_exclusive_group(required=True)
    size.add_argument(
        "--footprint",
        type=parse_footprint,
        metavar="DIAMETER",
        help="or LENGTHxWIDTH for a rectangle",
    )
    size.add_argument(
        "--object", metavar="NAME", help="take footprint and height from a recognized object"
    )
    group.add_argument(
        "--objects",
        type=Path,
        metavar="LIBRARY",
        help="take its size as enrolled there, not as it is seen now",
    )
    group.add_argument("--height", type=finite, help=f"(default: {PlacementRequest.height})")
    group.add_argument(
        "--grasp-width",
        type=finite,
        help="between the fingers (default: at most the footprint's width)",
    )
    group.add_argument("--mass", type=finite, help="(default: unknown)")
    group.add_argument(
        "--object-pose",
        nargs=6,
        type=finite,
        metavar=("X", "Y", "Z", "ROLL", "PITCH", "YAW"),
        help="of the middle of its base in the tool's frame (default: upright now, its middle at the tool's origin)",
    )
    where = parser.add_argument_group("the place")
    place = where.add_mutually_exclusive_group()
    place.add_argument("--prefer", help="a place to be near, in --frame", **POINT)
    place.add_argument("--near", metavar="NAME", help="a recognized object to be near")
    where.add_argument("--frame", default="base_link", help="of each X Y Z (default: %(default)s)")
    where.add_argument(
        "--within", type=finite, metavar="RADIUS", help="take no spot farther from that place"
    )
    add_target_options(where)
    parser.add_argument(
        "--dry-run", action="store_true", help="show the motion in RViz, and move nothing"
    )
    parser.add_argument("--namespace", default="", help="of the robot's nodes")
    parser.add_argument(
        "--timeout",
        type=finite,
        default=10.0,
        help="seconds to wait for them (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    """1 if the robot did not set the object down."""
    if args.within is not None and (args.within <= 0 or not (args.prefer or args.near)):
        raise InputError(
            "--within needs a radius above 0, and a place given with --prefer or --near"
        )
    held = (
        None
        if args.footprint is None
        else _held_object(args, args.footprint, PlacementRequest.height)
    )
    from setdown.client import Request, connect  # Bad input is refused before ROS starts.

    with connect(args.namespace, args.timeout) as client:
        if held is None:
            length, width, height = _size(args, client.size_of)
            held = _held_object(args, Footprint(length, width), height)
        preferred = (
            client.place_of(args.near)
            if args.near
            else args.prefer and (args.frame, np.array(args.prefer))
        )
        goal = client.start(Request(held, args.frame, preferred, args.within), args.dry_run, _show)
        try:
            return _tell(goal.wait())
        except KeyboardInterrupt:
            goal.cancel()
            _tell(goal.wait())
            raise


def _show(phase: Phase, seconds: float) -> None:
    print(f"{seconds:5.1f} s  {phase.name.lower()}", flush=True)


def _tell(result: "Result") -> int:
    if result.pose is not None:
        x, y, z = result.pose[:3, 3]
        print(f"spot: {x:.3f} {y:.3f} {z:.3f} in {result.frame}")
    failure = f"{result.code.name}: {result.message}; {HOLDERS[result.holder]}"
    print(result.message if result else failure)
    return 0 if result else 1


def _size(args: argparse.Namespace, seen_size: Callable[[str], Sequence[float]]) -> Sequence[float]:
    if args.objects is None:
        return seen_size(args.object)
    from recognition.library import Library

    return Library(args.objects).size_of(args.object)


def _held_object(args: argparse.Namespace, footprint: Footprint, height: float) -> HeldObject:
    request = PlacementRequest(
        footprint,
        height if args.height is None else args.height,
        args.grasp_width,
        **targets_from(args),
    )
    pose = args.object_pose
    return HeldObject(
        request,
        pose and rigid(Rotation.from_euler("xyz", pose[3:]).as_matrix(), pose[:3]),
        args.mass,
    )
