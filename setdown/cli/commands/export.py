"""`setdown export`."""

import argparse
import sys
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import SECOND
from setdown.bags.frames import add_bag_options, bag_settings, read_frames
from setdown.bags.reader import Bag
from setdown.cli.arguments import add_segment_options, segmenter_from
from setdown.options import add_out, finite
from setdown.training.datasets.drafts import write_draft


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="an MCAP, SQLite or ROS 1 bag")
    parser.add_argument(
        "--gap",
        type=finite,
        default=2.0,
        metavar="SECONDS",
        help="between exported frames (default: %(default)s)",
    )
    add_out(parser, "export")
    add_bag_options(parser)
    add_segment_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.gap < 0:
        raise InputError(f"--gap is {args.gap}, but must not be negative")
    segmenter = segmenter_from(args)
    written = 0
    kept = 0
    last_ns = None
    with Bag(args.bag) as bag:
        for frame in read_frames(bag, *bag_settings(args)):
            if last_ns is not None and abs(frame.stamp_ns - last_ns) < max(args.gap * SECOND, 1):
                continue
            last_ns = frame.stamp_ns
            stem = args.out / f"{args.bag.resolve().stem}-{frame.stamp_ns}"
            # The labels there may be someone's work.
            if Path(f"{stem}.json").exists():
                kept += 1
            else:
                write_draft(stem, frame, segmenter.segment(frame))
                written += 1
    for warning in bag.warnings:
        print("setdown: warning:", warning, file=sys.stderr)
    already = f", and left {kept} that were there as they are" if kept else ""
    print(f"wrote {written} frames to {args.out}{already}; correct them with: labelme {args.out}")
