"""`setdown plan`."""

import argparse

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.scene_map import MapSettings, SceneMap
from clutter_perception.mapping.view import View
from placement_planner.planner import PlannerSettings, plan_on_map
from placement_planner.targets import needs_objects
from setdown.cli.arguments import (
    add_input,
    add_plan_options,
    add_segment_options,
    request_from,
    segmenter_from,
)
from setdown.cli.recognition_options import add_recognition_options, recognizer_from
from setdown.cli.views import add_views, views_from
from setdown.named_targets import check_names, focus_in, locate_in_views
from setdown.options import add_out, add_settings, read_settings
from setdown.output.results import store, summary
from setdown.output.stopwatch import Stopwatch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_views(parser)
    add_out(parser, "plan")
    add_plan_options(parser)
    add_segment_options(parser)
    add_recognition_options(parser)
    add_settings(parser, MapSettings, "the map")


def run(args: argparse.Namespace) -> None:
    request = request_from(args)
    settings = read_settings(args, PlannerSettings)
    segmenter = segmenter_from(args)
    recognizer = recognizer_from(args) if needs_objects(request) else None
    check_names(request, recognizer)
    watch = Stopwatch()
    if recognizer is not None:
        with watch.stage("recognize"):
            request = locate_in_views(request, views_from(args), segmenter, recognizer)
    scene_map = SceneMap(read_settings(args, MapSettings))
    labels = []
    for frame, to_world in views_from(args):
        with watch.stage("segment"):
            segmentation = segmenter.segment(frame, focus_in(request, to_world))
        with watch.stage("map"):
            scene_map.add(View(frame, segmentation, to_world))
        labels.append(segmentation.labels)
    with watch.stage("plan"):
        plan = plan_on_map(scene_map, request, settings).moved(inverse(to_world))
    robot = None if request.robot is None else transform_points(inverse(to_world), request.robot)
    store(args.out, frame, segmentation, plan, watch.timings_ms, robot, to_world, labels)
    lines = summary(frame, segmentation, plan.moved(to_world), args.surface)
    print(lines, f"written to {args.out}", sep="\n")
