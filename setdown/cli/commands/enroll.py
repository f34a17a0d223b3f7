"""`setdown enroll`: adds an object to a library, from photographs, scans, a bag or a mesh."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from clutter_perception.backbone.painted_photo import with_photo
from clutter_perception.backbone.weights import MissingWeights
from clutter_perception.errors import InputError
from clutter_perception.files.rgbd_files import RgbdSettings
from clutter_perception.nodes.common.throughput import keep_freed_memory, stop_blas_spinning
from clutter_perception.sensor import SensorSettings
from recognition.enrolment import LARGEST_OBJECT, Shot, overall_size
from recognition.enrolment_checks import color_warnings, confusion_warnings, size_warnings
from recognition.fused.cues import describe_enrolment, load_network
from recognition.library import Enrolment, Library, Size, clean_name
from recognition.recognizer import RecognizerSettings
from setdown.bags.frames import BagSettings
from setdown.cli.arguments import add_place_options
from setdown.cli.enrolment_input import pixels_from, read_shots, shot_of_scan
from setdown.cli.mesh_input import MeshSettings
from setdown.options import add_settings, finite
from setdown.output.files import write_picture
from setdown.output.objects import describe_size, draw_views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    views = parser.add_argument(
        "views",
        nargs="+",
        type=Path,
        metavar="VIEW",
        help="a photograph or a folder of them, an RGB-D folder (a mask.png in it marks the "
        "object), a cloud, a turntable bag, or a mesh or its folder",
    )
    views.required = False  # With nargs="*", no VIEW could follow an option.
    parser.add_argument(
        "--size",
        nargs=3,
        type=finite,
        metavar=("LENGTH", "WIDTH", "HEIGHT"),
        help="in metres, as it stands (default: as measured; for photographs, as first sighted)",
    )
    parser.add_argument(
        "--at",
        nargs=2,
        type=int,
        action="append",
        metavar=("X", "Y"),
        help="a pixel on the object, from the top left; once, or once for each view "
        "(default: the object in the middle)",
    )
    parser.add_argument(
        "--objects", type=Path, required=True, metavar="LIBRARY", help="made if it is not there"
    )
    parser.add_argument(
        "--category", help="the kind of thing that it is, such as drinks, for --beside and --on"
    )
    parser.add_argument(
        "--replace", action="store_true", help="drop the views that the name already has"
    )
    parser.add_argument(
        "--views-only",
        action="store_true",
        help="leave the default method's descriptors until first use, and seek no look-alikes",
    )
    parser.add_argument(
        "--weights",
        default="",
        metavar="DIR",
        help=RecognizerSettings.tunables()["weights"].description,
    )
    parser.add_argument(
        "--sam-weights",
        default="",
        metavar="DIR",
        help="likewise for SAM 2.1 tiny, which cuts out photographs and what --at points at",
    )
    live = parser.add_argument_group("the robot's own camera")
    live.add_argument(
        "--live", action="store_true", help="take one view from the running clutter_segmenter"
    )
    live.add_argument("--namespace", default="", help="that node's")
    live.add_argument(
        "--timeout", type=finite, default=30.0, help="seconds to wait (default: %(default)s)"
    )
    add_settings(parser, MeshSettings, "a mesh")
    add_place_options(parser.add_argument_group("a scan that is not in a bag"))
    add_settings(parser, RgbdSettings, "an RGB-D view's files")
    add_settings(parser, BagSettings, "a bag")
    add_settings(parser, SensorSettings, "the sensor")


def run(args: argparse.Namespace) -> None:
    name = clean_name(args.name)
    category = args.category and clean_name(args.category)
    given_size = _given_size(args)
    if args.live == bool(args.views):
        raise InputError("give one or more VIEWs of the object, or else --live")
    stop_blas_spinning()
    keep_freed_memory()
    with ThreadPoolExecutor(1) as beside:
        if not args.views_only:
            beside.submit(load_network, args.weights)  # It is kept. `_describe` reports a failure.
        shots, photo = _live(args) if args.live else (read_shots(args), None)
    library = Library(args.objects, create=True)
    is_known = name in library.names and not args.replace
    expected = given_size or (library.known_size(name) if is_known else None)
    category = category or library.category_of(name)
    enrolments = _add(library, name, shots, given_size, args.replace)
    if category:
        library.set_category(name, category)
    size = describe_size(enrolments[0].size or library.known_size(name))
    print(f"enrolled {name!r}: {len(shots)} views, {size}")

    pictures = library.cache_of(enrolments[0])
    write_picture(pictures / "views.png", draw_views([shot.view for shot in shots]))
    print(f"what was cut out is drawn in {pictures / 'views.png'}")
    if photo is not None:
        write_picture(pictures / "photo.png", photo)
        print(f"the camera's whole picture is {pictures / 'photo.png'}")
    warnings = size_warnings(shots, expected) + color_warnings(shots)
    if not args.views_only:
        warnings += _describe(library, enrolments, args.weights)
    for warning in warnings:
        print(f"setdown: warning: {warning}", file=sys.stderr)


def _given_size(args: argparse.Namespace) -> Size | None:
    if args.size is None:
        return None
    if not all(0 < side <= LARGEST_OBJECT for side in args.size):
        raise InputError(
            "--size {:g} {:g} {:g} must be in metres, ".format(*args.size)
            + f"each above 0 and at most {LARGEST_OBJECT:g}"
        )
    return max(args.size[:2]), min(args.size[:2]), args.size[2]


def _live(args: argparse.Namespace) -> tuple[list[Shot], np.ndarray]:
    """The view of the object, and the camera's whole picture."""
    if args.timeout <= 0:
        raise InputError(f"--timeout is {args.timeout:g}, but must be above 0")
    (at,) = pixels_from(args, 1)
    from setdown.cli.live_scan import next_scan  # Only this needs ROS.

    frame, segmentation = next_scan(args.namespace, args.timeout)
    photo = with_photo(frame).photo
    assert photo is not None
    try:
        shot = shot_of_scan("the camera's view", frame, segmentation, at, args.sam_weights)
    except InputError as error:
        raise InputError(f"the camera's view: {error}") from error
    return [shot], photo.image


def _add(
    library: Library, name: str, shots: list[Shot], given_size: Size | None, replace: bool
) -> list[Enrolment]:
    """One enrolment of the views that have depth, and one of the plain photographs."""
    measured = [shot.size for shot in shots if shot.size]
    size = given_size or (overall_size(measured) if measured else None)
    enrolments: list[Enrolment] = []
    for has_depth in (True, False):
        if views := [shot.view for shot in shots if shot.view.has_depth == has_depth]:
            enrolments.append(library.add(name, views, size, replace and not enrolments))
    return enrolments


def _describe(library: Library, enrolments: list[Enrolment], weights: str) -> list[str]:
    """Does the default method's slow part now, so that the next recognition starts at once. Returns
    the warnings of look-alikes."""
    try:
        for enrolment in enrolments:
            describe_enrolment(library, enrolment, load_network(weights))
        return confusion_warnings(library, enrolments[0], weights)
    except MissingWeights as error:
        return [f"the object is enrolled, but {error}"]
