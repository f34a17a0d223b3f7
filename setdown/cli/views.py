"""The scans that a command is given, each with its place in the results' frame."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.files.pose import read_view_pose
from clutter_perception.frame import Frame
from setdown.cli.arguments import frame_from

WIDEST = 200.0
"""Metres between two views, past which their poses cannot be in metres."""
ONE_SCAN_OPTIONS = ("up", "sensor_at", "color", "depth")


def add_views(parser: argparse.ArgumentParser) -> None:
    """After `add_input`."""
    parser.add_argument(
        "views",
        nargs="*",
        type=Path,
        metavar="VIEW",
        help="more views, oldest first. Each, and INPUT too, then has a pose.txt (4 x 4, camera to "
        "world, z up), and all positions are in that world",
    )


def views_from(args: argparse.Namespace) -> Iterator[tuple[Frame, np.ndarray]]:
    """Each frame and its `transform_cloud_to_world`. The world of a single scan is its own frame."""
    if not args.views:
        yield frame_from(args), np.eye(4)
        return
    for name in ONE_SCAN_OPTIONS:
        if getattr(args, name):
            raise InputError(f"--{name.replace('_', '-')} is for one scan, not for several views")
    paths = [args.input, *args.views]
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    poses = np.array([read_view_pose(path) for path in paths])
    if (spread := np.ptp(poses[:, :3, 3], axis=0).max()) > WIDEST:
        raise InputError(f"the views' poses are {spread:.0f} apart, but must be in metres")
    for path, pose in zip(tqdm(paths, "views", disable=None, leave=False), poses, strict=True):
        yield replace(frame_from(args, path), up=pose[2, :3]), pose
