"""From the VIEWs of `setdown enroll`, or from the robot's camera, to the object cut out of each."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.backbone.painted_photo import with_photo
from clutter_perception.errors import InputError
from clutter_perception.files.images import read_grey
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Segmentation
from clutter_perception.segmenter import AUTOMATIC, Segmenter, SegmenterSettings
from clutter_perception.sensor import SensorSettings
from clutter_perception.settings import Settings
from recognition.enrolment import (
    NoObject,
    Pixel,
    Shot,
    check_in_picture,
    cut_out_object,
    cut_out_outlined,
    spread_out,
)
from recognition.photographs.cutter import object_mask
from recognition.photographs.views import photograph_view
from setdown.bags.frames import BagSettings, read_frames
from setdown.bags.parts import is_bag
from setdown.bags.reader import Bag
from setdown.cli.arguments import frame_from
from setdown.cli.mesh_input import MeshSettings, find_mesh
from setdown.cli.photograph_input import find_photographs, read_photograph
from setdown.options import read_settings

BAG_VIEWS = 24
MOST_VIEWS = 200
MOST_PASSED_OVER = 1 / 3
"""Of the views. A dark or shiny object gives no depth from some sides."""


def read_shots(args: argparse.Namespace) -> list[Shot]:
    """Of all the VIEWs. A few that show no object are passed over, with a message."""
    paths = [each for path in args.views for each in _unpacked(path)]
    if len(paths) > MOST_VIEWS:
        raise InputError(
            f"{len(paths)} views are given, but {MOST_VIEWS} is the most; about twenty are enough"
        )
    pixels = pixels_from(args, len(paths))
    found = []
    problems = []
    for path, at in zip(
        tqdm(paths, "reading", unit="view", delay=1, leave=False), pixels, strict=True
    ):
        try:
            found += _read(path, at, args)
        except InputError as error:
            problems.append(str(error) if str(path) in str(error) else f"{path}: {error}")
            if not isinstance(error, NoObject) or len(problems) > MOST_PASSED_OVER * len(paths):
                raise InputError(problems[-1]) from error
    for problem in problems:
        print(f"setdown: passed over {problem}", file=sys.stderr)
    return found


def pixels_from(args: argparse.Namespace, count: int) -> list[Pixel | None]:
    """What --at points at in each of so many views."""
    pixels: list[Pixel | None] = [(x, y) for x, y in args.at or []] or [None]
    if len(pixels) not in (1, count):
        raise InputError(
            f"--at is given {len(pixels)} times for {count} views: give it once, or once for each"
        )
    return pixels * (count // len(pixels))


def shot_of_scan(
    source: str, frame: Frame, segmentation: Segmentation, at: Pixel | None, sam_weights: str
) -> Shot:
    """The object at that pixel of the scan's picture, or else the one nearest the middle."""
    if at is None:
        return Shot(source, *cut_out_object(frame, segmentation))
    if frame.photo is None and frame.colors is None:
        raise InputError("it has no colour")
    pictured = with_photo(frame)
    assert pictured.photo is not None
    is_registered = pictured.pixels is None
    depths = np.linalg.norm(frame.points - frame.origin, axis=-1) if is_registered else None
    outline = object_mask(pictured.photo.image, at, sam_weights, depths)
    return Shot(source, *cut_out_outlined(frame, segmentation, outline))


def _unpacked(path: Path) -> list[Path]:
    """A folder of photographs stands for each of them."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir() and not is_bag(path) and not find_mesh(path):
        return find_photographs(path) or [path]
    return [path]


@cache
def _segmenter(weights: str, surface: int = AUTOMATIC) -> Segmenter:
    """Made on first use, since meshes and photographs need none."""
    return Segmenter(SegmenterSettings(weights=weights, surface=surface))


def _under_object(frame: Frame, weights: str) -> Segmentation:
    """The user has put the object on something, so the likeliest level plane serves even if it looks
    like no table, as a plain backdrop does not."""
    segmentation = _segmenter(weights).segment(frame)
    if not segmentation.surfaces:
        with suppress(InputError):  # There is no level plane at all.
            return _segmenter(weights, surface=0).segment(frame)
    return segmentation


def _read(path: Path, at: Pixel | None, args: argparse.Namespace) -> list[Shot]:
    if is_bag(path):
        _refuse_pointing(at, "a bag")
        settings = read_settings(args, BagSettings), read_settings(args, SensorSettings)
        return list(_turntable(path, args.weights, settings))
    if mesh := find_mesh(path):
        _refuse_pointing(at, "a mesh")
        return _render(mesh, read_settings(args, MeshSettings))
    if not args.depth and find_photographs(path):
        return [_photograph(path, at, args.sam_weights)]
    frame = frame_from(args, path)
    masks = sorted(path.glob("[Mm][Aa][Ss][Kk].[Pp][Nn][Gg]"))
    if masks and at is None:
        segmentation = _segmenter(args.weights).segment(frame)
        return [Shot(str(path), *cut_out_object(frame, segmentation, read_grey(masks[0])))]
    segmentation = _under_object(frame, args.weights)
    return [shot_of_scan(str(path), frame, segmentation, at, args.sam_weights)]


def _refuse_pointing(at: Pixel | None, kind: str) -> None:
    if at is not None:
        raise InputError(f"--at points into one picture, but this is {kind}")


def _photograph(path: Path, at: Pixel | None, sam_weights: str) -> Shot:
    image, scale = read_photograph(path)
    if at is not None:
        check_in_picture(at, np.rint(np.array(image.shape[1::-1]) / scale).astype(int))
        at = min(int(at[0] * scale), image.shape[1] - 1), min(int(at[1] * scale), len(image) - 1)
    mask = object_mask(image, at, sam_weights)
    return Shot(str(path), photograph_view(image, mask), None)


def _render(path: Path, settings: MeshSettings) -> list[Shot]:
    # The simulator takes seconds to import, and only a mesh needs it.
    from setdown.simulation.mesh_files import GREY, read_model
    from setdown.simulation.mesh_views import render_views
    from setdown.simulation.scene import Body

    mesh, material = read_model(path, settings.mesh_up, settings.mesh_scale)
    views, size = render_views(Body(mesh, material))
    if material is GREY:
        print(f"setdown: warning: {path} has no colour, so it is enrolled as grey", file=sys.stderr)
    return [Shot(str(path), view, size) for view in views]


def _turntable(path: Path, weights: str, settings: Sequence[Settings]) -> Iterator[Shot]:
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
    for number, frame in enumerate(spread_out(sample, BAG_VIEWS), start=1):
        try:
            found = cut_out_object(frame, _under_object(frame, weights), on_turntable=True)
            yield Shot(f"view {number} of {path}", *found)
        except InputError as error:
            problems.append(str(error))
    if len(problems) == min(len(sample), BAG_VIEWS):
        raise InputError(problems[0] if problems else "it holds no frames")
