"""The commands, the Python call and the nodes' starts as a user meets them, each in a new process,
on a simulated 640x480 scan."""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from tqdm import trange

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.frame import Frame
from clutter_perception.messages.basics import SECOND
from clutter_perception.messages.clouds import cloud_fields
from setdown.bags.message_types import CLOUD
from setdown.bags.writer import BagWriter
from setdown.bench.processes import resident_megabytes
from setdown.bench.scans import depth_millimetres, simulate_scan
from setdown.launching.loopback import private_graph
from setdown.output.files import write_json, write_picture

COMMAND = "-m", "setdown"
SHORT_BAG = 32
"""Frames. A report is full by then."""
NODES = {
    "scan_assembler": "clutter_perception",
    "camera_registration": "clutter_perception",
    "clutter_segmenter": "clutter_perception",
    "placement_planner": "placement_planner",
    "placement_server": "placement_planner",
}
START_NODE = """
import os, rclpy
from {package}.nodes.{name} import {kind}
rclpy.init()
{kind}()
os._exit(0)
"""
CALL = """
import sys
from clutter_perception.files import read_frame
from setdown.api import find_spots
frame = read_frame(sys.argv[1])
find_spots(frame.colors, frame.points[..., 2], frame.photo.camera, 0.06)
"""


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frames", type=int, default=150, help="in the long bag (default: %(default)s)"
    )
    parser.add_argument(
        "--starts", type=int, default=5, help="timed runs of each (default: %(default)s)"
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if not SHORT_BAG < args.frames <= 100_000:
        raise InputError(f"--frames is {args.frames}, but must be from {SHORT_BAG + 1} to 100000")
    if not 1 <= args.starts <= 100:
        raise InputError(f"--starts is {args.starts}, but must be from 1 to 100")
    frame = simulate_scan(args.seed, args.assets).frame
    with tempfile.TemporaryDirectory() as name:
        scan = write_scan(Path(name), frame)
        runs: dict[str, tuple[str | Path, ...]] = {
            "help": (*COMMAND, "--help"),
            "segment": (*COMMAND, "segment", scan, "--out", scan / "out"),
            "plan": (*COMMAND, "plan", scan, "--footprint", "0.06", "--out", scan / "out"),
            "find_spots": ("-c", CALL, scan),
        }
        for node, package in NODES.items() if find_spec("rclpy") else ():
            kind = node.title().replace("_", "")
            runs[node] = "-c", START_NODE.format(package=package, name=node, kind=kind)
        with private_graph():
            headline = {
                f"{name}_seconds": _start_seconds(words, args.starts)
                for name, words in runs.items()
            }
        for length, frames in (("short", SHORT_BAG), ("long", args.frames)):
            headline |= {
                f"{length}_{name}": value
                for name, value in _replay(scan / length, frame, frames).items()
            }
    print(
        f"A simulated scan. Starts are the median of {args.starts}. The bags have {SHORT_BAG} and {args.frames} clouds."
    )
    print(*(f"{name:30}{value:10.2f}" for name, value in headline.items()), sep="\n")
    return {"headline": headline}


def write_scan(folder: Path, frame: Frame) -> Path:
    assert frame.photo is not None
    camera = frame.photo.camera
    write_picture(folder / "rgb.png", frame.photo.image)
    cv2.imwrite(str(folder / "depth.png"), depth_millimetres(frame))
    write_json(
        folder / "camera.yaml",
        {"width": camera.width, "height": camera.height, "k": camera.matrix.tolist()},
    )
    return folder


def _start_seconds(words: tuple[str | Path, ...], starts: int) -> float:
    """After one untimed run, which may have to compile."""
    return float(np.median([_run(*words).seconds for _ in range(1 + starts)][1:]))


def _replay(folder: Path, frame: Frame, frames: int) -> dict[str, float]:
    with BagWriter(folder / "bag") as writer:
        for number in trange(1, 1 + frames, desc="writing a bag", disable=None, leave=False):
            fields = cloud_fields(replace(frame, stamp_ns=number * SECOND // 30, frame_id="camera"))
            writer.write("/points", CLOUD, fields, number * SECOND // 30)
    cost = _run(*COMMAND, "replay", folder / "bag", "--out", folder)
    return {
        "bag_unpacked_mb": frames * len(fields["data"]) / 1e6,
        "replay_seconds": cost.seconds,
        "replay_peak_mb": cost.peak_megabytes,
        "report_mb": (folder / "report.html").stat().st_size / 1e6,
    }


def _run(*words: str | Path) -> Cost:
    start = time.perf_counter()
    peak = 0.0
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.005)
    if process.returncode:
        raise SetdownError(
            f"'python {' '.join(map(str, words[:3]))}' failed with status {process.returncode}"
        )
    return Cost(time.perf_counter() - start, peak)
