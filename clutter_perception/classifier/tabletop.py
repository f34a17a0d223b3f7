"""A scan sorted by its height over one surface: what is near that height, and what lies above or
below."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from clutter_perception.compiled import in_halves, kernel
from clutter_perception.frame import Frame
from clutter_perception.surfaces.outlines import depth_inside, grow
from clutter_perception.surfaces.range_image import RangeImage, flat_points
from clutter_perception.surfaces.relief import Relief
from clutter_perception.surfaces.support_planes import SupportPlane
from clutter_perception.surfaces.surfels import plane_tolerance

RIM = 0.03
"""Metres past the surface's outline in which a point may still belong to it."""
TALLEST, OVERHANG = 0.9, 0.7
"""Metres. Clutter ends this high. It and the surface end this far outside the flat part that
geometry alone found."""
UNREAD = 0.4
"""Metres of a dark or polished top that may be missing from that part."""
GATE_MARGIN = 0.012
"""Metres beyond a plane's tolerance up to which a reading may still be of the surface."""
DROP = 0.7
"""Metres by which the table around a tray is lowered, so that the network takes it for a floor."""


@dataclass(frozen=True)
class Tabletop:
    """Every image has the range image's shape. A point is near if it may be bare surface, judging
    by its height alone."""

    range_image: RangeImage
    relief: Relief
    point_heights: np.ndarray
    """(n,), metres over the bent surface."""
    point_colors: np.ndarray
    """uint8 (n, 3), or (0, 3) for a scan with no colour."""
    photographed: np.ndarray
    """bool (n,), or (0,) if all were. What the camera did not see may be paper, so it is never
    bare."""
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
    """Of the near points: the mean and deviation of their heights, their mean RGB, the deviation of
    their brightness, and their mean intensity."""
    places: np.ndarray
    """The mean of all the cell's points, as x, y and height in the surface's frame."""
    support: np.ndarray
    """bool: a flat patch at the surface's height, joined to what was found of it."""
    inside: np.ndarray
    """Metres inside the convex outline of the support; negative outside."""

    def of_next(self, frame: Frame, cell_of_point: np.ndarray) -> "Tabletop":
        """With a later frame's readings, in the same cells. The surface, its outline and the cells'
        places stay this one's."""
        heights = self.relief.heights(flat_points(frame))
        return replace(
            self,
            **_sort_readings(frame, cell_of_point, heights, self.gates),
            range_image=replace(self.range_image, cell_of_point=cell_of_point),
        )

    @cached_property
    def zone(self) -> np.ndarray:
        """The near cells within the outline of the support, or at its rim."""
        return (self.near > 0) & (
            (self.inside > -RIM) | (self.near < self.range_image.counts) & grow(self.support, 3)
        )

    @cached_property
    def could_be_bare(self) -> np.ndarray:
        return self.zone | (self.near > 0) & (self.inside > -OVERHANG)

    @property
    def beside_surface(self) -> np.ndarray:
        """The cells near enough to that outline to be on a part of the top that gave no depth."""
        return self.could_stand & (self.inside > -UNREAD)

    @property
    def over_surface(self) -> np.ndarray:
        """The cells well inside the outline of the support. Whatever they show is on the table."""
        return self.could_stand & (self.inside > RIM)

    @cached_property
    def could_stand(self) -> np.ndarray:
        return (
            (self.near + self.above > 0)
            & (self.inside > -OVERHANG)
            & (self.places[..., 2] < TALLEST)
        )


def view_tabletop(
    frame: Frame, range_image: RangeImage, level: SupportPlane, within: np.ndarray | None = None
) -> Tabletop:
    """With `within`, a mask of cells, the surface ends there as if at a table's edge."""
    relief = Relief.fit(level)
    heights = relief.heights(flat_points(frame))
    x, y, _ = level.local(range_image.points)
    cell_heights = relief.heights(range_image.points).reshape(range_image.shape)
    tolerance = plane_tolerance(range_image.ranges, range_image.noise)
    if within is not None:
        is_around = ~within & (cell_heights < tolerance + GATE_MARGIN)
        cell_heights[is_around] = -DROP
        heights[is_around.take(range_image.cell_of_point)] -= DROP
    support = _support(range_image, level, cell_heights, tolerance)
    rim = np.flatnonzero(support & ~_shrink(support))
    hull = cv2.convexHull(np.vstack([level.hull, np.column_stack([x[rim], y[rim]])]))[:, 0]
    hull = cv2.approxPolyDP(hull, 0.004, closed=True)[:, 0]
    inside = depth_inside(hull, x, y).reshape(range_image.shape)

    noise = _noise(range_image, heights, cell_heights, support)
    gates = np.maximum(tolerance + np.float32(GATE_MARGIN), np.float32(5 * noise))
    return Tabletop(
        **_sort_readings(frame, range_image.cell_of_point, heights, gates),
        range_image=range_image,
        relief=relief,
        noise=noise,
        eye_height=float(level.plane.heights(range_image.origin)),
        gates=gates,
        places=cv2.merge(
            [x.reshape(range_image.shape), y.reshape(range_image.shape), cell_heights]
        ),
        support=support,
        inside=inside,
    )


def _sort_readings(
    frame: Frame, cell_of_point: np.ndarray, heights: np.ndarray, gates: np.ndarray
) -> dict[str, Any]:
    """The fields of a `Tabletop` that come straight from the points."""
    has_color = frame.colors is not None and frame.colors.max() > 0
    colors = np.require(frame.colors if has_color else (), np.uint8, ["C", "W"]).reshape(-1, 3)
    photographed = (
        np.isfinite(frame.pixels[..., 0]).ravel()
        if has_color and frame.pixels is not None
        else np.ones(0, bool)
    )
    intensity = np.nan_to_num(
        np.array(() if frame.intensity is None else frame.intensity, np.float32), posinf=0
    ).ravel()
    readings = cell_of_point, heights, colors, photographed, intensity
    sums = np.add(*in_halves(_sum_cells, readings, gates.ravel()))
    near, above, below, *totals = np.ascontiguousarray(sums.T).reshape(-1, *gates.shape)
    height, square, red, green, blue, shine, strength = totals / np.maximum(near, 1)
    return {
        "point_heights": heights,
        "point_colors": colors,
        "photographed": photographed,
        "near": near,
        "above": above,
        "below": below,
        "height": height,
        "roughness": np.sqrt(np.maximum(square - height * height, 0)),
        "color": cv2.merge([red, green, blue]),
        "grain": np.sqrt(np.maximum(shine - (red + green + blue) ** 2, 0)) / 3,
        "intensity": strength if strength.max() > 0 else None,
    }


def _shrink(mask: np.ndarray) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,)).view(bool)


def _support(
    range_image: RangeImage, level: SupportPlane, heights: np.ndarray, tolerance: np.ndarray
) -> np.ndarray:
    """A wall also crosses the surface's height, but only in a thin line, which the opening
    removes."""
    seen = (range_image.counts > 0).astype(np.float32)
    smooth = cv2.blur(cv2.patchNaNs(heights.clip(-0.1, 0.1)), (3, 3)) / np.maximum(
        cv2.blur(seen, (3, 3)), 0.01
    )
    rise = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    level_enough = (np.abs(heights) < tolerance) & (
        rise < max(0.002, 0.8 * range_image.noise) + 0.8 * range_image.angle * range_image.ranges
    )
    flat = grow(_shrink(level_enough), 3)
    count, patches = cv2.connectedComponents(flat.view(np.uint8), connectivity=4)
    cells = range_image.grid.locate(level.plane.surfels.points.astype(np.float32))
    found = np.zeros(count, bool)
    found[patches.ravel()[cells[cells >= 0]]] = True
    return grow(found.take(np.asarray(patches, np.intp)) & flat, 3) & (np.abs(heights) < tolerance)


def _noise(
    range_image: RangeImage, heights: np.ndarray, cell_heights: np.ndarray, support: np.ndarray
) -> float:
    sample = slice(None, None, 1 + 2 * (len(heights) // 10_000))
    cells = range_image.cell_of_point[sample]
    around = cv2.blur(cv2.patchNaNs(cell_heights.copy()), (3, 3)).ravel()
    errors = (heights[sample] - around[cells])[(cells >= 0) & _shrink(support).ravel()[cells]]
    return (
        max(1.48 * float(np.sort(np.abs(errors))[len(errors) // 2]), 3e-4) if len(errors) else 0.003
    )


@kernel
def _sum_cells(
    cells: np.ndarray,
    heights: np.ndarray,
    colors: np.ndarray,
    photographed: np.ndarray,
    intensity: np.ndarray,
    gates: np.ndarray,
) -> np.ndarray:
    sums = np.zeros((len(gates), 10), np.float32)
    for index in range(len(cells)):
        if cells[index] < 0:
            continue
        cell = np.uint32(cells[index])
        height = heights[index]
        if abs(height) > gates[cell]:
            sums[cell, 1 if height > 0 else 2] += np.float32(1)
        elif len(photographed) == 0 or photographed[index]:
            sums[cell, 0] += np.float32(1)
            sums[cell, 3] += height
            sums[cell, 4] += height * height
            if len(colors):
                red = np.float32(colors[index, 0])
                green = np.float32(colors[index, 1])
                blue = np.float32(colors[index, 2])
                sums[cell, 5] += red
                sums[cell, 6] += green
                sums[cell, 7] += blue
                sums[cell, 8] += (red + green + blue) ** 2
            if len(intensity):
                sums[cell, 9] += intensity[index]
    return sums
