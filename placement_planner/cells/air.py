"""Whether the air that an object would fill was seen to be empty."""

import cv2
import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points, unit
from clutter_perception.segmentation import Label, Segmentation
from clutter_perception.surfaces.range_image import flat_points
from clutter_perception.view_grid import ViewGrid
from placement_planner.plan import CELL, TableMap

ANGLE = np.radians(0.7)
"""The side of a bundle of rays."""
MOST_RAYS = 40_000
"""Of a much larger cloud, about as many are used."""
BRIDGED = np.ones((3, 3), np.uint8)
"""Gaps of up to two bundles, from speckle or between scan lines, take the nearest range around."""
FAR = 1e3
"""Metres, for a ray that was not stopped before it came down to the surface."""
LAYER = 0.02
"""Metres between the heights that are checked. A reading lower than this hides none of them."""


def unseen_air(
    frame: Frame, segmentation: Segmentation, table_map: TableMap, height: float
) -> np.ndarray:
    """bool, for each cell: it is bare, but no ray passed through some of the air above it.

    That air is out of view, behind something, or before something that gave no depth.

    Args:
        frame: The scan.
        segmentation: Its labels and work surface.
        table_map: That surface's cells.
        height: Metres above the surface up to which the air must have been seen.
    """
    unseen = np.zeros_like(table_map.bare)
    rows, columns = np.nonzero(table_map.bare)
    if not len(rows):
        return unseen
    grid, reach = _free_ranges(frame, segmentation)
    local = [(rows + 0.5) * CELL, (columns + 0.5) * CELL, table_map.level[rows, columns]]
    feet = transform_points(table_map.transform_grid_to_cloud, np.array(local, np.float32).T)
    up = table_map.transform_grid_to_cloud[:3, 2].astype(np.float32)
    is_seen = np.ones(len(feet), bool)
    for rise in np.linspace(height, 0, int(height / LAYER) + 1, endpoint=False, dtype=np.float32):
        points = feet + rise * up
        bundles = grid.locate(points)
        rays = points - grid.origin
        is_seen &= (bundles >= 0) & (np.einsum("ij,ij->i", rays, rays) < reach.take(bundles) ** 2)
    unseen[rows, columns] = ~is_seen
    return unseen


def _free_ranges(frame: Frame, segmentation: Segmentation) -> tuple[ViewGrid, np.ndarray]:
    """Bundles of rays, and the metres along each that are empty: 0 for one with no reading."""
    points = flat_points(frame)
    stride = 1 + 2 * (len(points) // (2 * MOST_RAYS))
    origin = np.asarray(frame.origin, np.float32)
    chosen = np.flatnonzero(np.isfinite(points[::stride, 0])) * stride
    points = points.take(chosen, axis=0)
    rays = points - origin
    ranges = np.sqrt(np.einsum("ij,ij->i", rays, rays))
    plane = segmentation.surfaces[0].plane.astype(np.float32)
    is_low = points @ plane[:3] + plane[3] < LAYER
    ranges[is_low | (segmentation.labels.take(chosen) == Label.SURFACE)] = FAR
    forward = unit(segmentation.surfaces[0].center - origin)
    grid = ViewGrid.around(points, origin, forward, ANGLE)
    bundles = grid.locate(points)
    reach = np.full(grid.shape, np.inf, np.float32)
    np.minimum.at(reach.reshape(-1), bundles[bundles >= 0], ranges[bundles >= 0])
    is_read = np.isfinite(reach).view(np.uint8)
    is_bridged = cv2.morphologyEx(np.pad(is_read, 2), cv2.MORPH_CLOSE, BRIDGED, borderValue=(0,))
    filled = np.where(is_read, reach, cv2.erode(reach, BRIDGED))
    return grid, np.where(is_bridged[2:-2, 2:-2], filled, np.float32(0))
