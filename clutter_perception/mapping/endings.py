"""Occupying the voxels in which a view's rays end."""

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.mapping.blocks import (
    KEY,
    NEWEST,
    ROW,
    Blocks,
    Extent,
    State,
    address,
    row_of,
)
from clutter_perception.segmentation import Label

BATCH = 1024
"""Points that are placed together, by vector instructions, before they are written one by one."""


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
