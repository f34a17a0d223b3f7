"""What one new scan shows: something in the arm's path or on the spot, or the object standing."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial import cKDTree

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.robot.self_filter import PADDING, on_robot
from clutter_perception.segmentation import Label
from placement_planner.faults import Verification
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.voxel_map import SKIN, VoxelMap
from placement_planner.robot.held_object import HeldObject

NEW_BY = 0.025
"""Metres from all that was known to be there, beyond which a reading is not noise."""
NEAR_THE_PATH = 0.02
FEWEST_VOXELS, CLUSTER = 6, 0.02
"""A thing fills so many voxels within so many metres. Range noise is scattered."""
FLAT_SHARE, FEWEST_READINGS = 0.3, 25
"""The spot is covered when this share of its readings is clutter, if there are so many."""
PATCH, PATCHES = 0.02, 24
"""The table around the spot is compared in square patches of so many metres, so many a side."""
WATCHED = 0.18
"""Metres around the footprint in which nothing new may lie. The object hides what is nearer."""
LEAST_RISE, WHOLE_RISE = 0.005, 0.011
"""Metres by which a patch must have risen against its neighbours, or else by itself. A depth
camera warps a table smoothly, and not twice alike."""
POSE_ERROR = 0.02
"""Metres."""
NEIGHBOURS = 3
"""Patches to each side."""
FEWEST_RISEN, FEWEST_LEVEL = 2, 8
SEEN_SHARE = 0.6


class RobotMask(NamedTuple):
    """Spheres (n, 4), in the base frame, that cover the robot and its object in one scan."""

    at_stamp: np.ndarray
    throughout: np.ndarray
    """All that they passed through while the scan may have been under way."""


def is_path_blocked(
    scan: SegmentedScan, voxel_map: VoxelMap, robot: RobotMask, ahead: np.ndarray
) -> bool:
    """Whether something new, that is not the robot, is among the spheres `ahead`."""
    points, _ = scan.readings()
    indices, inside = voxel_map.voxels_of(points)
    room, height = voxel_map.room(indices)
    new = np.flatnonzero((room >= NEW_BY) & (height > SKIN - 0.01))
    flat = np.ravel_multi_index(tuple(indices[new].T), voxel_map.free.shape)
    points = points[inside][new[np.unique(flat, return_index=True)[1]]]
    strangers = points[~on_robot(points, scan.origin, robot.throughout)]
    if len(strangers) < FEWEST_VOXELS:
        return False
    tree = cKDTree(strangers)
    near = list(set().union(*tree.query_ball_point(ahead[:, :3], ahead[:, 3] + NEAR_THE_PATH)))
    company = tree.query_ball_point(strangers[near], CLUSTER, return_length=True)
    return bool(np.count_nonzero(company >= FEWEST_VOXELS) >= FEWEST_VOXELS)


class SpotWatch:
    """The table on and around a spot, as the map that it was chosen from has it."""

    def __init__(self, table: TableMap, held: HeldObject, pose: np.ndarray) -> None:
        self._held = held
        self._to_spot = inverse(pose)
        side = 2 * PATCHES
        places = (np.indices((side, side)).transpose(1, 2, 0) + 0.5 - PATCHES) * PATCH / 2
        cells, heights = table.locate(transform_points(pose, np.insert(places, 2, 0.0, axis=2)))
        quarters = np.where(table.bare.take(cells), -heights, np.nan)
        self._levels = quarters.reshape(PATCHES, 2, PATCHES, 2).mean(axis=(1, 3)).ravel()
        self._errors = table.noise
        # Beside clutter, a shadow or the table's edge, two scans may show different things.
        is_rim = np.isnan(self._levels).reshape(PATCHES, PATCHES)
        is_mixed = ndimage.binary_dilation(is_rim, np.ones((3, 3)))
        middles = (np.indices((PATCHES, PATCHES)).reshape(2, -1).T + 0.5 - PATCHES / 2) * PATCH
        self._is_watched = held.beside(middles) < WATCHED
        self._is_under = held.beside(middles) < PATCH / 2
        self._levels[is_mixed.ravel() & ~self._is_under] = np.nan

    def is_clear(self, scan: SegmentedScan, robot: RobotMask, has_moved: bool) -> bool | None:
        """False if something new lies there, and True if the spot itself is seen to be as it was.
        A sensor that `has_moved` may see the whole table a little higher."""
        points, local, labels = self._readings(scan)
        under = np.flatnonzero(self._held.beside(local) < 0)
        under = under[~on_robot(points[under], scan.origin, robot.throughout)]
        if len(under) >= FEWEST_READINGS and np.mean(labels[under] == Label.CLUTTER) > FLAT_SHARE:
            return False
        is_robot = on_robot(points, scan.origin, robot.at_stamp) | _among(points, robot.throughout)
        levels, errors = _patch_levels(local[~is_robot])
        rises = levels - self._levels
        is_seen = np.isfinite(rises)
        if np.count_nonzero(is_seen) < FEWEST_LEVEL:
            return None
        if has_moved:
            rises -= np.clip(np.median(rises[is_seen]), 0.0, POSE_ERROR)
        noise = 4 * np.hypot(errors, self._errors)
        stands_out = rises - _surroundings(rises) > np.maximum(LEAST_RISE, noise)
        has_risen = self._is_watched & (stands_out | (rises > WHOLE_RISE + noise))
        if np.count_nonzero(has_risen) >= FEWEST_RISEN:
            return False
        return True if np.mean(is_seen[self._is_under]) >= SEEN_SHARE else None

    def _readings(self, scan: SegmentedScan) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The low readings around the spot: in the base frame, in the spot's, and their labels."""
        points, labels = scan.readings()
        local = transform_points(self._to_spot, points)
        half = PATCH * PATCHES / 2 - 1e-4
        near = (np.abs(local) < (half, half, SKIN)).all(axis=1)
        return points[near], local[near], labels[near]


def _patches(local: np.ndarray) -> np.ndarray:
    rows, columns = (local[:, :2] / PATCH + PATCHES / 2).astype(int).T
    return rows * PATCHES + columns


def _patch_levels(local: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's median height, NaN with too few readings, and that median's standard error."""
    if not len(local):
        return np.full(PATCHES**2, np.nan), np.zeros(PATCHES**2)
    patches = _patches(local)
    counts = np.bincount(patches, minlength=PATCHES**2)
    heights = local[np.lexsort((local[:, 2], patches)), 2]
    middles = np.cumsum(counts) - counts + (counts - 1) // 2
    levels = np.where(counts >= 3, heights[middles.clip(0, len(heights) - 1)], np.nan)
    misses = np.abs(local[:, 2] - levels[patches])
    noise = 1.5 * np.median(misses[np.isfinite(misses)]) if (counts >= 3).any() else 0.0
    return levels, 1.25 * noise / np.sqrt(counts.clip(1))


def _surroundings(rises: np.ndarray) -> np.ndarray:
    """For each patch, the rise that a third of the seen patches around it stay under."""
    padded = np.pad(rises.reshape(PATCHES, PATCHES), NEIGHBOURS, constant_values=np.nan)
    side = 2 * NEIGHBOURS + 1
    windows = np.sort(sliding_window_view(padded, (side, side)).reshape(len(rises), -1), axis=1)
    return windows[np.arange(len(rises)), np.isfinite(windows).sum(axis=1) // 3]


def _among(points: np.ndarray, spheres: np.ndarray) -> np.ndarray:
    """Which points are on the spheres themselves, and not just behind them."""
    found = np.zeros(len(points), bool)
    if len(points):
        nearest = spheres[:, :3].clip(points.min(axis=0), points.max(axis=0))
        spheres = spheres[
            np.linalg.norm(nearest - spheres[:, :3], axis=1) < spheres[:, 3] + PADDING
        ]
        near = cKDTree(points).query_ball_point(spheres[:, :3], spheres[:, 3] + PADDING)
        found[list(set().union(*near))] = True
    return found


def verify(
    scan: SegmentedScan, held: HeldObject, pose: np.ndarray, robot: np.ndarray
) -> Verification:
    """Standing if the object's top is where it should be; gone if rays pass through where its upper
    half should be."""
    points, _ = scan.readings()
    local = transform_points(inverse(pose), points)
    height = held.request.height
    close = np.flatnonzero(
        (held.beside(local) < 0.02) & (local[:, 2] > 0.25 * height) & (local[:, 2] < height + 0.03)
    )
    heights = local[close[~on_robot(points[close], scan.origin, robot)], 2]
    if np.count_nonzero(heights > height - max(0.012, 0.2 * height)) >= max(4, 0.05 * len(heights)):
        return Verification.STANDING
    origin = transform_points(inverse(pose), scan.origin)
    core = np.array([[0.0, 0.0, 0.8 * height, 0.5 * min(held.request.footprint.half_sizes)]])
    beyond = np.linalg.norm(local - origin, axis=1) > np.linalg.norm(core[0, :3] - origin) + 0.02
    return (
        Verification.GONE
        if np.count_nonzero(on_robot(local[beyond], origin, core, 0.0)) >= 4
        else Verification.UNSEEN
    )
