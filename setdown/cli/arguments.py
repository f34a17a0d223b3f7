"""The options and steps that `segment`, `plan` and `replay` share."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.files.rgbd_files import RgbdSettings, find_rgbd_files
from clutter_perception.frame import Frame
from clutter_perception.geometry import unit
from clutter_perception.plausibility import ScanSettings
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.planner import PlannerSettings
from placement_planner.request import Footprint, PlacementRequest, Region
from setdown.cli.place_options import add_target_options, targets_from
from setdown.options import add_settings, finite, read_settings

POINT: dict[str, Any] = {"nargs": 3, "type": finite, "metavar": ("X", "Y", "Z")}


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        nargs="?",
        type=Path,
        metavar="INPUT",
        help="a .pcd or .ply cloud, an RGB-D folder or its depth image, or an .npz",
    )
    add_place_options(parser)
    add_settings(parser, ScanSettings, "what a scan may leave in doubt")
    add_settings(parser, RgbdSettings, "an RGB-D view's files")


def add_place_options(parser: Any) -> None:
    """To a parser, or to a group of one."""
    parser.add_argument(
        "--up", help="the direction against gravity (default: found from the data)", **POINT
    )
    parser.add_argument(
        "--sensor-at",
        help="where the sensor was (default: the file's viewpoint, or 0 0 0)",
        **POINT,
    )


def up_from(args: argparse.Namespace) -> np.ndarray | None:
    if args.up is not None and not any(args.up):
        raise InputError("--up 0 0 0 is no direction")
    return None if args.up is None else unit(args.up)


def frame_from(args: argparse.Namespace, path: Path | None = None) -> Frame:
    """The scan at `path`, or else the command's INPUT."""
    up = up_from(args)
    named = read_settings(args, RgbdSettings)
    path = path or args.input or (Path(named.depth) if named.depth else None)
    if path is None:
        raise InputError(
            "give a scan as INPUT, or name its files with --color, --depth and --camera"
        )
    origin = None if args.sensor_at is None else np.array(args.sensor_at)
    frame = read_frame(path, origin, read_settings(args, ScanSettings), named)
    if path.is_dir():
        files = find_rgbd_files(path, named)
        if (files.color.stem, files.depth.name, files.camera.stem) != (
            "rgb",
            "depth.png",
            "camera",
        ):
            print(f"read {files.depth}, with {files.color.name} and {files.camera.name}")
    return frame if up is None else replace(frame, up=up)


def add_segment_options(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, SegmenterSettings, "surface and clutter")


def segmenter_from(args: argparse.Namespace) -> Segmenter:
    return Segmenter(read_settings(args, SegmenterSettings))


def add_plan_options(parser: argparse.ArgumentParser, footprint: float | None = None) -> None:
    """With no default `footprint`, the user must give one."""
    group = parser.add_argument_group("the object, in metres")
    group.add_argument(
        "--footprint",
        type=parse_footprint,
        required=footprint is None,
        default=None if footprint is None else Footprint(footprint),
        metavar="DIAMETER",
        help="or LENGTHxWIDTH for a rectangle, such as 0.12x0.05"
        + (f" (default: {footprint})" if footprint else ""),
    )
    group.add_argument(
        "--height", type=finite, default=PlacementRequest.height, help="(default: %(default)s)"
    )
    group.add_argument(
        "--grasp-width", type=finite, help="between the fingers (default: the footprint's width)"
    )
    group.add_argument("--robot", help="where the arm comes from (default: the sensor)", **POINT)
    group = parser.add_argument_group("the place")
    group.add_argument("--prefer", help="a place to be near, on the surface under it", **POINT)
    group.add_argument(
        "--within", type=finite, metavar="RADIUS", help="offer no spot farther from that place"
    )
    add_target_options(group)
    add_settings(parser, PlannerSettings, "placement rules")


def parse_footprint(text: str) -> Footprint:
    try:
        length, *width = (float(size) for size in text.lower().split("x", 1))
    except ValueError as error:
        raise InputError(
            f"the footprint {text!r} is neither a diameter (0.06) nor two sides (0.12x0.05)"
        ) from error
    return Footprint(length, *width)


def request_from(args: argparse.Namespace) -> PlacementRequest:
    if args.within is not None and (args.prefer is None or args.within <= 0):
        raise InputError("--within needs a radius above 0, and a place given with --prefer")
    return PlacementRequest(
        args.footprint,
        args.height,
        args.grasp_width,
        robot=None if args.robot is None else np.array(args.robot),
        preferred=None if args.prefer is None else Region(np.array(args.prefer), args.within),
        **targets_from(args),
    )
