"""`setdown replay`."""

import argparse
import json
import sys
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from clutter_perception.mapping.scene_map import MapSettings, SceneMap
from clutter_perception.mapping.view import StillFrameSettings
from clutter_perception.messages.basics import frame_name
from clutter_perception.nodes.common.throughput import stop_blas_spinning
from placement_planner.planner import PlannerSettings
from setdown.bags.frames import FrameSource, add_bag_options, bag_settings
from setdown.bags.reader import Bag
from setdown.bags.replay import Stages, record
from setdown.bags.writer import BagWriter
from setdown.cli.arguments import (
    POINT,
    add_plan_options,
    add_segment_options,
    request_from,
    segmenter_from,
    up_from,
)
from setdown.cli.recognition_options import add_recognition_options, recognizer_from
from setdown.options import add_out, add_settings, read_settings
from setdown.output.report.page import Report

FOOTPRINT = 0.06
"""Metres: a can."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bag", type=Path, metavar="BAG", help="a ROS 2 bag's folder, or a .mcap, .db3 or .bag file"
    )
    add_out(parser, "replay")
    parser.add_argument(
        "--frame",
        help="the TF frame of the results' positions, and of X Y Z in any option (default: the sensor's)",
    )
    parser.add_argument(
        "--up",
        help="the direction against gravity (default: from TF, or found from the data)",
        **POINT,
    )
    add_plan_options(parser, FOOTPRINT)
    add_segment_options(parser)
    add_settings(parser, MapSettings, "the map")
    add_settings(parser, StillFrameSettings, "the map's frame")
    add_recognition_options(parser)
    add_bag_options(parser)


def run(args: argparse.Namespace) -> None:
    stop_blas_spinning()
    up = up_from(args)
    results = args.out / "results"
    if args.bag.resolve().is_relative_to(results.resolve()):
        raise InputError(f"the results would replace {args.bag} itself; choose another --out")
    request = request_from(args)
    settings = read_settings(args, PlannerSettings)
    with Bag(args.bag) as bag:
        source = FrameSource(bag, *bag_settings(args))
        report = Report(args.bag.resolve().name)
        stages = Stages(
            segmenter_from(args), recognizer_from(args), request, settings, bag.transforms
        )
        stages.output_frame = frame_name(args.frame or "")
        stages.up = up
        stages.still_frame = frame_name(args.still_frame)
        stages.map = SceneMap(read_settings(args, MapSettings))
        with BagWriter(results) as writer, replacing(args.out / "frames.jsonl") as lines:
            for outcome in source.map(stages.process):
                lines.write(json.dumps(outcome.result, allow_nan=False).encode() + b"\n")
                record(writer, outcome)
                report.add(
                    outcome.frame,
                    outcome.segmentation,
                    outcome.plan,
                    outcome.result,
                    outcome.detections,
                    outcome.robot,
                )
            writer.flush()  # If the bag fails, the old frames.jsonl must stay too.
    report.notes += [*source.notes, *bag.warnings]
    report.write(args.out / "report.html")
    for warning in bag.warnings:
        print("setdown: warning:", warning, file=sys.stderr)
    print(report.summary(), *source.notes, f"open {args.out / 'report.html'}", sep="\n")
