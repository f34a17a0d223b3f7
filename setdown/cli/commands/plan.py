"""`setdown plan`."""

import argparse

from placement_planner.planner import PlannerSettings, plan_placement
from setdown.cli.arguments import (
    add_input,
    add_plan_options,
    add_segment_options,
    frame_from,
    request_from,
    segmenter_from,
)
from setdown.options import add_out, read_settings
from setdown.output.results import store, summary
from setdown.output.stopwatch import Stopwatch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_out(parser, "plan")
    add_plan_options(parser)
    add_segment_options(parser)


def run(args: argparse.Namespace) -> None:
    request = request_from(args)
    settings = read_settings(args, PlannerSettings)
    segmenter = segmenter_from(args)
    frame = frame_from(args)
    watch = Stopwatch()
    with watch.stage("segment"):
        segmentation = segmenter.segment(frame)
    with watch.stage("plan"):
        plan = plan_placement(frame, segmentation, request, settings)
    store(args.out, frame, segmentation, plan, watch.timings_ms, request.robot)
    print(summary(frame, segmentation, plan, args.surface), f"written to {args.out}", sep="\n")
