"""`setdown enroll`: adds an object to a library, from scans, a turntable bag or a mesh."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from tqdm import tqdm

from clutter_perception.backbone.weights import MissingWeights
from clutter_perception.errors import InputError
from clutter_perception.files.images import read_grey
from clutter_perception.files.rgbd_files import RgbdSettings
from clutter_perception.nodes.common.throughput import keep_freed_memory, stop_blas_spinning
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from clutter_perception.sensor import SensorSettings
from clutter_perception.settings import Settings
from recognition.enrolment import NoObject, cut_out_object, overall_size, spread_out
from recognition.fused.cues import describe_enrolment, load_network
from recognition.library import Enrolment, Library, Size, clean_name
from recognition.recognizer import RecognizerSettings
from recognition.view import View
from setdown.bags.frames import BagSettings, read_frames
from setdown.bags.parts import is_bag
from setdown.bags.reader import Bag
from setdown.cli.arguments import add_place_options, frame_from
from setdown.cli.mesh_input import MeshSettings, find_mesh
from setdown.options import add_settings, read_settings

BAG_VIEWS = 24
MOST_VIEWS = 200
MOST_PASSED_OVER = 1 / 3
"""Of the views. A dark or shiny object gives no depth from some sides."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "views",
        nargs="+",
        type=Path,
        metavar="VIEW",
        help="an RGB-D folder (a mask.png in it marks the object), a cloud, a turntable bag, or a mesh or its folder",
    )
    parser.add_argument(
        "--objects", type=Path, required=True, metavar="LIBRARY", help="made if it is not there"
    )
    parser.add_argument(
        "--replace", action="store_true", help="drop the views that the name already has"
    )
    parser.add_argument(
        "--views-only",
        action="store_true",
        help="leave the default method's descriptors until first use",
    )
    parser.add_argument(
        "--weights",
        default="",
        metavar="DIR",
        help=RecognizerSettings.tunables()["weights"].description,
    )
    add_settings(parser, MeshSettings, "a mesh")
    add_place_options(parser.add_argument_group("a scan that is not in a bag"))
    add_settings(parser, RgbdSettings, "an RGB-D view's files")
    add_settings(parser, BagSettings, "a bag")
    add_settings(parser, SensorSettings, "the sensor")


def run(args: argparse.Namespace) -> None:
    name = clean_name(args.name)
    if len(args.views) > MOST_VIEWS:
        raise InputError(
            f"{len(args.views)} views are given, but {MOST_VIEWS} is the most; about twenty are enough"
        )
    stop_blas_spinning()
    keep_freed_memory()
    found = _read_all(args.views, args)
    library = Library(args.objects, create=True)
    views = [view for view, _ in found]
    enrolment = library.add(name, views, overall_size(size for _, size in found), args.replace)
    print(
        "enrolled {!r}: {} views, {:.3f} x {:.3f} x {:.3f} m".format(
            name, len(views), *enrolment.size
        )
    )
    if not args.views_only:
        _describe(library, enrolment, args.weights)


def _describe(library: Library, enrolment: Enrolment, weights: str) -> None:
    """Does the default method's slow part now, so that the next recognition starts at once."""
    try:
        describe_enrolment(library, enrolment, load_network(weights))
    except MissingWeights as error:
        print(f"setdown: the object is enrolled, but {error}", file=sys.stderr)


def _read_all(paths: list[Path], args: argparse.Namespace) -> list[tuple[View, Size]]:
    found = []
    problems = []
    for path in tqdm(paths, "reading", unit="view", delay=1, leave=False):
        try:
            found += _read(path, args)
        except InputError as error:
            problems.append(str(error) if str(path) in str(error) else f"{path}: {error}")
            if not isinstance(error, NoObject) or len(problems) > MOST_PASSED_OVER * len(paths):
                raise InputError(problems[-1]) from error
    for problem in problems:
        print(f"setdown: passed over {problem}", file=sys.stderr)
    return found


@cache
def _segmenter(weights: str) -> Segmenter:
    """Made on first use, since a mesh needs none."""
    return Segmenter(SegmenterSettings(weights=weights))


def _read(path: Path, args: argparse.Namespace) -> list[tuple[View, Size]]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if is_bag(path):
        settings = read_settings(args, BagSettings), read_settings(args, SensorSettings)
        return list(_turntable(path, _segmenter(args.weights), settings))
    if mesh := find_mesh(path):
        return _render(mesh, read_settings(args, MeshSettings))
    frame = frame_from(args, path)
    masks = sorted(path.glob("[Mm][Aa][Ss][Kk].[Pp][Nn][Gg]"))
    mask = read_grey(masks[0]) if masks else None
    return [cut_out_object(frame, _segmenter(args.weights).segment(frame), mask)]


def _render(path: Path, settings: MeshSettings) -> list[tuple[View, Size]]:
    # The simulator takes seconds to import, and only a mesh needs it.
    from setdown.simulation.mesh_files import GREY, read_model
    from setdown.simulation.mesh_views import render_views
    from setdown.simulation.scene import Body

    mesh, material = read_model(path, settings.mesh_up, settings.mesh_scale)
    views, size = render_views(Body(mesh, material))
    if material is GREY:
        print(f"setdown: warning: {path} has no colour, so it is enrolled as grey", file=sys.stderr)
    return [(view, size) for view in views]


def _turntable(
    path: Path, segmenter: Segmenter, settings: Sequence[Settings]
) -> Iterator[tuple[View, Size]]:
    """Of frames spread over the bag. Those with no object in them are passed over."""
    sample = []
    stride = 1
    with Bag(path) as bag:
        for number, frame in enumerate(read_frames(bag, *settings)):
            if number % stride == 0:
                sample.append(frame)
            if len(sample) == 2 * BAG_VIEWS:
                sample = sample[::2]
                stride = 2 * stride
    for warning in bag.warnings:
        print(f"setdown: warning: {path}: {warning}", file=sys.stderr)
    problems = []
    for frame in spread_out(sample, BAG_VIEWS):
        try:
            yield cut_out_object(frame, segmenter.segment(frame), on_turntable=True)
        except InputError as error:
            problems.append(str(error))
    if len(problems) == min(len(sample), BAG_VIEWS):
        raise InputError(problems[0] if problems else "it holds no frames")
