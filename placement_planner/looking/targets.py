"""The unseen places that keep a placement from being planned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from clutter_perception.geometry import basis_about, transform_points
from clutter_perception.mapping.blocks import CELL
from placement_planner.motion import voxels
from placement_planner.motion.motion_plan import Spot
from placement_planner.motion.voxel_map import VoxelMap

MOST_TARGETS = 400
SPACING = 4
"""Voxels between two targets over a table."""
HEIGHTS = {0.02: 1.0, 0.14: 0.3, 0.28: 0.3}
"""Metres over a table, and how much it is worth to see a place there."""
BASE_HEIGHTS = (0.0, 0.15, 0.3)
"""Metres over the arm's base at which a table is sought, while none is known."""
BEYOND_TABLE = 0.3
"""Metres from what is known of a table, over which the chance that it goes on falls by e."""
WORTH_A_WAY = 0.4
"""The unseen table, in squares of the arm's reach, that weighs 1: as much as the way to a spot."""
WORKING_REACH = (0.25, 0.8)
"""The shares of the arm's reach between which it places best."""
HAND_AIR = np.mgrid[-0.05:0.26:0.05, -0.08:0.09:0.04, 0.04:0.2:0.05].reshape(3, -1).T
"""Places that a hand is likely to need: metres toward the robot, to the side, and over the
object's middle."""


class Targets(NamedTuple):
    points: np.ndarray
    """(n, 3), in the base frame."""
    weights: np.ndarray

    def __or__(self, other: "Targets") -> "Targets":
        return Targets(*map(np.concatenate, zip(self, other, strict=True)))

    def worth(self, total: float) -> "Targets":
        """At most `MOST_TARGETS` of them, whose weights add up to a total."""
        chosen = np.random.default_rng(0).permutation(len(self.points))[:MOST_TARGETS]
        weights = self.weights[chosen]
        return Targets(self.points[chosen], weights * total / max(weights.sum(), 1e-9))


def best_seen_first(
    spots: Sequence[Spot], voxel_map: VoxelMap, shoulder: np.ndarray, height: float
) -> tuple[Spot, ...]:
    """The spots by how much is not yet known to be free where the hand would be, with an object of
    so many metres."""

    def lacking(spot: Spot) -> int:
        place = spot.pose[:3, 3]
        up = spot.pose[:3, 2]
        points = place + up * height / 2 + HAND_AIR @ basis_about(up, shoulder - place).T
        indices, _ = voxel_map.voxels_of(points)
        return len(points) - int(voxel_map.free[tuple(indices.T)].sum())

    return tuple(sorted(spots, key=lacking))


def in_the_way(voxel_map: VoxelMap, unseen: np.ndarray, spheres: np.ndarray) -> Targets:
    """Those of the `unseen` voxels that a motion's spheres (n, 4) would need to be free."""
    swept = np.zeros_like(unseen)
    margin = voxel_map.settings.arm_clearance + CELL
    voxels.fill_spheres(swept, voxel_map.sized(spheres, margin), True)
    indices = np.argwhere(swept & unseen)
    indices = indices[indices[:, 2] > voxel_map.floor[indices[:, 0], indices[:, 1]]]
    points = transform_points(voxel_map.transform_voxel_to_base, indices.astype(float))
    return Targets(points, np.ones(len(points)))


def over_the_table(voxel_map: VoxelMap, shoulder: np.ndarray, reach: float) -> Targets:
    """The unseen places within reach at which a table, or the air over it, is likely."""
    floor = voxel_map.floor[::SPACING, ::SPACING]
    is_table = np.isfinite(floor)
    if is_table.any():
        distances, nearest = distance_transform_edt(~is_table, return_indices=True)
        levels = floor[tuple(nearest)]
        chances = np.exp(-distances * SPACING * CELL / BEYOND_TABLE)
        heights = HEIGHTS
    else:
        levels = np.full(floor.shape, voxel_map.to_voxels(np.zeros(3))[2])
        chances = np.ones(floor.shape)
        heights = dict.fromkeys(BASE_HEIGHTS, 1.0)
    i, j = SPACING * np.indices(floor.shape)
    x, y, _ = voxel_map.to_voxels(shoulder)
    shares = np.hypot(i - x, j - y) * CELL / reach
    is_near = (shares > WORKING_REACH[0]) & (shares < WORKING_REACH[1])
    found = Targets(np.empty((0, 3)), np.empty(0))
    for height, worth in heights.items():
        k = np.rint(levels + height / CELL).astype(int).clip(0, voxel_map.free.shape[2] - 1)
        chosen = is_near & ~voxel_map.free[i, j, k] & ~voxel_map.occupied[i, j, k]
        places = np.dstack([i, j, k])[chosen].astype(float)
        points = transform_points(voxel_map.transform_voxel_to_base, places)
        found |= Targets(points, worth * (chances * (1.2 - shares))[chosen])
    return Targets(found.points, found.weights * (SPACING * CELL / reach) ** 2 / WORTH_A_WAY)
