"""Scans and rooms for the tests of the tilting head."""

from math import radians

import numpy as np

from clutter_perception.head.mount import MountSettings
from clutter_perception.head.scan import PlanarScan
from clutter_perception.messages.transforms import TransformTree

MOUNT = MountSettings()
START_NS = 1_700_000_000 * 10**9
STEP = radians(0.25)
RAY_SECONDS = 0.025 / 1440


def stamp(seconds):
    return START_NS + round(seconds * 1e9)


def nodding(seconds, speed=1.0, low=0.4, span=0.7):
    """The tilt of a head that turns at once at each limit."""
    return low + span - np.abs((speed * np.asarray(seconds)) % (2 * span) - span)


def floor_scan(seconds, tilt_at=nodding, rays=361, depth=0.6):
    """The exact scan of a floor that is `depth` under the tilt axis, worked out for each ray's own
    time."""
    angles = STEP * (np.arange(rays) - (rays - 1) / 2)
    tilts = tilt_at(seconds + RAY_SECONDS * np.arange(rays))
    with np.errstate(divide="ignore"):
        ranges = (depth + MOUNT.laser_offset[2] * np.cos(tilts)) / (np.cos(angles) * np.sin(tilts))
    ranges = np.where(ranges > 0, ranges, np.inf).astype(np.float32)
    return PlanarScan(
        stamp(seconds),
        "laser",
        angles[0],
        STEP,
        RAY_SECONDS,
        0.1,
        4.0,
        ranges,
        np.arange(rays, dtype="f4"),
    )


def tilt_tree(times, tilt_at=nodding, tree=None):
    tree = tree or TransformTree(np.inf)
    for seconds in times:
        tree.add(
            "tilt_mount",
            "laser",
            MOUNT.transform_laser_to_mount(float(tilt_at(seconds))),
            stamp(seconds),
        )
    return tree
