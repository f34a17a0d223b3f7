"""One line of a planar scanner, and where its rays ended."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, isfinite
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields, frame_name, header_fields, read_stamp
from clutter_perception.messages.transforms import Lookup

KNOT_SECONDS = 0.01
"""The scanner's pose is looked up this often along a line, and is taken to move evenly in
between."""
LONGEST_SCAN = 1.0
MOST_RAYS = 20_000


@dataclass(frozen=True)
class PlanarScan:
    """As `sensor_msgs/LaserScan`: ray i leaves at `stamp_ns` + i `time_increment`, in the frame's
    xy plane."""

    stamp_ns: int
    frame_id: str
    angle_min: float
    angle_increment: float
    time_increment: float
    range_min: float
    range_max: float
    ranges: np.ndarray
    intensities: np.ndarray
    """Empty if the scanner gives none."""

    def __post_init__(self) -> None:
        count = len(self.ranges)
        if not 2 <= count <= MOST_RAYS:
            raise InputError(f"a scan has {count} rays, but must have from 2 to {MOST_RAYS}")
        if len(self.intensities) not in (0, count):
            raise InputError(f"a scan has {count} ranges but {len(self.intensities)} intensities")
        if not (isfinite(self.angle_min) and 0 < abs(self.angle_increment) * (count - 1) < 6.5):
            raise InputError(
                f"a scan's {count} rays of {self.angle_increment} radians do not fit into one turn"
            )
        if not abs(self.seconds) <= LONGEST_SCAN:
            raise InputError(
                f"a scan's time_increment of {self.time_increment} makes it last over {LONGEST_SCAN} s"
            )
        if not self.range_min < self.range_max:
            raise InputError(
                f"a scan's range_min {self.range_min} is not under its range_max {self.range_max}"
            )

    @property
    def seconds(self) -> float:
        """From the first ray to the last."""
        return self.time_increment * (len(self.ranges) - 1)


@dataclass(frozen=True)
class Line:
    """A scan in the fixed frame. A ray with no reading is NaN."""

    scan: PlanarScan
    ranges: np.ndarray
    points: np.ndarray
    stamp_ns: int
    """Of the middle ray, on the clock of TF."""
    transform_laser_to_fixed: np.ndarray
    """At that time."""


def read_scan(message: Any) -> PlanarScan:
    return PlanarScan(
        read_stamp(message.header.stamp),
        frame_name(message.header.frame_id),
        message.angle_min,
        message.angle_increment,
        message.time_increment,
        message.range_min,
        message.range_max,
        np.asarray(message.ranges, np.float32),
        np.asarray(message.intensities, np.float32),
    )


def scan_fields(scan: PlanarScan, period: float) -> Fields:
    return {
        "header": header_fields(scan.stamp_ns, scan.frame_id),
        "angle_min": scan.angle_min,
        "angle_max": scan.angle_min + scan.angle_increment * (len(scan.ranges) - 1),
        "angle_increment": scan.angle_increment,
        "time_increment": scan.time_increment,
        "scan_time": period,
        "range_min": scan.range_min,
        "range_max": scan.range_max,
        "ranges": scan.ranges,
        "intensities": scan.intensities,
    }


def place(scan: PlanarScan, lookup: Lookup, fixed_frame: str, time_offset: float) -> Line:
    """Puts each ray where the scanner was at the ray's own time. Raises `MissingTransform` if TF
    does not reach."""
    knots = 1 + 2 * ceil(abs(scan.seconds) / KNOT_SECONDS / 2)
    times = time_offset + np.linspace(0, scan.seconds, knots)
    stamps_ns = [scan.stamp_ns + round(1e9 * seconds) for seconds in times]
    # The last knot is the one that late TF lacks, so it is asked for first.
    poses = np.array(
        [lookup(fixed_frame, scan.frame_id, stamp_ns) for stamp_ns in stamps_ns[::-1]]
    )[::-1]
    directions, weights = _rays(scan.angle_min, scan.angle_increment, len(scan.ranges), knots)
    # REP 117: NaN and both infinities fail a test for being inside the limits.
    valid = (scan.ranges >= scan.range_min) & (scan.ranges <= scan.range_max) & (scan.ranges > 0)
    ranges = np.where(valid & np.isfinite(scan.ranges), scan.ranges, np.float32(np.nan))
    points = ranges[:, None] * (directions @ poses[:, :3, :2].transpose(0, 2, 1).reshape(-1, 3))
    points += weights @ poses[:, :3, 3]
    return Line(scan, ranges, points.astype(np.float32), stamps_ns[knots // 2], poses[knots // 2])


@lru_cache(maxsize=4)
def _rays(
    angle_min: float, angle_increment: float, count: int, knots: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's (cosine, sine) times its share of each knot, (count, 2 knots), and those shares,
    (count, knots)."""
    angles = angle_min + angle_increment * np.arange(count)
    weights = np.maximum(
        0, 1 - np.abs(np.linspace(0, knots - 1, count)[:, None] - np.arange(knots))
    )
    planar = np.column_stack([np.cos(angles), np.sin(angles)])
    return (weights[:, :, None] * planar[:, None, :]).reshape(count, -1), weights
