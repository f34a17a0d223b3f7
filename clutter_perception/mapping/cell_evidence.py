"""What one view says of a surface's cells."""

from typing import NamedTuple

import cv2
import numpy as np

from clutter_perception.geometry import inverse
from clutter_perception.mapping.blocks import CELL
from clutter_perception.mapping.newcomers import THICKNESS
from clutter_perception.mapping.rays import Ending, Rays
from clutter_perception.mapping.scatter import is_scattered, slide_to_level
from clutter_perception.mapping.smoothing import level_and_certainty, level_error, wide_level
from clutter_perception.mapping.statistics import cell_statistics
from clutter_perception.mapping.view import View
from clutter_perception.segmentation import HazardMap
from clutter_perception.surfaces.range_image import flat_points

LIKELY_GLASS = 0.3
"""The hazard map's chance from which a cell that is not bare may be behind glass."""
GLASS_HOLE = np.ones((5, 5), np.uint8)
"""Cells. A hole in the depth may be glass if it is so wide."""
SHORT = 5 * CELL
"""Metres by which noise and slant may end a bundle of rays before the cell that it shows."""


class CellReadings(NamedTuple):
    """Grids of cells. Those with no comment are as in `TableMap`, for readings near the surface."""

    is_read: np.ndarray
    """It has a reading of the surface."""
    bare: np.ndarray
    low_obstacle: np.ndarray
    clutter: np.ndarray
    seen_through: np.ndarray
    certainty: np.ndarray
    level: np.ndarray
    top: np.ndarray
    bottom: np.ndarray
    noise: float


class Visibility(NamedTuple):
    """bool grids: what became of the rays toward the cells."""

    hidden: np.ndarray
    """They ended before it, on the robot or on anything else."""
    exposed: np.ndarray
    """It is in view, and not hidden."""
    reached: np.ndarray
    """They came as far as the cell, or nearly, whatever they were taken to have met there."""
    hole: np.ndarray
    """They gave no depth."""
    behind_newcomer: np.ndarray
    glassy: np.ndarray


def read_cells(
    view: View, transform_grid_to_cloud: np.ndarray, shape: tuple[int, int]
) -> CellReadings:
    points = flat_points(view.frame)
    labels = np.ascontiguousarray(view.segmentation.labels, np.uint8).ravel()
    probability = np.ascontiguousarray(view.segmentation.probability, np.float32).ravel()
    to_cells = inverse(transform_grid_to_cloud)[:3] / np.array([[CELL], [CELL], [1.0]])
    eye = (to_cells @ (*view.frame.origin, 1)).astype(np.float32)
    to_cells = to_cells.astype(np.float32)
    statistics = cell_statistics(points, labels, probability, to_cells, eye, shape)
    covered = statistics.covered
    if is_scattered(statistics):
        origin = view.frame.origin.astype(np.float32)
        slid = slide_to_level(points, labels, to_cells, origin, wide_level(statistics))
        covered = cell_statistics(slid, labels, probability, to_cells, eye, shape).covered
    bare = covered & ~(statistics.low_obstacle | statistics.seen_through)
    level, certainty = level_and_certainty(statistics, bare)
    return CellReadings(
        is_read=statistics.readings > 0,
        bare=bare,
        low_obstacle=statistics.low_obstacle,
        clutter=statistics.clutter,
        seen_through=statistics.seen_through,
        certainty=certainty,
        level=level,
        top=statistics.top,
        bottom=statistics.bottom,
        noise=level_error(statistics, bare, level),
    )


def find_visibility(
    rays: Rays,
    newcomers: np.ndarray,
    hazards: HazardMap | None,
    transform_grid_to_cloud: np.ndarray,
    shape: tuple[int, ...],
) -> Visibility:
    x_axis, y_axis, _, corner = transform_grid_to_cloud[:3].T.astype(np.float32)
    x, y = (np.float32(CELL) * np.arange(0.5, size, dtype=np.float32) for size in shape)
    along = np.outer(x, x_axis) + corner
    across = np.outer(y, y_axis)
    middles = (np.tile(along, shape[1]) + across.ravel()).reshape(-1, 3)
    eye_x, eye_y, eye_z = (rays.grid.origin - corner) @ transform_grid_to_cloud[:3, :3].astype("f4")
    distances = np.sqrt(np.square(x - eye_x)[:, None] + (np.square(y - eye_y) + eye_z**2))
    bundles = rays.grid.locate(middles).reshape(shape)
    endings = rays.endings.take(bundles) * (bundles >= 0)
    behind = distances - rays.ranges.take(bundles)
    is_stopped = (endings == Ending.THING) & (behind > -CELL) | (behind > SHORT)
    hidden = (endings == Ending.ROBOT) | (endings > Ending.HOLE) & is_stopped
    hole = endings == Ending.HOLE
    glassy = cv2.morphologyEx(hole.view(np.uint8), cv2.MORPH_OPEN, GLASS_HOLE).view(bool)
    if hazards is not None and hazards.chances[1].max() > LIKELY_GLASS:
        glassy |= hazards.toward(middles)[1].reshape(shape) > LIKELY_GLASS
    return Visibility(
        hidden=hidden,
        exposed=(endings > Ending.OUT_OF_VIEW) & ~hidden,
        reached=(endings > Ending.ROBOT) & (behind <= SHORT),
        hole=hole,
        behind_newcomer=hidden & newcomers.take(bundles) & (behind < THICKNESS),
        glassy=glassy,
    )
