"""Finds veiling points: readings from a beam that fell on an edge and what is behind it, and lie in
the air between.

A veiling point is well behind its neighbour on one side and well in front of the one on the other.
A thin object is in front of both, and stays.
"""

from math import radians, tan

import numpy as np

GRAZING = radians(8.0)
"""A true surface that is seen more nearly edge-on than this looks like a veil."""
SMALLEST_STEP = 0.012
"""Metres, however little noise there seems to be: a scanner smooths along its line, which hides
some."""


def range_noise(ranges: np.ndarray) -> float:
    """The standard deviation of ranges, estimated from how much they bend along the last axis."""
    bends = np.abs(np.diff(ranges, 2)).ravel()[::5]
    bends = bends[np.isfinite(bends)]
    return float(1.4826 * np.median(bends) / np.sqrt(6)) if len(bends) else 0.0


def find_veiling(ranges: np.ndarray, ray_step: float, tilts: np.ndarray) -> np.ndarray:
    """A mask over (lines, rays). `ray_step` and each line's tilt are in radians."""
    floor = max(SMALLEST_STEP, 3 * range_noise(ranges))
    veiling = np.zeros(ranges.shape, bool)
    angles = ray_step * np.arange(ranges.shape[1])
    for reach in (0.9 * abs(ray_step), 1.9 * abs(ray_step)):
        veiling |= _between(ranges, tilts, reach, floor)
        veiling |= _between(ranges.T, angles, reach, floor).T
    return veiling


def _between(ranges: np.ndarray, angles: np.ndarray, reach: float, floor: float) -> np.ndarray:
    """Tests each row against the nearest rows that are at least `reach` radians to either side of
    it."""
    order = np.argsort(angles, kind="stable")
    before = order[np.maximum(np.searchsorted(angles[order], angles - reach, side="right") - 1, 0)]
    after = order[np.minimum(np.searchsorted(angles[order], angles + reach), len(angles) - 1)]

    def steps(neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slack = (np.abs(angles[neighbours] - angles) / tan(GRAZING)).astype(np.float32)
        rise = ranges[neighbours] - ranges
        limit = np.hypot(np.float32(floor), ranges * slack[:, None])
        return rise > limit, rise < -limit

    before_is_behind, before_is_ahead = steps(before)
    after_is_behind, after_is_ahead = steps(after)
    return (before_is_ahead & after_is_behind) | (before_is_behind & after_is_ahead)
