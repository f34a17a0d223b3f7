"""The offset between the scanner's clock and the servo's, from sweeps that go opposite ways.

A late stamp puts a line too far along its sweep, so up and down sweeps of a still scene part. In
each small tile of directions, the ranges of both are fitted by one smooth surface plus a term in
the speed of the tilt.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import radians

import numpy as np

from clutter_perception.calibration.poses import evenly
from clutter_perception.errors import InputError
from clutter_perception.head.sweep import Sweep

SEARCH = np.arange(-0.3, 0.301, 0.01)
"""The offsets that are tried, in seconds."""
TILE = radians(8)
MOST_PAIRS = 12
FEWEST_POINTS = 30
FARTHEST = 8.0
LOOSEST = 0.003
"""Seconds of standard deviation."""


@dataclass(frozen=True)
class ClockOffset:
    seconds: float
    """To add to the stamps that the sweeps were placed by."""
    sigma: float


@dataclass(frozen=True)
class _Pass:
    times: np.ndarray
    tilts: np.ndarray
    angles: np.ndarray
    delays: np.ndarray
    """Each ray's seconds after the middle of its line."""
    ranges: np.ndarray

    @classmethod
    def of(cls, sweep: Sweep) -> "_Pass":
        times = np.array([line.stamp_ns - sweep.stamp_ns for line in sweep.lines]) / 1e9
        ranges = sweep.ranges
        scan = sweep.lines[0].scan
        ranges[ranges > FARTHEST] = np.nan
        rays = np.arange(ranges.shape[1])
        delays = scan.time_increment * rays - scan.seconds / 2
        return cls(times, np.array(sweep.tilts), abs(scan.angle_increment) * rays, delays, ranges)

    def tilts_at(self, offset: float) -> np.ndarray:
        """NaN for the lines that the offset pushes out of the sweep."""
        return np.interp(self.times + offset, self.times, self.tilts, left=np.nan, right=np.nan)


def find_clock_offset(sweeps: list[Sweep]) -> ClockOffset:
    """For consecutive sweeps from one assembler."""
    opposed = [pair for pair in pairwise(sweeps) if _way(pair[0]) != _way(pair[1])]
    if not opposed:
        raise InputError(
            "the clock offset needs sweeps that go both up and down, but there is no such pair"
        )
    pairs = [(_Pass.of(first), _Pass.of(second)) for first, second in evenly(opposed, MOST_PAIRS)]
    offset = float(
        SEARCH[np.argmin([np.median([_gap(*pair, one) for pair in pairs[::3]]) for one in SEARCH])]
    )
    for _ in range(2):
        step, sigma = _combine(*np.concatenate([_tiles(pair, offset) for pair in pairs], axis=1))
        offset += step
    if not sigma < LOOSEST or abs(offset) > SEARCH[-1]:
        raise InputError(
            f"no clock offset within {SEARCH[-1]:.1f} s brings the up and down sweeps together: "
            "the head must stand still, and see a floor, a table or walls"
        )
    return ClockOffset(offset, sigma)


def _way(sweep: Sweep) -> bool:
    return sweep.tilts[-1] > sweep.tilts[0]


def _gap(first: _Pass, second: _Pass, offset: float) -> float:
    """The typical difference in range between the lines of like tilt."""
    apart = np.nan_to_num(
        np.abs(first.tilts_at(offset)[:, None] - second.tilts_at(offset)), nan=np.inf
    )
    rows = np.flatnonzero(apart.min(axis=1) < TILE / 4)
    width = min(len(first.angles), len(second.angles))
    gaps = np.abs(
        first.ranges[rows, :width:8] - second.ranges[apart.argmin(axis=1)[rows], :width:8]
    )
    gaps = gaps[np.isfinite(gaps)]
    return float(np.minimum(gaps, 0.2).mean()) if len(gaps) > FEWEST_POINTS else np.inf


def _tiles(pair: tuple[_Pass, _Pass], offset: float) -> np.ndarray:
    """For each tile: the change of offset that it asks for, times the slope of range over tilt;
    that slope; the variance of the former; and the tile's roughness."""
    tilts, angles, speeds, ranges = np.concatenate([_samples(one, offset) for one in pair], axis=1)
    (row, y) = np.divmod(tilts / TILE, 1)
    (column, x) = np.divmod(angles / TILE, 1)
    _, tile, counts = np.unique(row * 1000 + column, return_inverse=True, return_counts=True)
    x = x - 0.5
    y = y - 0.5
    # A plane's inverse range is almost linear in the direction, however steeply it is seen.
    terms = [np.ones_like(x), y, speeds, x, x * x, x * y, y * y, 1 / ranges]
    sums = np.empty((len(counts), len(terms), len(terms)))
    for i, j in zip(*np.triu_indices(len(terms)), strict=True):
        sums[:, i, j] = sums[:, j, i] = np.bincount(tile, terms[i] * terms[j])
    sums = sums[counts >= FEWEST_POINTS]
    counts = counts[counts >= FEWEST_POINTS]
    inverses = np.linalg.inv(sums[:, :-1, :-1] + 1e-9 * np.eye(len(terms) - 1))
    fits = np.einsum("tij,tj->ti", inverses, sums[:, :-1, -1])
    variances = (sums[:, -1, -1] - np.einsum("ti,ti->t", fits, sums[:, :-1, -1])).clip(0) / (
        counts - len(terms)
    )
    nearness = sums[:, 0, -1] / counts
    variances += (0.001 * nearness**2) ** 2
    sound = np.all(np.diagonal(inverses, axis1=1, axis2=2)[:, [1, 6]] < (1, 20), axis=1)
    table = [
        fits[:, 2],
        fits[:, 1] / TILE,
        variances * inverses[:, 2, 2],
        np.sqrt(variances) / nearness**2,
    ]
    return np.array(table)[:, sound]


def _samples(one: _Pass, offset: float) -> np.ndarray:
    speeds = (one.tilts_at(offset + 0.03) - one.tilts_at(offset - 0.03)) / 0.06
    tilts = one.tilts_at(offset)[:, None] + speeds[:, None] * one.delays
    samples = np.array(np.broadcast_arrays(tilts, one.angles, speeds[:, None], one.ranges))
    return samples[:, np.isfinite(samples).all(axis=0)]


def _combine(
    shifts: np.ndarray, slopes: np.ndarray, variances: np.ndarray, roughness: np.ndarray
) -> tuple[float, float]:
    """A robust mean over the smooth tiles, and its standard deviation. Edges, and things that
    moved, drop out."""
    if len(shifts) < 10:
        return 0.0, np.inf
    smooth = roughness < 1.5 * np.median(roughness)
    shifts = shifts[smooth]
    slopes = slopes[smooth]
    variances = variances[smooth]
    step = 0.0
    weights = 1 / variances
    for _ in range(8):
        misses = (shifts - step * slopes) / np.sqrt(variances)
        scale = max(1.0, 1.4826 * np.median(np.abs(misses)))
        weights = 1 / (variances * scale**2 * (1 + (misses / (2.5 * scale)) ** 2))
        step = float(weights @ (shifts * slopes) / (weights @ slopes**2))
    return step, float((weights @ slopes**2) ** -0.5)
