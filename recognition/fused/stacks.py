"""Where one thing may stand on another. A stereo camera smooths over the crease between them."""

import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.geometry import basis_about
from recognition.clouds import thin

VOXEL = 0.005
LOWEST = 0.03
"""Metres: the least height of either thing."""
SLAB = (0.005, 0.025)
"""Metres to each side of a level, between which the cross-sections are taken."""
LEAST_STEP = 0.005
"""The mean metres between two cross-sections that are of two things, not of one upright wall."""


def split_stack(points: np.ndarray, up: np.ndarray) -> list[np.ndarray]:
    """The indices below and above the level at which the cross-section changes most; none if it
    hardly changes anywhere."""
    local = points @ basis_about(up)
    voxels, _ = thin(local, VOXEL)
    bottom, top = np.quantile(voxels[:, 2], [0.01, 0.99])
    levels = np.arange(bottom + LOWEST, top - LOWEST, VOXEL)
    steps = np.array([_step(voxels, level) for level in levels])
    if steps.max(initial=0) < LEAST_STEP:
        return []
    # A ledge belongs to the lower thing, so of the levels that tie the highest is taken.
    is_above = local[:, 2] > levels[steps >= 0.9 * steps.max()][-1]
    return [np.flatnonzero(~is_above), np.flatnonzero(is_above)]


def _step(voxels: np.ndarray, level: float) -> float:
    """How far the lower cross-section lies from the upper one, or the upper from the lower."""
    rises = voxels[:, 2] - level
    lower, upper = (voxels[(SLAB[0] < side) & (side < SLAB[1]), :2] for side in (-rises, rises))
    if not len(lower) or not len(upper):
        return 0.0
    pairs = (lower, upper), (upper, lower)
    return max(float(cKDTree(one).query(other)[0].mean()) for one, other in pairs)
