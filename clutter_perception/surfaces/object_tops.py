"""The level part of a thing that a request points at: a tray's or a bin's floor, a plate, a place
mat, or the top of a box."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from clutter_perception.surfaces.outlines import depth_inside, outline
from clutter_perception.surfaces.own_color import (
    mean_around,
    nearest_patch,
    own_colored,
    unlike_table,
)
from clutter_perception.surfaces.planes import Plane, find_planes
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import LEVEL, SupportPlane
from clutter_perception.surfaces.surfels import cell_surfels, find_surfels, plane_tolerance

REACH = 0.2
"""Metres around the point, across the level, in which the part is sought."""
BESIDE = 0.06
"""Metres by which the point may miss its outline, as one on the rim does."""
TALLEST_OBJECT = 0.4
"""Metres from the point up or down to the part."""
SMALLEST_TOP = 0.004
"""Square metres: more than the top of a tin."""
FLATNESS = 0.004
"""Metres, beside the noise, by which the level part may rise before it is a rim."""
FEWEST_CELLS = 25


@dataclass(frozen=True)
class ObjectTop:
    level: SupportPlane
    cells: np.ndarray
    """bool, in the range image's shape: what lies within its outline, as seen from above."""
    own: np.ndarray
    """Those of them that are at its level, and have its colour. No other may be bare."""


def find_object_top(
    range_image: RangeImage,
    point: np.ndarray,
    up: np.ndarray,
    is_table: np.ndarray,
    colors: np.ndarray | None,
) -> ObjectTop | None:
    """The level part next beneath a point, or else next above it. None if there is no such part.

    Args:
        range_image: The scan.
        point: On, in or over the thing, in the cloud's frame.
        up: The normal of what the thing stands on.
        is_table: bool, for each cell: it is bare work surface, and so no part of the thing.
        colors: Each cell's mean RGB, if the scan has colour.
    """
    distances = _distances_across(range_image.points, point, up)
    if colors is not None:
        is_table = is_table & ~unlike_table(is_table, colors, distances)
    surfels = find_surfels(range_image)
    cells = range_image.grid.locate(surfels.points.astype(np.float32))
    may_be_top = (surfels.normals @ up > np.cos(np.radians(25))) & ~is_table.take(cells)
    is_near = _distances_across(surfels.points, point, up) < REACH
    search = _Search(range_image, up, distances, ~is_table, colors)
    planes = find_planes(surfels[np.flatnonzero(may_be_top & is_near)], most=5)
    tops = [top for plane in planes if (top := search.top_from(plane))]
    best = min(tops, key=lambda top: _miss(top.level, point), default=None)
    return None if best is None or np.isinf(_miss(best.level, point)) else best


@dataclass(frozen=True)
class _Search:
    range_image: RangeImage
    up: np.ndarray
    distances: np.ndarray
    """Of each cell, across the level from the point."""
    is_thing: np.ndarray
    colors: np.ndarray | None

    def top_from(self, seed: Plane) -> ObjectTop | None:
        """Grows a plane of surfels into the patch of cells on it, and fits it to those. It starts
        level, since the feet of a bin's walls tilt the few surfels of its floor."""
        plane = replace(seed, normal=self.up)
        for _ in range(2):
            own = self._cells_on(plane)
            if np.count_nonzero(own) < FEWEST_CELLS:
                return None
            plane = self._levelled(Plane.through(cell_surfels(self.range_image, own, plane.normal)))
        if plane.normal @ self.up < LEVEL:
            return None
        level = SupportPlane.on(plane, self.range_image.origin)
        hull = outline(level.local(self.range_image.points[own]))
        if cv2.contourArea(hull) < SMALLEST_TOP:
            return None
        x, y, _ = level.local(self.range_image.points)
        return ObjectTop(level, depth_inside(hull, x, y).reshape(own.shape) > -0.001, own)

    def _cells_on(self, plane: Plane) -> np.ndarray:
        """The patch that is nearest to the point, without its rim, which may rise as gently as a
        plate's."""
        image = self.range_image
        heights = plane.heights(image.points)
        tolerances = plane_tolerance(image.ranges, image.noise) + 2 * image.noise
        is_near = self.is_thing & (np.abs(heights) < tolerances)
        smooth = mean_around(heights[..., None], is_near, 3)[..., 0]
        is_flat = is_near & (np.abs(smooth) < FLATNESS + image.noise)
        region = nearest_patch(is_flat, self.distances)
        if self.colors is None or not region.any():
            return region
        cell_size = image.angle * float(np.median(image.ranges[region]))
        return own_colored(region, self.colors, self.distances, smooth, cell_size)

    def _levelled(self, plane: Plane) -> Plane:
        """Level, unless it tilts by more than the noise can explain."""
        tilt = np.linalg.norm(np.cross(plane.normal, self.up))
        is_tilted = tilt * np.sqrt(plane.area) > 2 * self.range_image.noise
        return plane if is_tilted else replace(plane, normal=self.up)


def _distances_across(points: np.ndarray, point: np.ndarray, up: np.ndarray) -> np.ndarray:
    offsets = points - point
    return np.linalg.norm(offsets - (offsets @ up)[..., None] * up, axis=-1)


def _miss(level: SupportPlane, point: np.ndarray) -> float:
    """How badly the point fits the level, in metres; infinite if it is not at it."""
    x, y, (height,) = level.local(point)
    outside = max(-depth_inside(level.hull, x, y)[0], 0)
    is_apart = outside > BESIDE or abs(height) > TALLEST_OBJECT
    return np.inf if is_apart else float(3 * outside + max(height, -2 * height))
