"""The greatest chance of glass that some spheres meet, by branch and bound."""

import numpy as np

from clutter_perception.compiled import kernel
from placement_planner.plan import CELL

TILE = 4
"""Cells along the side of a tile, whose worst chance bounds those of its cells."""


@kernel
def tile_bounds(glass: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each tile: the greatest chance in each layer, and the highest level."""
    rows = (glass.shape[0] + TILE - 1) // TILE
    columns = (glass.shape[1] + TILE - 1) // TILE
    chances = np.zeros((rows, columns, glass.shape[2]), np.float32)
    levels = np.full((rows, columns), -np.inf, np.float32)
    for i in range(glass.shape[0]):
        for j in range(glass.shape[1]):
            row = i // TILE
            column = j // TILE
            levels[row, column] = max(levels[row, column], level[i, j])
            for layer in range(glass.shape[2]):
                chances[row, column, layer] = max(chances[row, column, layer], glass[i, j, layer])
    return chances, levels


@kernel
def worst_chance(
    glass: np.ndarray,
    level: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    spacing: float,
    centres: np.ndarray,
    radii: np.ndarray,
) -> float:
    """The greatest chance in any cell, at the lowest layer that any sphere reaches there.

    Args:
        glass: For each cell and layer, the chance of glass at or above it, so falling with height.
        level: Each cell's height in the grid's frame, in metres.
        bounds: Their `tile_bounds`.
        spacing: Metres from layer to layer.
        centres: (n, 3), in metres in the grid's frame.
        radii: In metres.
    """
    chances, levels = bounds
    layers = glass.shape[2]
    ceiling = levels.max() + spacing * layers
    worst = 0.0
    for index in range(len(radii) - 1, -1, -1):
        x = centres[index, 0] / CELL - 0.5
        y = centres[index, 1] / CELL - 0.5
        z = centres[index, 2]
        reach = radii[index] / CELL
        if z - radii[index] >= ceiling:
            continue
        first_i = max(int(x - reach), 0)
        last_i = min(int(x + reach) + 1, glass.shape[0])
        first_j = max(int(y - reach), 0)
        last_j = min(int(y + reach) + 1, glass.shape[1])
        for row in range(first_i // TILE, (last_i + TILE - 1) // TILE):
            for column in range(first_j // TILE, (last_j + TILE - 1) // TILE):
                lowest = max(int((z - radii[index] - levels[row, column]) / spacing), 0)
                if lowest >= layers or chances[row, column, lowest] <= worst:
                    continue
                for i in range(max(row * TILE, first_i), min((row + 1) * TILE, last_i)):
                    for j in range(max(column * TILE, first_j), min((column + 1) * TILE, last_j)):
                        left = reach**2 - (i - x) ** 2 - (j - y) ** 2
                        if left > 0:
                            layer = max(int((z - CELL * np.sqrt(left) - level[i, j]) / spacing), 0)
                            if layer < layers:
                                worst = max(worst, glass[i, j, layer])
    return worst
