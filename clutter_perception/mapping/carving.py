"""Freeing the voxels that a view's rays passed through."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.mapping.blocks import (
    CELL,
    KEY,
    NEWEST,
    Blocks,
    Extent,
    State,
    address,
    fill_block,
    row_of,
)
from clutter_perception.mapping.newcomers import (
    THICKNESS,
)
from clutter_perception.mapping.rays import ANGLE, Rays

TILE = 4
"""Bundles along the side of a tile. A whole block is judged by the tiles that it covers."""
HALF_DIAGONAL = 6.1
"""From a block's middle to that of its farthest voxel."""
BEHIND = 0.1
"""1 + the cosine of the angle off the view's axis from which the projection breaks down."""


def carve(
    blocks: Blocks,
    rays: Rays,
    newcomers: np.ndarray,
    transform_cloud_to_voxels: np.ndarray,
    extent: Extent,
    tick: int,
    frees: bool,
) -> None:
    """Frees the voxels that rays passed through, and makes those behind newcomers unknown."""
    ranges = rays.ranges / np.float32(CELL)
    free_to = ranges if frees else np.zeros_like(ranges)
    touched_to = np.where(newcomers, ranges + np.float32(THICKNESS / CELL), free_to)
    window = np.ones((TILE, TILE), np.uint8)
    least, most = (
        np.ascontiguousarray(pool(image, window, anchor=(0, 0))[::TILE, ::TILE])
        for pool, image in ((cv2.erode, free_to), (cv2.dilate, touched_to))
    )
    # A border of bundles that saw nothing saves checking each voxel's place in the picture.
    signed = np.pad(np.where(newcomers, -ranges, free_to), 1)
    axes = rays.axes_from(transform_cloud_to_voxels)
    whole, partial = _sort_blocks(least, most, rays.grid.corner, ranges.shape, axes, extent)
    _carve(blocks, whole, partial, signed, rays.grid.corner, axes, extent.eye, tick, frees)


@kernel
def _sort_blocks(
    least: np.ndarray,
    most: np.ndarray,
    corner: np.ndarray,
    shape: tuple[int, int],
    axes: np.ndarray,
    extent: Extent,
) -> tuple[np.ndarray, np.ndarray]:
    """The blocks (n, 3) that rays surely passed through whole, and those that they may have
    touched. `least` and `most` are each tile's ranges."""
    eye, radius, low, high = extent
    farthest = most.max() + HALF_DIAGONAL
    first = np.floor(np.maximum(np.minimum(eye - radius, low), eye - farthest) / 8).astype(np.int64)
    last = np.ceil(np.minimum(np.maximum(eye + radius, high), eye + farthest) / 8).astype(np.int64)
    sizes = np.maximum(last - first, 0)
    found = np.empty((sizes.prod(), 3), np.int32)
    wholes = partials = 0
    rows = np.empty(sizes[2], np.float32)
    columns, reaches, distances = rows.copy(), rows.copy(), rows.copy()
    for x in range(first[0], last[0]):
        for y in range(first[1], last[1]):
            a = np.float32(8 * x + 4 - eye[0])
            b = np.float32(8 * y + 4 - eye[1])
            lowest = np.float32(8 * first[2] + 4 - eye[2])
            for z in range(sizes[2]):
                c = lowest + np.float32(8) * np.float32(np.int32(z))
                rows[z], columns[z], distances[z], scale = _project(axes, corner, a, b, c)
                # The projection stretches a disc by as much as it scales a direction.
                nearness = np.float32(HALF_DIAGONAL) / distances[z]
                stretch = scale * distances[z] * (np.float32(1) + np.float32(0.6) * nearness)
                reaches[z] = nearness * stretch if nearness < np.float32(0.5) else np.float32(1e4)
            is_over_box = low[0] < 8 * x + 8 and 8 * x < high[0]
            is_over_box &= low[1] < 8 * y + 8 and 8 * y < high[1]
            for z in range(sizes[2]):
                top = rows[z] - reaches[z]
                bottom = rows[z] + reaches[z]
                left = columns[z] - reaches[z]
                right = columns[z] + reaches[z]
                if bottom < 0 or right < 0 or top >= shape[0] or left >= shape[1]:
                    continue
                level = 8 * (first[2] + z)
                is_in_box = is_over_box and low[2] < level + 8 and level < high[2]
                if distances[z] > radius and not is_in_box:
                    continue
                is_inside = top >= 0 and left >= 0 and bottom < shape[0] and right < shape[1]
                shortest = np.float32(np.inf if is_inside else 0)
                longest = np.float32(0)
                columns_from = int(max(left, 0)) // TILE
                columns_to = int(min(right, shape[1] - 1)) // TILE + 1
                for row in range(
                    int(max(top, 0)) // TILE, int(min(bottom, shape[0] - 1)) // TILE + 1
                ):
                    for column in range(columns_from, columns_to):
                        shortest = min(shortest, least[row, column])
                        longest = max(longest, most[row, column])
                if distances[z] + HALF_DIAGONAL + 0.5 < shortest:
                    found[wholes] = x, y, first[2] + z
                    wholes += 1
                elif distances[z] - HALF_DIAGONAL < longest:
                    partials += 1
                    found[-partials] = x, y, first[2] + z
    return found[:wholes], found[len(found) - partials :]


@kernel
def _project(
    axes: np.ndarray, corner: np.ndarray, a: np.float32, b: np.float32, c: np.float32
) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """The row and column among the bundles of an offset from the eye, its length, and the bundles
    that one unit across it spans."""
    x = axes[0, 0] * a + axes[0, 1] * b + axes[0, 2] * c
    y = axes[1, 0] * a + axes[1, 1] * b + axes[1, 2] * c
    z = axes[2, 0] * a + axes[2, 1] * b + axes[2, 2] * c
    distance = np.sqrt(a * a + b * b + c * c + np.float32(1e-6))
    reach = max(distance + z, np.float32(BEHIND) * distance)
    scale = np.float32(np.sqrt(2) / ANGLE) / np.sqrt(distance * reach)
    row = scale * y - corner[0] * np.float32(1 / ANGLE)
    row = row if z > np.float32(BEHIND - 1) * distance else np.float32(-1e3)
    return row, scale * x - corner[1] * np.float32(1 / ANGLE), distance, scale


@kernel
def _carve(
    blocks: Blocks,
    whole: np.ndarray,
    partial: np.ndarray,
    ranges: np.ndarray,
    corner: np.ndarray,
    axes: np.ndarray,
    eye: np.ndarray,
    tick: int,
    frees: bool,
) -> None:
    """`ranges` has a border, and is negative for the bundles that end on a newcomer."""
    table, pool, spare = blocks
    free = np.int32(tick << 3 | State.FREE.value)
    for x, y, z in whole:
        entry, key = address(x, y, z)
        if table[entry, KEY] != key or table[entry, NEWEST] <= free:
            fill_block(table, spare, entry, key, free)
            continue
        row = row_of(table, pool, spare, x, y, z, free)
        for index in range(512 if row >= 0 else 0):
            pool[row, index] = max(pool[row, index], free)
    flat = ranges.ravel()
    last_row = np.float32(ranges.shape[0] - 1)
    last_column = np.float32(ranges.shape[1] - 1)
    one = np.float32(1)
    bundles = np.empty(512, np.uint32)
    distances = np.empty(512, np.float32)
    reached = np.empty(512, np.float32)
    for x, y, z in partial:
        a = np.float32(8 * x + 0.5 - eye[0])
        b = np.float32(8 * y + 0.5 - eye[1])
        c = np.float32(8 * z + 0.5 - eye[2])
        for index in range(512):
            i = np.float32(np.int32(index) >> np.int32(6))
            j = np.float32(np.int32(index) >> np.int32(3) & np.int32(7))
            k = np.float32(np.int32(index) & np.int32(7))
            down, across, distance, _ = _project(axes, corner, a + i, b + j, c + k)
            down = np.floor(min(max(down + one, np.float32(0)), last_row))
            across = np.floor(min(max(across + one, np.float32(0)), last_column))
            bundles[index] = np.int32(down * (last_column + one) + across)
            distances[index] = distance + np.float32(0.5)
        for index in range(512):
            reached[index] = flat[bundles[index]]
        passed = behind = np.int32(0)
        for index in range(512):
            passed += np.int32(distances[index] < abs(reached[index]))
            behind += np.int32(reached[index] < 0)
        entry, key = address(x, y, z)
        if frees and passed == 512 and table[entry, NEWEST] <= free:
            fill_block(table, spare, entry, key, free)
            continue
        row = row_of(table, pool, spare, x, y, z, free) if passed + behind > 0 else -1
        if row >= 0:
            values = pool[row]
            for index in range(512 if frees else 0):
                is_passed = distances[index] < abs(reached[index])
                values[index] = max(values[index], free if is_passed else np.int32(0))
            for index in range(512 if behind else 0):
                depth = distances[index] + reached[index]
                is_inside = (reached[index] < 0) & (depth >= 0) & (depth < THICKNESS / CELL)
                if is_inside and values[index] & 7 == State.FREE.value:
                    values[index] = 0
