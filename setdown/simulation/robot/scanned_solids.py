"""The solids of a scanned scene: its boards as slabs, and all else that was seen as boxes."""

import numpy as np

from clutter_perception.geometry import transform_points
from clutter_perception.mapping.blocks import CELL, State
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.robot.self_filter import PADDING
from placement_planner.motion import voxels
from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.voxel_map import SKIN, VoxelMap

THICKNESS = 0.012
"""Metres, given to each board. A scan seldom shows its underside."""
OBSTACLE_HEIGHT, OBSTACLE_RANGE = 0.012, 1.1
"""What is higher over a board than this, and this near to the robot, becomes solid."""


def slab(table: TableMap, level: float) -> list[np.ndarray]:
    """The vertices of a flat board's strips, whose top is at `level` metres in the table's grid."""
    return [
        transform_points(
            table.transform_grid_to_cloud,
            np.array(
                [
                    (x * CELL, y * CELL, z)
                    for x in (row, row + 1)
                    for y in (first, last)
                    for z in (level - THICKNESS, level)
                ]
            ),
        )
        for row, first, last in _runs(table.table)
    ]


def obstacles(local: LocalMap, base: np.ndarray, robot: np.ndarray) -> np.ndarray:
    """(n, 2, 3): the lowest and highest corners of boxes.

    A thing on a board is solid down to that board, but only through space that was not seen to be
    empty. So the air under a lamp or a shelf stays air.

    Args:
        local: The scan's map, with its voxels along the world's axes.
        base: Where the robot stands.
        robot: Its spheres (n, 4). What was seen there, such as a chair, is taken away.
    """
    solid = local.states > State.SURFACE
    layers = np.arange(solid.shape[2])
    is_over_board = np.zeros_like(solid)
    is_board = np.zeros_like(solid)
    for table in local.surfaces:
        voxel_map = VoxelMap(local, table, MotionSettings())
        heights = CELL * (layers - voxel_map.floor[..., None])
        solid &= voxel_map.occupied
        is_over_board |= (heights > 0) & (heights < np.inf)
        is_board |= (heights > -SKIN) & (heights < OBSTACLE_HEIGHT)
    standing = solid & (local.states == State.CLUTTER)
    is_hidden = (local.states == State.UNKNOWN) & is_over_board & ~is_board
    for layer in layers[-2::-1]:
        standing[..., layer] |= standing[..., layer + 1] & is_hidden[..., layer]
    solid = (solid | standing) & ~is_board
    taken = np.column_stack([voxel_map.to_voxels(robot[:, :3]), (robot[:, 3] + PADDING) / CELL])
    voxels.fill_spheres(solid, taken, False)
    boxes = transform_points(local.transform_grid_to_frame, CELL * _boxes(solid))
    return boxes[
        np.linalg.norm(base.clip(boxes[:, 0], boxes[:, 1]) - base, axis=1) < OBSTACLE_RANGE
    ]


def _boxes(solid: np.ndarray) -> np.ndarray:
    """The corners, in voxels, of each upright run of voxels, joined with its likes along y."""
    columns, bottoms, tops = _runs(solid.reshape(-1, solid.shape[2])).T
    x, y = np.divmod(columns, solid.shape[1])
    runs = np.column_stack([x, bottoms, tops, y])[np.lexsort((y, tops, bottoms, x))]
    is_first = np.ones(len(runs), bool)
    is_first[1:] = (np.diff(runs, axis=0) != (0, 0, 0, 1)).any(axis=1)
    lows = runs[is_first][:, [0, 3, 1]]
    highs = runs[np.roll(is_first, -1)][:, [0, 3, 2]] + (1, 1, 0)
    return np.stack([lows, highs], axis=1)


def _runs(mask: np.ndarray) -> np.ndarray:
    """(n, 3): the row, the first column and the column after the last of each run of set cells."""
    steps = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    return np.column_stack([np.argwhere(steps > 0), np.nonzero(steps < 0)[1]])
