"""How time and memory grow with the points, with the table, and with one stray point. The scans are
simulated."""

import argparse
import tracemalloc
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from clutter_perception.camera import Camera
from clutter_perception.errors import SetdownError
from clutter_perception.frame import Frame
from clutter_perception.nodes.common.throughput import keep_freed_memory
from clutter_perception.segmentation import Label
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.bench.speed import run_setdown
from setdown.simulation.assets import Assets
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.views import KINECT, look_at

BASE = "base"
TABLE = 0.6, 0.8
EYE = np.array([-0.55, 0.0, 0.65])
"""Metres from the middle of the table's top. It moves away as the table grows."""
STRAY = 0.0, 0.0, 1000.0
ROUNDS = 9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--factor",
        type=int,
        choices=range(2, 31),
        default=10,
        metavar="N",
        help="of points and area (default: 10)",
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    factors = {
        BASE: (1, 1),
        "points": (args.factor, 1),
        "area": (1, args.factor),
        "both": (args.factor, args.factor),
    }
    frames = {
        name: _cloud(args.seed, args.assets, *factors[name])
        for name in tqdm(factors, "clouds", disable=None, leave=False)
    }
    frames["stray"] = replace(
        frames[BASE], points=np.vstack([np.array(STRAY, np.float32), frames[BASE].points[1:]])
    )
    keep_freed_memory()
    segmenter = Segmenter(SegmenterSettings())
    cases = {name: _untimed(segmenter, frame) for name, frame in frames.items()}
    rounds = [
        [run_setdown(segmenter, frame)[1]["total"] for frame in frames.values()]
        for _ in range(ROUNDS)
    ]
    for case, milliseconds in zip(cases.values(), np.median(rounds, axis=0).tolist(), strict=True):
        case["ms"] = milliseconds
    headline = {
        f"{name}_{cost}_ratio": case[unit] / cases[BASE][unit]
        for name, case in cases.items()
        for cost, unit in (("time", "ms"), ("memory", "MB"))
        if name != BASE
    }
    print(
        f"Simulated, shuffled clouds, from the decoded frame to candidates. The factor is {args.factor}."
    )
    print(" " * 8, *(f"{column:>10}" for column in cases[BASE]))
    for name, case in cases.items():
        print(f"{name:8}", *(f"{value:10.0f}" for value in case.values()))
    print(*(f"{name} {value:.2f}" for name, value in headline.items()), sep="\n")
    return {"headline": headline, "cases": cases}


def _cloud(seed: int, assets: Path | None, more_points: int, more_area: int) -> Frame:
    """With no grid and no order, which is the worst for the processor's caches."""
    rng = np.random.default_rng(seed)
    zoom = np.sqrt(more_points)
    size = np.sqrt(more_area)
    recipe = Recipe(
        0.15, 0.45, "rectangle", (size * TABLE[0], size * TABLE[1]), glass=False, free_standing=True
    )
    scene = random_scene(seed, recipe, Assets(assets, "held_out") if assets else None)
    assert scene.table is not None
    width = round(zoom * KINECT.width)
    height = round(zoom * KINECT.height)
    camera = Camera(
        width, height, zoom * KINECT.fx, zoom * KINECT.fy, (width - 1) / 2, (height - 1) / 2
    )
    # Errors grow with the square of the range, so a better sensor sees the larger table as well as
    # this one the small.
    errors = {
        name: getattr(DepthSensor, name) / more_area for name in ("noise", "step", "bow", "ripple")
    }
    view = look_at(scene.table.center + size * EYE, scene.table.center)
    frame = sense_rgbd(
        scene, camera, view, rng, DepthSensor(**errors, baseline=DepthSensor.baseline * size)
    ).frame
    assert frame.colors is not None
    order = rng.permutation(width * height)
    return Frame(frame.points.reshape(-1, 3)[order], frame.colors.reshape(-1, 3)[order])


def _untimed(segmenter: Segmenter, frame: Frame) -> dict[str, float]:
    """The memory is the peak of what NumPy, Numba and OpenCV's results take, beside the frame
    itself."""
    labels, _ = run_setdown(segmenter, frame)
    if not (labels == Label.SURFACE).any():
        raise SetdownError(
            "no table was found in one of the clouds, so its time would mean nothing; try another --seed"
        )
    tracemalloc.start()
    run_setdown(segmenter, frame)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {
        "points": len(labels),
        "bare": int(np.count_nonzero(labels == Label.SURFACE)),
        "MB": peak / 1e6,
    }
