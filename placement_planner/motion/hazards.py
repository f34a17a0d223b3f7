"""What may be in space that seems free: glass that the sensor saw through, and things too faint for
the segmenter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.blocks import CELL
from clutter_perception.mapping.glass import LAYER, LAYERS
from clutter_perception.mapping.table_map import TableMap
from placement_planner.motion.glass_search import tile_bounds, worst_chance
from placement_planner.robot.held_object import HeldObject

COVER_ODDS, GLASS_ODDS = 0.5, 1.5
"""In simulation, a spot is covered and a way meets glass about this much as often as their worst
place says."""
FOOT = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 21)] * 2, [0.0]), axis=-1).reshape(-1, 3)


@dataclass(frozen=True)
class Hazards:
    """Each is a rough probability. Arguments are in the base frame."""

    table: TableMap
    glass: np.ndarray
    """For each of the table's cells and each layer, that there is glass at or above it."""

    def of_cover(self, held: HeldObject, poses: np.ndarray) -> np.ndarray:
        """The probabilities that something faint lies where the object would stand at (n, 4, 4)."""
        foot = FOOT * (held.request.footprint.diameter + CELL)
        foot = foot[held.beside(foot) < CELL / 2]
        cells, _ = self.table.locate(foot @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3])
        is_seen = (self.table.bare | self.table.clutter).take(cells)
        return COVER_ODDS * ((1 - self.table.certainty.take(cells)) * is_seen).max(axis=1)

    def of_glass(self, spheres: np.ndarray, margin: float) -> float:
        """The probability of glass within `margin` metres of any of the spheres (..., 4)."""
        rows = spheres.reshape(-1, 4)
        centres = transform_points(inverse(self.table.transform_grid_to_cloud), rows[:, :3])
        radii = rows[:, 3] + margin
        return GLASS_ODDS * worst_chance(
            self.glass, self.table.level, self._bounds, LAYER, centres, radii
        )

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """They stay bounds, since `rule_out` only lowers chances."""
        return tile_bounds(self.glass, self.table.level)

    def rule_out(self, spheres: np.ndarray, margin: float) -> None:
        """Clears the hazard within `margin` metres of the robot's spheres, where no glass can
        be."""
        cells, layers = self._lowest_layers(spheres, margin)
        self.glass.reshape(-1, LAYERS)[cells] *= np.arange(LAYERS) < layers[:, None]

    def _lowest_layers(self, spheres: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """The flat cells that the spheres pass over within the layers, and the lowest that they
        reach in each."""
        rows = spheres.reshape(-1, 4)
        lowest = _lowest(
            self.table.level,
            transform_points(inverse(self.table.transform_grid_to_cloud), rows[:, :3]),
            rows[:, 3] + margin,
        )
        cells = np.flatnonzero(lowest < LAYER * LAYERS)
        return cells, (lowest.take(cells) / LAYER).astype(int).clip(0, LAYERS - 1)


@kernel
def _lowest(level: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    lowest = np.full(level.shape, np.inf, np.float32)
    ceiling = level.max() + LAYER * LAYERS
    for index, radius in enumerate(radii):
        x = centres[index, 0] / CELL - 0.5
        y = centres[index, 1] / CELL - 0.5
        z = centres[index, 2]
        reach = radius / CELL
        if z - radius < ceiling:
            for i in range(max(int(x - reach), 0), min(int(x + reach) + 1, len(level))):
                for j in range(max(int(y - reach), 0), min(int(y + reach) + 1, level.shape[1])):
                    left = reach**2 - (i - x) ** 2 - (j - y) ** 2
                    if left > 0:
                        lowest[i, j] = min(lowest[i, j], z - CELL * np.sqrt(left) - level[i, j])
    return lowest
