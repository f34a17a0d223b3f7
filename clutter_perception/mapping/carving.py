"""Writing one view into the voxels: free along its rays, and occupied where they end."""

from typing import NamedTuple

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.mapping.blocks import (
    CELL,
    KEY,
    NEWEST,
    ROW,
    Blocks,
    State,
    address,
    fill_block,
    row_of,
    value_at,
)
from clutter_perception.mapping.rays import ANGLE, Ending, Rays
from clutter_perception.segmentation import Label
from clutter_perception.view_grid import view_axes

POSE_ERROR = 3
"""Voxels by which two views may disagree on where a thing is."""
THICKNESS = 0.3
"""Metres behind the seen face of a new thing that its body may fill."""
TILE = 4
"""Bundles along the side of a tile. A whole block is judged by the tiles that it covers."""
HALF_DIAGONAL = 6.1
"""From a block's middle to that of its farthest voxel."""
BEHIND = 0.1
"""1 + the cosine of the angle off the view's axis from which the projection breaks down."""
BATCH = 1024
"""Points that are placed together, by vector instructions, before they are written one by one."""


class Extent(NamedTuple):
    """What is mapped, in voxel units: a ball around the sensor, and a box over the surfaces."""

    eye: np.ndarray
    radius: float
    low: np.ndarray
    high: np.ndarray


def find_newcomers(
    blocks: Blocks, rays: Rays, transform_cloud_to_voxels: np.ndarray, extent: Extent, since: int
) -> np.ndarray:
    """bool, for each bundle: it ends on a thing amid space that was known to be free."""
    axes = _axes(rays, transform_cloud_to_voxels)
    is_new = _ends_in_free_space(
        blocks, rays.ranges, rays.endings, rays.grid.corner, axes, extent.eye, since
    )
    # The outline of an old thing seems new too, if the pose is a little off.
    cores = cv2.erode(is_new, np.ones((3, 3), np.uint8))
    return cv2.dilate(cores, np.ones((7, 7), np.uint8)).view(bool) & (rays.endings == Ending.THING)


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
    axes = _axes(rays, transform_cloud_to_voxels)
    whole, partial = _sort_blocks(least, most, rays.grid.corner, ranges.shape, axes, extent)
    _carve(blocks, whole, partial, signed, rays.grid.corner, axes, extent.eye, tick, frees)


def _axes(rays: Rays, transform_cloud_to_voxels: np.ndarray) -> np.ndarray:
    """The rotation from the voxels' axes to the view's: across, down and forward."""
    rotation = view_axes(rays.grid.forward) @ (CELL * transform_cloud_to_voxels[:3, :3]).T
    return rotation.astype(np.float32)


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


@kernel
def list_endings(
    points: np.ndarray, labels: np.ndarray, transform_cloud_to_voxels: np.ndarray, extent: Extent
) -> np.ndarray:
    """The voxels that the readings are in, each as its code times 8 plus its state. Neighbouring
    readings mostly share one, which is then listed once."""
    home = _home(extent.eye)
    matrix = transform_cloud_to_voxels[:3].astype(np.float32)
    matrix[:, 3] = transform_cloud_to_voxels[:3, 3] - home
    bounds = np.empty((3, 3), np.float32)
    bounds[0] = extent.eye - home
    bounds[1] = extent.low - home
    bounds[2] = extent.high - home
    states = np.zeros(256, np.int64)
    states[Label.BACKGROUND.value] = State.BACKGROUND.value
    states[Label.SURFACE.value] = State.SURFACE.value
    states[Label.CLUTTER.value] = State.CLUTTER.value
    xyz = points.ravel()
    codes = np.empty(BATCH, np.int32)
    endings = np.empty(len(labels) + 1, np.int64)
    count = np.uint32(0)
    last = -1
    for start in range(0, len(labels), BATCH):
        kinds = labels[start : start + BATCH]
        _encode(xyz[3 * start :], matrix, bounds, np.float32(extent.radius), codes[: len(kinds)])
        for index in range(len(kinds)):
            ending = codes[index] << 3 | states[kinds[index]]
            endings[count] = ending
            count = np.uint32(count + ((ending != last) & (ending >= 0)))
            last = ending
    return endings[:count]


@kernel
def mark_endings(blocks: Blocks, endings: np.ndarray, eye: np.ndarray, tick: int) -> None:
    """Makes the voxels of `list_endings` occupied."""
    table, pool, spare = blocks
    x, y, z = _home(eye) >> 3
    newest = tick << 3 | State.CLUTTER.value
    block = row = -1
    for ending in endings:
        if ending >> 12 != block:
            block = ending >> 12
            i, j, k = x + (block >> 14), y + (block >> 7 & 127), z + (block & 127)
            entry, key = address(i, j, k)
            row = table[entry, ROW] - 1
            if row < 0 or table[entry, KEY] != key or table[entry, NEWEST] < newest:
                row = row_of(table, pool, spare, i, j, k, newest)
        if row >= 0:
            place = np.uint32(row), np.uint32(ending >> 3 & 511)
            pool[place] = max(pool[place], tick << 3 | ending & 7)


@kernel
def _home(eye: np.ndarray) -> np.ndarray:
    """The first voxel of the cube around the sensor in which voxels have codes."""
    return (np.floor(eye / 8) * 8 - 512).astype(np.int64)


@kernel
def _encode(
    xyz: np.ndarray, matrix: np.ndarray, bounds: np.ndarray, radius: np.float32, codes: np.ndarray
) -> None:
    """Each point's block among 128 x 128 x 128 and its voxel in that, or -1 outside the extent."""
    (xx, xy, xz, x0) = matrix[0]
    (yx, yy, yz, y0) = matrix[1]
    (zx, zy, zz, z0) = matrix[2]
    ex, ey, ez = bounds[0]
    lx, ly, lz = np.maximum(bounds[1], np.float32(0))
    hx, hy, hz = np.minimum(bounds[2], np.float32(1023))
    for index in range(len(codes)):
        a, b, c = xyz[3 * index], xyz[3 * index + 1], xyz[3 * index + 2]
        x = xx * a + xy * b + xz * c + x0
        y = yx * a + yy * b + yz * c + y0
        z = zx * a + zy * b + zz * c + z0
        is_near = (x - ex) * (x - ex) + (y - ey) * (y - ey) + (z - ez) * (z - ez) < radius * radius
        is_in_box = (x > lx) & (x < hx) & (y > ly) & (y < hy) & (z > lz) & (z < hz)
        is_mapped = is_near | is_in_box
        i = np.int32(x if is_mapped else np.float32(0))
        j = np.int32(y if is_mapped else np.float32(0))
        k = np.int32(z if is_mapped else np.float32(0))
        block = (i >> 3) << 14 | (j >> 3) << 7 | k >> 3
        codes[index] = np.int32(
            block << 9 | (i & 7) << 6 | (j & 7) << 3 | k & 7 if is_mapped else -1
        )
