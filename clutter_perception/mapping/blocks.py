"""A voxel grid of bounded size that goes wherever the sensor does.

Voxel [i, j, k] spans i to i + 1, and so on, in units of `CELL`. Its value is the tick of its newest
evidence, times 8, plus its `State`, so the greater of two values is the one to keep. Voxels come in
blocks of 8 x 8 x 8. A block whose voxels are all alike is one number, and any other takes a row of a
fixed pool. The table of blocks wraps around, so a far place takes over the entry of an old one.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from clutter_perception.compiled import kernel

CELL = 0.01
"""The side of a voxel and of a surface's cell, in metres."""
POOL = 16_384
"""Rows of 2 kB."""
KEY, VALUE, ROW, NEWEST = range(4)
"""A block's entry: which of the places that share it is meant, the value of all its voxels if it
has no row, 1 + its row or else 0, and the greatest of its values."""


class State(IntEnum):
    """From `SURFACE` on, a voxel is occupied."""

    UNKNOWN = 0
    FREE = 1
    SURFACE = 2
    BACKGROUND = 3
    CLUTTER = 4


class Blocks(NamedTuple):
    table: np.ndarray
    """int32 (128 * 128 * 64, 4): 10 x 10 x 5 m of blocks."""
    pool: np.ndarray
    """int32 (POOL, 512)."""
    spare: np.ndarray
    """int32: how many of the pool's rows are unused, and then those."""


def empty_blocks(pool: np.ndarray | None = None) -> Blocks:
    """With a `pool` that is no longer needed, its memory is used again."""
    spare = np.append(POOL, np.arange(POOL, 0, -1)).astype(np.int32)
    pool = np.empty((POOL, 512), np.int32) if pool is None else pool
    return Blocks(np.zeros((1 << 20, 4), np.int32), pool, spare)


def make_room(blocks: Blocks) -> None:
    """If the pool is nearly full, the blocks that were seen longest ago become unknown."""
    count = int(blocks.spare[0])
    if count < POOL // 4:
        used = np.flatnonzero(blocks.table[:, ROW])
        oldest = used[np.argsort(blocks.table[used, NEWEST])[: POOL // 4]]
        blocks.spare[1 + count : 1 + count + len(oldest)] = blocks.table[oldest, ROW]
        blocks.spare[0] += len(oldest)
        blocks.table[oldest] = 0


@kernel
def address(x: int, y: int, z: int) -> tuple[np.uint32, np.int32]:
    """The entry and the key of the block at x, y, z, in units of blocks."""
    entry = (x & 127) << 13 | (y & 127) << 6 | z & 63
    key = 1 << 30 | (x >> 7 & 2047) << 19 | (y >> 7 & 2047) << 8 | z >> 6 & 255
    return np.uint32(entry), np.int32(key)


@kernel
def value_at(table: np.ndarray, pool: np.ndarray, i: int, j: int, k: int) -> np.int32:
    entry, key = address(i >> 3, j >> 3, k >> 3)
    if table[entry, KEY] != key:
        return np.int32(0)
    if table[entry, ROW] == 0:
        return table[entry, VALUE]
    return pool[table[entry, ROW] - 1, (i & 7) << 6 | (j & 7) << 3 | k & 7]


@kernel
def fill_block(
    table: np.ndarray, spare: np.ndarray, entry: np.uint32, key: np.int32, value: int | np.int32
) -> None:
    """Gives all of a block's voxels one value."""
    if table[entry, ROW]:
        spare[0] += 1
        spare[spare[0]] = table[entry, ROW]
    table[entry, KEY] = key
    table[entry, VALUE] = table[entry, NEWEST] = value
    table[entry, ROW] = 0


@kernel
def row_of(
    table: np.ndarray,
    pool: np.ndarray,
    spare: np.ndarray,
    x: int,
    y: int,
    z: int,
    value: int | np.int32,
) -> int:
    """The pool's row in which to write a value to some of a block's voxels. With none left it is
    -1, and the whole block is unknown."""
    entry, key = address(x, y, z)
    if table[entry, KEY] != key:
        fill_block(table, spare, entry, key, 0)
    if table[entry, ROW] == 0:
        if spare[0] == 0:
            fill_block(table, spare, entry, key, 0)
            return -1
        table[entry, ROW] = spare[spare[0]]
        spare[0] -= 1
        pool[table[entry, ROW] - 1] = table[entry, VALUE]
    table[entry, NEWEST] = max(table[entry, NEWEST], value)
    return table[entry, ROW] - 1


@kernel
def write_spheres(blocks: Blocks, spheres: np.ndarray, value: int, least: int) -> None:
    """Writes a value to the voxels in the spheres (n, 4) whose state is at least `least`."""
    table, pool, spare = blocks
    for x, y, z, radius in spheres:
        for i in range(int(np.floor(x - radius)), int(np.ceil(x + radius))):
            for j in range(int(np.floor(y - radius)), int(np.ceil(y + radius))):
                for k in range(int(np.floor(z - radius)), int(np.ceil(z + radius))):
                    square = (i + 0.5 - x) ** 2 + (j + 0.5 - y) ** 2 + (k + 0.5 - z) ** 2
                    if square < radius**2 and value_at(table, pool, i, j, k) & 7 >= least:
                        row = row_of(table, pool, spare, i >> 3, j >> 3, k >> 3, value)
                        if row >= 0:
                            pool[row, (i & 7) << 6 | (j & 7) << 3 | k & 7] = value


@kernel
def read_box(blocks: Blocks, corner: np.ndarray, shape: np.ndarray, since: int) -> np.ndarray:
    """The uint8 states of a box whose corner and shape are given in blocks. Evidence from before
    the tick `since` counts for nothing."""
    table, pool, _ = blocks
    states = np.zeros((8 * shape[0], 8 * shape[1], 8 * shape[2]), np.uint8)
    for x in range(shape[0]):
        for y in range(shape[1]):
            for z in range(shape[2]):
                entry, key = address(corner[0] + x, corner[1] + y, corner[2] + z)
                if table[entry, KEY] != key or table[entry, NEWEST] >> 3 < since:
                    continue
                row = table[entry, ROW] - 1
                for index in range(512):
                    value = table[entry, VALUE] if row < 0 else pool[row, index]
                    place = 8 * x + (index >> 6), 8 * y + (index >> 3 & 7), 8 * z + (index & 7)
                    states[place] = value & 7 if value >> 3 >= since else 0
    return states


class Extent(NamedTuple):
    """What is mapped, in voxel units: a ball around the sensor, and a box over the surfaces."""

    eye: np.ndarray
    radius: float
    low: np.ndarray
    high: np.ndarray
