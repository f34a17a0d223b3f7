"""`setdown segment`."""

import argparse

from setdown.cli.arguments import add_input, add_segment_options, frame_from, segmenter_from
from setdown.options import add_out
from setdown.output.results import store, summary
from setdown.output.stopwatch import Stopwatch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_out(parser, "segment")
    add_segment_options(parser)


def run(args: argparse.Namespace) -> None:
    segmenter = segmenter_from(args)
    frame = frame_from(args)
    watch = Stopwatch()
    with watch.stage("segment"):
        segmentation = segmenter.segment(frame)
    store(args.out, frame, segmentation, None, watch.timings_ms)
    print(summary(frame, segmentation, None, args.surface), f"written to {args.out}", sep="\n")
