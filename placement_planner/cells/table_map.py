"""From labelled points to cells."""

from functools import partial

import cv2
import numpy as np

from clutter_perception.compiled import kernel, side_by_side
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid
from clutter_perception.segmentation import Label, Segmentation
from clutter_perception.surfaces.outlines import convex_outline
from clutter_perception.surfaces.range_image import flat_points
from placement_planner.cells.ray_casting import trace_rays
from placement_planner.cells.scatter import is_scattered, slide_to_level
from placement_planner.cells.smoothing import level_and_certainty, wide_level
from placement_planner.cells.statistics import cell_statistics
from placement_planner.plan import CELL, TableMap

BORDER = 0.3
"""Metres of map around the surface, for what stands beside it."""
FARTHEST = 4.0
"""Metres from the surface's middle. The map ends there, which also keeps a sample's x and y within
16 bits."""
BOUNDING_POINTS = 20_000
"""About as many tell how far the surface goes."""


def map_table(frame: Frame, segmentation: Segmentation) -> TableMap:
    """The work surface, which the segmentation must have."""
    points = flat_points(frame)
    labels = np.ascontiguousarray(segmentation.labels, np.uint8).ravel()
    probability = np.ascontiguousarray(segmentation.probability, np.float32).ravel()
    transform_surface_to_cloud = segmentation.surfaces[0].transform_surface_to_cloud
    corner, shape = _bounds(_spans(points, labels, inverse(transform_surface_to_cloud)))
    transform_grid_to_cloud = transform_surface_to_cloud @ rigid(translation=(*corner, 0))
    to_grid = inverse(transform_grid_to_cloud)

    to_cells, eye = _scaled(to_grid, frame.origin, 1.0)
    statistics, sight = side_by_side(
        partial(cell_statistics, points, labels, probability, to_cells, eye, shape),
        partial(trace_rays, points, *_scaled(to_grid, frame.origin, CELL), shape),
    )
    air, hidden = sight
    if is_scattered(statistics):
        slid = slide_to_level(
            points, labels, to_cells, frame.origin.astype(np.float32), wide_level(statistics)
        )
        statistics = statistics._replace(
            covered=cell_statistics(slid, labels, probability, to_cells, eye, shape).covered
        )
    is_read = statistics.readings > 0
    bare = statistics.covered & ~(statistics.low_obstacle | statistics.seen_through)
    covering = statistics.clutter & (statistics.low_obstacle | (statistics.overhead < BORDER))
    level, certainty = level_and_certainty(statistics, bare)
    return TableMap(
        transform_grid_to_cloud=transform_grid_to_cloud,
        bare=bare,
        clutter=statistics.clutter,
        table=_outline(is_read | bare, covering, hidden, statistics.seen_through & ~is_read),
        certainty=certainty,
        level=level,
        top=statistics.top,
        bottom=statistics.bottom,
        seen_air=np.minimum(air * CELL, statistics.bottom),
        overhead=statistics.overhead,
    )


@kernel
def _spans(points: np.ndarray, labels: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """The least and the greatest x and y of the surface, from its middle."""
    (xx, xy, xz, x0) = transform[0]
    (yx, yy, yz, y0) = transform[1]
    low_x = low_y = high_x = high_y = 0.0
    for index in range(0, len(points), 1 + 2 * (len(points) // (2 * BOUNDING_POINTS))):
        if labels[index] == Label.SURFACE:
            a, b, c = points[index, 0], points[index, 1], points[index, 2]
            x = xx * a + xy * b + xz * c + x0
            y = yx * a + yy * b + yz * c + y0
            low_x = min(low_x, x)
            low_y = min(low_y, y)
            high_x = max(high_x, x)
            high_y = max(high_y, y)
    return np.array([[low_x, low_y], [high_x, high_y]])


def _bounds(spans: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """The corner is a whole number of cells from the surface's middle, so the cells do not hang on
    one point."""
    low, high = np.rint((spans.clip(-FARTHEST, FARTHEST) + np.array([[-BORDER], [BORDER]])) / CELL)
    return low * CELL, (int(high[0] - low[0]), int(high[1] - low[1]))


def _scaled(
    transform_cloud_to_grid: np.ndarray, origin: np.ndarray, z_unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The transform and the sensor's place, as the kernels take them: x and y in cells, and z in
    `z_unit` metres."""
    transform = transform_cloud_to_grid[:3] / np.array([[CELL], [CELL], [z_unit]])
    return transform.astype(np.float32), (transform @ (*origin, 1)).astype(np.float32)


def _outline(
    surface: np.ndarray, clutter: np.ndarray, hidden: np.ndarray, void: np.ndarray
) -> np.ndarray:
    """Where there is table: what was seen of it, what clutter covers or hides, and enclosed holes
    in the depth."""
    doubtful = ~convex_outline(surface | clutter) | void | ~(surface | clutter | hidden)
    count, regions = cv2.connectedComponents(doubtful.view(np.uint8), connectivity=4)
    is_open = np.zeros(count, bool)
    is_open[regions[void]] = is_open[regions[0, 0]] = True
    return ~(is_open.take(regions) & doubtful)
