"""What may be in space that seems free: glass that the sensor saw through, and things too faint for
the segmenter."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.segmentation import HazardMap
from placement_planner.motion.scan import SegmentedScan
from placement_planner.plan import CELL, TableMap
from placement_planner.robot.held_object import HeldObject

LAYER, LAYERS = 0.02, 20
"""Metres between the heights at which glass is judged, and their number."""
USUAL_HEIGHT = 0.12
"""Metres over which glassware gets rarer by a factor of e."""
OVERLOOKED = 0.003
"""The chance of glass along a ray that shows none."""
COVER_ODDS, GLASS_ODDS = 0.5, 1.5
"""In simulation, a spot is covered and a way meets glass about this much as often as their worst
place says."""
FOOT = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 21)] * 2, [0.0]), axis=-1).reshape(-1, 3)


@dataclass(frozen=True)
class Hazards:
    """Each is a rough probability. Arguments are in the base frame."""

    hazard_map: HazardMap
    transform_base_to_cloud: np.ndarray
    transform_base_to_grid: np.ndarray
    level: np.ndarray
    glass: np.ndarray
    """For each of the table's cells and each layer, that there is glass at or above it."""

    @classmethod
    def of(cls, scan: SegmentedScan, table: TableMap) -> "Hazards | None":
        """Glass stands on the table, so it reaches a height only if the rays to all the heights
        below show it too."""
        hazard_map = scan.segmentation.hazards
        if hazard_map is None:
            return None
        (x, y) = (np.array(np.nonzero(table.table))[..., None] + 0.5) * CELL
        heights = LAYER * np.arange(LAYERS)
        columns = np.stack(
            np.broadcast_arrays(x, y, table.level[table.table][:, None] + heights), axis=-1
        )
        _, shown = hazard_map.toward(
            transform_points(table.transform_grid_to_cloud, columns.astype(np.float32))
        )
        chances = np.exp(
            np.log(shown + OVERLOOKED).cumsum(axis=1) / np.arange(1, LAYERS + 1)
            - heights / USUAL_HEIGHT
        )
        glass = np.zeros((*table.table.shape, LAYERS), np.float32)
        glass[table.table] = np.maximum.accumulate(chances[:, ::-1], axis=1)[:, ::-1]
        to_cloud = inverse(scan.transform_cloud_to_base)
        return cls(
            hazard_map,
            to_cloud,
            inverse(table.transform_grid_to_cloud) @ to_cloud,
            table.level,
            glass,
        )

    def of_cover(self, held: HeldObject, pose: np.ndarray) -> float:
        """The probability that something faint lies where the object would stand at `pose`."""
        foot = FOOT * (held.request.footprint.diameter + CELL)
        foot = transform_points(
            self.transform_base_to_cloud @ pose, foot[held.beside(foot) < CELL / 2]
        )
        return COVER_ODDS * float(self.hazard_map.toward(foot)[0].max())

    def of_glass(self, spheres: np.ndarray, margin: float) -> float:
        """The probability of glass within `margin` metres of any of the spheres (..., 4)."""
        cells, layers = self._lowest_layers(spheres, margin)
        return GLASS_ODDS * float(self.glass.take(cells * LAYERS + layers).max(initial=0.0))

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
            self.level,
            transform_points(self.transform_base_to_grid, rows[:, :3]),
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
