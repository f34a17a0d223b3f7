"""A scan sorted by its height over one surface: what is near that height, and what lies above or below."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.raster import Raster, flat_points
from clutter_perception.surfaces.facets import plane_tolerance
from clutter_perception.surfaces.levels import Level
from clutter_perception.surfaces.relief import Relief
from clutter_perception.surfaces.up import depth_inside

RIM = 0.03
"""Metres past the surface's outline in which a point may still belong to it."""


@dataclass(frozen=True)
class Tabletop:
    """Every image has the raster's shape. A point is near if it may be bare surface, judging by its height alone."""

    raster: Raster
    point_heights: np.ndarray
    """(n,), metres over the bent surface."""
    point_colors: np.ndarray
    """uint8 (n, 3), or (0, 3) for a scan with no colour."""
    photographed: np.ndarray
    """bool (n,), or (0,) if all were. What the camera did not see may be paper, so it is never bare."""
    noise: float
    """Metres of height, for one reading."""
    eye_height: float
    gates: np.ndarray
    """The greatest height, either way, of a near point."""
    near: np.ndarray
    above: np.ndarray
    below: np.ndarray
    """Counts of points."""
    height: np.ndarray
    roughness: np.ndarray
    color: np.ndarray
    grain: np.ndarray
    intensity: np.ndarray | None
    """Of the near points: the mean and deviation of their heights, their mean RGB, the deviation of their
    brightness, and their mean intensity."""
    places: np.ndarray
    """The mean of all the cell's points, as x, y and height in the surface's frame."""
    support: np.ndarray
    """bool: a flat patch at the surface's height, joined to what was found of it."""
    inside: np.ndarray
    """Metres inside the convex outline of the support; negative outside."""

    @property
    def zone(self) -> np.ndarray:
        """The cells that could be bare surface."""
        return (self.near > 0) & ((self.inside > -RIM) | (self.near < self.raster.counts) & _grow(self.support, 3))


def view_tabletop(frame: Frame, raster: Raster, level: Level) -> Tabletop:
    relief = Relief.fit(level)
    heights = relief.heights(flat_points(frame))
    places = transform_points(relief.transform_cloud_to_level, raster.points)
    places[..., 2] = relief.heights(raster.points).reshape(raster.shape)
    tolerance = plane_tolerance(raster.ranges, raster.noise)
    support = _support(raster, level, places[..., 2], tolerance)
    hull = cv2.convexHull(np.vstack([level.hull, places[support & ~_shrink(support)][:, :2]]))[:, 0]
    hull = cv2.approxPolyDP(hull, 0.004, closed=True)[:, 0]
    inside = depth_inside(hull, places[..., :2].reshape(-1, 2)).reshape(raster.shape)

    noise = _noise(raster, heights, places[..., 2], support)
    gates = np.maximum(tolerance + np.float32(0.012), np.float32(5 * noise))
    has_color = frame.colors is not None and frame.colors.any()
    colors = np.array(frame.colors if has_color else (), np.uint8, order="C").reshape(-1, 3)
    photographed = (
        np.isfinite(frame.pixels[..., 0]).ravel() if has_color and frame.pixels is not None else np.ones(0, bool)
    )
    intensity = np.nan_to_num(
        np.array(() if frame.intensity is None else frame.intensity, np.float32), posinf=0
    ).ravel()
    sums = _sum_cells(raster.cell_of_point, heights, gates.ravel(), colors, photographed, intensity)
    near, above, below, *totals = np.ascontiguousarray(sums.T).reshape(-1, *raster.shape)
    height, square, red, green, blue, shine, strength = totals / np.maximum(near, 1)
    return Tabletop(
        raster=raster,
        point_heights=heights,
        point_colors=colors,
        photographed=photographed,
        noise=noise,
        eye_height=float(level.plane.heights(raster.origin)),
        gates=gates,
        near=near,
        above=above,
        below=below,
        height=height,
        roughness=np.sqrt(np.maximum(square - height * height, 0)),
        color=cv2.merge([red, green, blue]),
        grain=np.sqrt(np.maximum(shine - (red + green + blue) ** 2, 0)) / 3,
        intensity=strength if strength.max() > 0 else None,
        places=places,
        support=support,
        inside=inside,
    )


def _grow(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def _shrink(mask: np.ndarray) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,)).view(bool)


def _support(raster: Raster, level: Level, heights: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """A wall also crosses the surface's height, but only in a thin line, which the opening removes."""
    seen = (raster.counts > 0).astype(np.float32)
    smooth = cv2.blur(np.clip(np.nan_to_num(heights), -0.1, 0.1), (3, 3)) / np.maximum(cv2.blur(seen, (3, 3)), 0.01)
    rise = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    level_enough = (np.abs(heights) < tolerance) & (
        rise < max(0.002, 0.8 * raster.noise) + 0.8 * raster.angle * raster.ranges
    )
    flat = _grow(_shrink(level_enough), 3)
    count, patches = cv2.connectedComponents(flat.view(np.uint8), connectivity=4)
    cells = raster.locate(level.plane.facets.points.astype(np.float32))
    found = np.zeros(count, bool)
    found[patches.ravel()[cells[cells >= 0]]] = True
    return _grow(found.take(np.asarray(patches, np.intp)) & flat, 3) & (np.abs(heights) < tolerance)


def _noise(raster: Raster, heights: np.ndarray, cell_heights: np.ndarray, support: np.ndarray) -> float:
    sample = slice(None, None, 1 + 2 * (len(heights) // 10_000))
    cells = raster.cell_of_point[sample]
    around = cv2.blur(np.nan_to_num(cell_heights), (3, 3)).ravel()
    errors = (heights[sample] - around[cells])[(cells >= 0) & _shrink(support).ravel()[cells]]
    return max(1.48 * float(np.median(np.abs(errors))), 3e-4) if len(errors) else 0.003


@kernel
def _sum_cells(
    cells: np.ndarray,
    heights: np.ndarray,
    gates: np.ndarray,
    colors: np.ndarray,
    photographed: np.ndarray,
    intensity: np.ndarray,
) -> np.ndarray:
    sums = np.zeros((len(gates), 10), np.float32)
    for index in range(len(cells)):
        if cells[index] < 0:
            continue
        cell, height = np.uint32(cells[index]), heights[index]
        if abs(height) > gates[cell]:
            sums[cell, 1 if height > 0 else 2] += np.float32(1)
        elif len(photographed) == 0 or photographed[index]:
            sums[cell, 0] += np.float32(1)
            sums[cell, 3] += height
            sums[cell, 4] += height * height
            if len(colors):
                red, green, blue = (
                    np.float32(colors[index, 0]),
                    np.float32(colors[index, 1]),
                    np.float32(colors[index, 2]),
                )
                sums[cell, 5] += red
                sums[cell, 6] += green
                sums[cell, 7] += blue
                sums[cell, 8] += (red + green + blue) ** 2
            if len(intensity):
                sums[cell, 9] += intensity[index]
    return sums
