"""`setdown export`."""

import argparse
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.files.rgbd_files import RgbdSettings
from clutter_perception.frame import Frame
from clutter_perception.messages.basics import SECOND
from setdown.bags.frames import add_bag_options, bag_settings, read_frames
from setdown.bags.parts import is_bag
from setdown.bags.reader import Bag
from setdown.cli.arguments import add_place_options, add_segment_options, frame_from, segmenter_from
from setdown.options import add_out, add_settings, finite
from setdown.training.datasets.drafts import write_draft


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a bag, or a scan as 'setdown plan' takes it",
    )
    parser.add_argument(
        "--gap",
        type=finite,
        default=2.0,
        metavar="SECONDS",
        help="between a bag's exported frames (default: %(default)s)",
    )
    add_out(parser, "export")
    add_place_options(parser.add_argument_group("a scan that is not in a bag"))
    add_settings(parser, RgbdSettings, "an RGB-D view's files")
    add_bag_options(parser)
    add_segment_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.gap < 0:
        raise InputError(f"--gap is {args.gap}, but must not be negative")
    segmenter = segmenter_from(args)
    written = 0
    kept = 0
    for path in args.inputs:
        for mark, frame in (_bag_frames if is_bag(path) else _scan_frames)(path, args):
            stem = args.out / f"{path.resolve().stem}-{mark}"
            # The labels there may be someone's work.
            if Path(f"{stem}.json").exists():
                kept += 1
            else:
                write_draft(stem, frame, segmenter.segment(frame))
                written += 1
    already = f", and left {kept} that were there as they are" if kept else ""
    print(f"wrote {written} frames to {args.out}{already}; correct them with: labelme {args.out}")


def _scan_frames(path: Path, args: argparse.Namespace) -> Iterator[tuple[str, Frame]]:
    """With a checksum, which tells it from other scans of the same name."""
    frame = frame_from(args, path)
    yield f"{zlib.crc32(frame.points.tobytes()):08x}", frame


def _bag_frames(path: Path, args: argparse.Namespace) -> Iterator[tuple[str, Frame]]:
    """Each with its stamp."""
    last_ns = None
    with Bag(path) as bag:
        for frame in read_frames(bag, *bag_settings(args)):
            if last_ns is None or abs(frame.stamp_ns - last_ns) >= max(args.gap * SECOND, 1):
                last_ns = frame.stamp_ns
                yield str(frame.stamp_ns), frame
    for warning in bag.warnings:
        print("setdown: warning:", warning, file=sys.stderr)
