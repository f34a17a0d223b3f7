"""Things that a view shows where the map knew the space to be free."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.mapping.blocks import (
    CELL,
    Blocks,
    Extent,
    State,
    value_at,
)
from clutter_perception.mapping.rays import ANGLE, Ending, Rays

POSE_ERROR = 3
"""Voxels by which two views may disagree on where a thing is."""

THICKNESS = 0.3
"""Metres behind the seen face of a new thing that its body may fill."""


def find_newcomers(
    blocks: Blocks, rays: Rays, transform_cloud_to_voxels: np.ndarray, extent: Extent, since: int
) -> np.ndarray:
    """bool, for each bundle: it ends on a thing amid space that was known to be free."""
    axes = rays.axes_from(transform_cloud_to_voxels)
    is_new = _ends_in_free_space(
        blocks, rays.ranges, rays.endings, rays.grid.corner, axes, extent.eye, since
    )
    # The outline of an old thing seems new too, if the pose is a little off.
    cores = cv2.erode(is_new, np.ones((3, 3), np.uint8))
    return cv2.dilate(cores, np.ones((7, 7), np.uint8)).view(bool) & (rays.endings == Ending.THING)


@kernel
def _ends_in_free_space(
    blocks: Blocks,
    ranges: np.ndarray,
    endings: np.ndarray,
    corner: np.ndarray,
    axes: np.ndarray,
    eye: np.ndarray,
    since: int,
) -> np.ndarray:
    table, pool, _ = blocks
    is_new = np.zeros(ranges.shape, np.uint8)
    for row in range(ranges.shape[0]):
        for column in range(ranges.shape[1]):
            if endings[row, column] != Ending.THING:
                continue
            down = corner[0] + (row + 0.5) * ANGLE
            across = corner[1] + (column + 0.5) * ANGLE
            square = down * down + across * across
            sideways = np.sqrt(max(1 - square / 4, 0))
            a, b, c = across * sideways, down * sideways, 1 - square / 2
            x = a * axes[0, 0] + b * axes[1, 0] + c * axes[2, 0]
            y = a * axes[0, 1] + b * axes[1, 1] + c * axes[2, 1]
            z = a * axes[0, 2] + b * axes[1, 2] + c * axes[2, 2]
            is_new[row, column] = 1
            for step in range(POSE_ERROR, -POSE_ERROR - 1, -1):
                along = ranges[row, column] / CELL + step
                i = int(np.floor(eye[0] + along * x))
                j = int(np.floor(eye[1] + along * y))
                k = int(np.floor(eye[2] + along * z))
                value = value_at(table, pool, i, j, k)
                if value & 7 != State.FREE.value or value >> 3 < since:
                    is_new[row, column] = 0
                    break
    return is_new
