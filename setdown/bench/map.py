"""`setdown bench map`: fusing views, beside Open3D and OctoMap, and the memory of a long drive."""

import argparse
import os
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from tqdm import tqdm, trange

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.files.pose import read_view_pose
from clutter_perception.geometry import rigid
from clutter_perception.mapping.scene_map import MapSettings, SceneMap
from clutter_perception.mapping.view import View
from clutter_perception.nodes.common.throughput import (
    keep_freed_memory,
    stop_blas_spinning,
    stop_opencv_spinning,
)
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.bench.peers.with_volumes import Fuser, octomap_fuser, open3d_fuser
from setdown.bench.processes import resident_megabytes

FRAME_NS = 33_333_333
DRIVE = 100.0
"""Metres."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="its folders are RGB-D views, each with a pose.txt"
    )
    parser.add_argument(
        "--rounds", type=int, default=5, help="timed passes over them (default: %(default)s)"
    )
    parser.add_argument(
        "--frames",
        type=int,
        default=10_000,
        help=f"of the {DRIVE:g} m drive, for the memory (default: %(default)s)",
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if args.rounds < 1 or args.frames < 10:
        raise InputError("--rounds must be at least 1, and --frames at least 10")
    # As in the nodes.
    keep_freed_memory()
    stop_blas_spinning()
    stop_opencv_spinning()
    views = _read_views(args.folder)
    headline = _drive(views, args.frames)
    reach = MapSettings().map_range
    fusers = {"open3d": open3d_fuser(reach), "setdown": _own_fuser()}
    try:
        fusers["octomap"] = octomap_fuser(reach)
    except ImportError:
        print("setdown: OctoMap is left out: pip install pyoctomap", file=sys.stderr)
    seconds = np.array(
        [
            [[fuse(view) for view in views] for fuse in fusers.values()]
            for _ in trange(1 + args.rounds, desc="rounds", disable=None, leave=False)
        ]
    )[1:]
    times = dict(zip(fusers, np.median(seconds, axis=(0, 2)).tolist(), strict=True))
    headline |= {f"{name}_ms": 1000 * one for name, one in times.items()}
    ours = times.pop("setdown")
    headline |= {f"{name}_ratio": one / ours for name, one in times.items()}
    print(
        f"The median frame of {len(views)} views, at 1 cm within {reach:g} m, on "
        f"{len(os.sched_getaffinity(0))} cores. Setdown's time includes the surface's cells."
    )
    print(*(f"{name:24}{value:10.2f}" for name, value in headline.items()), sep="\n")
    return {"headline": headline}


def _read_views(folder: Path) -> list[View]:
    paths = sorted(path.parent for path in folder.glob("*/pose.txt"))
    if not paths:
        raise InputError(f"{folder} holds no views: none of its folders has a pose.txt")
    segmenter = Segmenter(SegmenterSettings())
    views = []
    for path in tqdm(paths, "segmenting", disable=None, leave=False):
        pose = read_view_pose(path)
        frame = replace(read_frame(path), up=pose[2, :3])
        views.append(View(frame, segmenter.segment(frame), pose))
    return views


def _own_fuser() -> Fuser:
    scene_map = SceneMap()
    stamps = count(0, FRAME_NS)

    def fuse(view: View) -> float:
        view = replace(view, frame=replace(view.frame, stamp_ns=next(stamps)))
        began = perf_counter()
        scene_map.add(view)
        return perf_counter() - began

    return fuse


def _drive(views: list[View], frames: int) -> dict[str, float]:
    """The views, again and again and ever farther away, as if the scene lined a corridor."""
    fuse = _own_fuser()
    megabytes = []
    for index in trange(frames, desc="driving", disable=None, leave=False):
        view = views[index % len(views)]
        shift = rigid(translation=(DRIVE * index / frames, 0.0, 0.0))
        fuse(replace(view, transform_cloud_to_still=shift @ view.transform_cloud_to_still))
        megabytes.append(resident_megabytes(os.getpid()))
    first, *_, last = (part.max() for part in np.array_split(megabytes, 5))
    return {"first_fifth_mb": float(first), "last_fifth_mb": float(last)}
