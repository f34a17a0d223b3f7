"""What the voxels say of the air over each cell of a surface."""

from typing import NamedTuple

import numpy as np

from clutter_perception.compiled import in_halves, kernel
from clutter_perception.mapping.blocks import CELL, KEY, ROW, VALUE, Blocks, State, address
from clutter_perception.mapping.statistics import LOW

BLURRED = 0.03
"""Metres over a surface that range noise blurs. There its cells count, and not the voxels."""
NOISIEST = 0.08
"""Metres. A voxel of bare surface that is higher belongs to another board."""


class Columns(NamedTuple):
    """Metres along the surface's normal, as in `TableMap`."""

    overhead: np.ndarray
    top: np.ndarray
    seen_air: np.ndarray
    free_to: np.ndarray
    clutter: np.ndarray


def read_columns(
    blocks: Blocks,
    transform_grid_to_voxels: np.ndarray,
    level: np.ndarray,
    height: float,
    since: int,
) -> Columns:
    """Up to `height` metres over each cell's `level`, by the evidence since a tick."""
    overhead, top, seen_air, free_to = np.empty((4, *level.shape), np.float32)
    air = Columns(overhead, top, seen_air, free_to, np.zeros(level.shape, bool))
    by_row = np.arange(len(level)), level, *air
    in_halves(_read, by_row, blocks, transform_grid_to_voxels, height, since)
    return air


@kernel
def _read(
    rows: np.ndarray,
    level: np.ndarray,
    overheads: np.ndarray,
    tops: np.ndarray,
    seen_airs: np.ndarray,
    free_tos: np.ndarray,
    clutter: np.ndarray,
    blocks: Blocks,
    transform: np.ndarray,
    height: float,
    since: int,
) -> None:
    """Fills in some `rows` of the grid. A column may lean against the voxels, so it is found anew in each block."""
    table, pool, _ = blocks
    lean_x = transform[0, 2] / transform[2, 2]
    lean_y = transform[1, 2] / transform[2, 2]
    step = 1 / transform[2, 2]
    for row in range(len(rows)):
        for column in range(level.shape[1]):
            a = (rows[row] + 0.5) * CELL
            b = (column + 0.5) * CELL
            c = level[row, column]
            x = transform[0, 0] * a + transform[0, 1] * b + transform[0, 2] * c + transform[0, 3]
            y = transform[1, 0] * a + transform[1, 1] * b + transform[1, 2] * c + transform[1, 3]
            z = transform[2, 0] * a + transform[2, 1] * b + transform[2, 2] * c + transform[2, 3]
            overhead = seen_air = free_to = np.inf
            top = -np.inf
            k = int(np.floor(z + 0.5))
            last = int(np.floor(z + height / step))
            while k <= last:
                end = min(k | 7, last)
                i = int(np.floor(x + lean_x * ((k + end) / 2 - z)))
                j = int(np.floor(y + lean_y * ((k + end) / 2 - z)))
                entry, key = address(i >> 3, j >> 3, k >> 3)
                is_there = table[entry, KEY] == key
                own = table[entry, ROW] - 1 if is_there else -1
                value = table[entry, VALUE] if is_there else 0
                if own < 0 and (k + 0.5 - z) * step > BLURRED:
                    end = k  # The rest of the block is the same.
                for layer in range(k, end + 1):
                    if own >= 0:
                        value = pool[own, (i & 7) << 6 | (j & 7) << 3 | layer & 7]
                    state = value & 7 if value >> 3 >= since else 0
                    rise = (layer + 0.5 - z) * step
                    if state == State.FREE or (state == State.SURFACE and rise < NOISIEST):
                        seen_air = min(seen_air, rise - CELL / 2)
                        continue
                    if rise > BLURRED:
                        free_to = min(free_to, rise)
                    if state != State.UNKNOWN and rise > LOW - CELL / 2:
                        overhead = min(overhead, rise - CELL / 2)
                        top = rise
                        clutter[row, column] |= state == State.CLUTTER
                k = (k | 7) + 1
            overheads[row, column] = c + overhead
            tops[row, column] = c + top
            seen_airs[row, column] = c + seen_air
            free_tos[row, column] = c + free_to
