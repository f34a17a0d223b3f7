"""Where glass may stand, in space that the sensor's rays passed through."""

from collections.abc import Iterable

import numpy as np

from clutter_perception.geometry import transform_points
from clutter_perception.mapping.blocks import CELL
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.segmentation import HazardMap

LAYER, LAYERS = 0.02, 20
"""Metres between the heights at which glass is judged, and their number."""
USUAL_HEIGHT = 0.12
"""Metres over which glassware gets rarer by a factor of e."""
OVERLOOKED = 0.003
"""The chance of glass along a ray that shows none."""
DISPUTED = 0.5
"""The chance of glass on a cell about which two views disagree."""


def glass_chances(
    table: TableMap, views: Iterable[tuple[HazardMap, np.ndarray]], disputed: np.ndarray
) -> np.ndarray:
    """For each cell and layer, the rough chance of glass at or above it, by the worst view.

    Glass stands on the table, so it reaches a height only if the rays to all the heights below show
    it too.

    Args:
        table: The surface's cells.
        views: Hazard maps, each with the transform from the table's frame to its cloud's.
        disputed: bool: the cells that were bare in one view and glassy in another.
    """
    x, y = (np.array(np.nonzero(table.table))[..., None] + 0.5) * CELL
    heights = LAYER * np.arange(LAYERS, dtype=np.float32)
    levels = table.level[table.table][:, None] + heights
    columns = np.stack(np.broadcast_arrays(x, y, levels), axis=-1, dtype=np.float32)
    chances = np.float32(DISPUTED) * np.tile(disputed[table.table][:, None], LAYERS)
    counts = np.arange(1, LAYERS + 1, dtype=np.float32)
    for hazards, to_cloud in views:
        _, shown = hazards.toward(
            transform_points(to_cloud @ table.transform_grid_to_cloud, columns)
        )
        means = np.log(shown + np.float32(OVERLOOKED)).cumsum(axis=1) / counts
        chances = np.maximum(chances, np.exp(means))
    chances *= np.exp(-heights / np.float32(USUAL_HEIGHT))
    glass = np.zeros((*table.table.shape, LAYERS), np.float32)
    glass[table.table] = np.maximum.accumulate(chances[:, ::-1], axis=1)[:, ::-1]
    return glass
