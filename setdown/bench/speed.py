"""Setdown against PCL and Open3D, in turns on the same decoded frames, with each one's accuracy
beside its time."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.nodes.common.throughput import (
    keep_freed_memory,
    stop_blas_spinning,
    stop_opencv_spinning,
)
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest
from setdown.bench.hand_stream import measure_stream
from setdown.bench.peers.with_open3d import label_with_open3d
from setdown.bench.peers.with_pcl import MissingPcl, Pcl
from setdown.bench.scans import add_scans, chosen_scans
from setdown.output.stopwatch import Stopwatch
from setdown.training.datasets.labelme import VALUES
from setdown.training.datasets.scans import LabelledScan

OURS = "Setdown"
"""A first answer, for which the backbone sees the whole picture."""
STREAM = "in a stream"
RANSAC = "PCL RANSAC"
NORMALS = "PCL normals"
OPEN3D = "Open3D"
FLOOR = "one pass"
WAIT = "free_again_ms"
REQUEST = PlacementRequest(Footprint(0.06))
STREAM_FRAMES_PER_ROUND = 12
FEWEST_SCORED = 500
"""Points of a class, below which a scan does not count toward that class's accuracy."""
CLASSES = "surface", "clutter", "flat"

Pipeline = Callable[[Frame], tuple[np.ndarray | None, dict[str, float]]]
"""Gives the labels, and the milliseconds by stage and in `total`."""
Figures = dict[str, dict[str, float]]
"""For each pipeline, its milliseconds and its percentages."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scans(parser)
    parser.add_argument(
        "--rounds", type=int, default=7, help="timed runs on each frame (default: %(default)s)"
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if not 1 <= args.rounds <= 1000:
        raise InputError(f"--rounds is {args.rounds}, but must be from 1 to 1000")
    # As in the nodes.
    keep_freed_memory()
    stop_blas_spinning()
    stop_opencv_spinning()
    scans = chosen_scans(args)
    pipelines = _pipelines()
    frames = {
        scan.table: _race(pipelines, scan, args.rounds)
        | {STREAM: measure_stream(scan.frame, REQUEST, STREAM_FRAMES_PER_ROUND * args.rounds)}
        for scan in scans
    }
    summary = {
        name: _summarise(one[name] for one in frames.values() if name in one)
        for name in (*pipelines, STREAM)
    }
    headline = _headline(list(frames.values()), summary[OURS])
    headline["first_answer_ms"] = summary[OURS]["total_ms"]
    headline["stream_frame_ms"] = summary[STREAM]["total_ms"]
    waits = [one[STREAM][WAIT] for one in frames.values() if WAIT in one[STREAM]]
    if waits:
        headline |= {WAIT: float(np.median(waits)), "free_again_most_ms": max(waits)}
    _print_frames(frames)
    _print_summary(summary)
    print(
        f"Median of {args.rounds} runs, on {len(os.sched_getaffinity(0))} cores. The peers give labels alone."
    )
    print(
        *(f"{name} {value:.2f}" for name, value in headline.items() if name.endswith("ratio")),
        "each against a frame in a stream",
        sep=", ",
    )
    if waits:
        print(f"Free again after the hand: median {np.median(waits):.0f} ms, most {max(waits):.0f}")
    return {"headline": headline, "pipelines": summary, "frames": frames}


def run_setdown(segmenter: Segmenter, frame: Frame) -> tuple[np.ndarray, dict[str, float]]:
    """Labels and ranked candidates, with no help from an earlier frame."""
    watch = Stopwatch()
    with watch.stage("segment"):
        segmentation = segmenter.segment(frame)
    with watch.stage("plan"):
        plan_placement(frame, segmentation, REQUEST, PlannerSettings())
    return segmentation.labels, watch.timings_ms


def _pass_over(frame: Frame) -> tuple[None, dict[str, float]]:
    watch = Stopwatch()
    with watch.stage("read"):
        for array in (frame.points, frame.colors):
            if array is not None:
                array.reshape(-1).view(np.uint8).max()
    return None, {"total": watch.stages["read"]}


def _pipelines() -> dict[str, Pipeline]:
    """In the order of their turns, which lets Open3D's threads come to rest before ours start."""
    pipelines: dict[str, Pipeline] = {OPEN3D: label_with_open3d}
    try:
        pcl = Pcl()
        pipelines |= {
            RANSAC: partial(pcl.label, use_normals=False),
            NORMALS: partial(pcl.label, use_normals=True),
        }
    except MissingPcl as error:
        print(f"setdown: PCL is left out, and with it pcl_ratio: {error}", file=sys.stderr)
    return pipelines | {
        FLOOR: _pass_over,
        OURS: partial(run_setdown, Segmenter(SegmenterSettings())),
    }


def _race(pipelines: dict[str, Pipeline], scan: LabelledScan, rounds: int) -> Figures:
    """The first round is scored, and the others are timed."""
    pipelines = {
        name: one for name, one in pipelines.items() if name != NORMALS or scan.frame.is_organised
    }
    figures = {
        name: accuracy(pipeline(scan.frame)[0], scan) for name, pipeline in pipelines.items()
    }
    timings = [
        {name: pipeline(scan.frame)[1] for name, pipeline in pipelines.items()}
        for _ in range(rounds)
    ]
    for name in pipelines:
        for stage in timings[0][name]:
            figures[name][f"{stage}_ms"] = float(np.median([one[name][stage] for one in timings]))
    return figures


def accuracy(labels: np.ndarray | None, scan: LabelledScan) -> dict[str, float]:
    """The percentage of each true class's readings that got the right label. Clutter includes the
    flat."""
    if labels is None:
        return {}
    seen = np.isfinite(scan.frame.points[..., 0])
    truth = scan.truth[seen]
    labels = labels[seen]
    hits = (
        labels[truth == VALUES["surface"]] == Label.SURFACE,
        labels[(truth == VALUES["clutter"]) | (truth == VALUES["flat"])] == Label.CLUTTER,
        labels[truth == VALUES["flat"]] == Label.CLUTTER,
    )
    return {
        f"{name}_percent": 100 * float(right.mean())
        for name, right in zip(CLASSES, hits, strict=True)
        if len(right) >= FEWEST_SCORED
    }


def _summarise(frames: Iterable[dict[str, float]]) -> dict[str, float]:
    """The median time and the mean accuracy."""
    values: dict[str, list[float]] = {}
    for figures in frames:
        for name, value in figures.items():
            values.setdefault(name, []).append(value)
    return {
        name: float(np.median(each) if name.endswith("_ms") else np.mean(each))
        for name, each in values.items()
    }


def _ratio(figures: Figures, *peers: str) -> float:
    """How many times as long as a frame of Setdown's stream the fastest of the peers took."""
    return (
        min(figures[name]["total_ms"] for name in peers if name in figures)
        / figures[STREAM]["total_ms"]
    )


def _headline(frames: list[Figures], ours: dict[str, float]) -> dict[str, float]:
    rivals = {"pcl_ratio": (RANSAC, NORMALS), "open3d_ratio": (OPEN3D,)}
    return {
        name: float(np.median([_ratio(figures, *peers) for figures in frames]))
        for name, peers in rivals.items()
        if peers[0] in frames[0]
    } | ours


def _row(title: str, cells: Iterable[float | str | None]) -> None:
    texts = (
        "-" if cell is None else cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells
    )
    print(f"{title[-28:]:28}", *(text.rjust(12) for text in texts), sep="")


def _print_frames(frames: dict[str, Figures]) -> None:
    peers = STREAM, RANSAC, NORMALS, OPEN3D, FLOOR
    _row("milliseconds", ["segment", "plan", OURS, *peers])
    for title, figures in frames.items():
        ours = [figures[OURS][f"{stage}_ms"] for stage in ("segment", "plan", "total")]
        _row(title, [*ours, *(figures.get(name, {}).get("total_ms") for name in peers)])
    print()


def _print_summary(summary: Figures) -> None:
    _row("", ["median ms", *(f"% {name}" for name in CLASSES)])
    for name in (OURS, STREAM, RANSAC, NORMALS, OPEN3D, FLOOR):
        if summary.get(name):
            _row(
                name,
                [
                    summary[name]["total_ms"],
                    *(summary[name].get(f"{kind}_percent") for kind in CLASSES),
                ],
            )
