"""The level part of a thing that a request points at: a tray's or a bin's floor, a plate, a place
mat, or the top of a box."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.surfaces.outlines import depth_inside, grow, outline
from clutter_perception.surfaces.planes import FEWEST_SURFELS, Plane, find_planes
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import LEVEL, SupportPlane
from clutter_perception.surfaces.surfels import Surfels, find_surfels, plane_tolerance

REACH = 0.2
"""Metres around the point, across the level, in which the part is sought."""
BESIDE = 0.06
"""Metres by which the point may miss its outline, as one on the rim does."""
TALLEST_OBJECT = 0.4
"""Metres from the point up or down to the part."""
SMALLEST_TOP = 0.004
"""Square metres: more than the top of a tin."""
SAME_HUE = 0.1
SAME_BRIGHTNESS = 0.45
"""Differences of logarithms within which two cells have one colour, in light or in shade."""
PLAIN = 0.6
"""The share of the cells around the point that have one colour, if the thing is plain."""
AROUND = 0.07
"""Metres from the point to those cells."""
PATTERN = 0.03
"""Metres over which the colour of a thing that is not plain is averaged. A larger figure in its
print cannot be told from a slip of paper, and is clutter."""
ENCLOSED = 0.75
"""The share of a sheet's outline along which the thing that it lies on shows."""
FLATNESS = 0.004
"""Metres, beside the noise, by which the level part may rise before it is a rim."""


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
    surfels = find_surfels(range_image)
    cells = range_image.grid.locate(surfels.points.astype(np.float32))
    may_be_top = (surfels.normals @ up > np.cos(np.radians(25))) & ~is_table.take(cells)
    is_near = _distances_across(surfels.points, point, up) < REACH
    tops = []
    for plane in find_planes(surfels[np.flatnonzero(may_be_top & is_near)], most=5):
        if plane.normal @ up > LEVEL:
            region = _region(plane, range_image, point, is_table, colors)
            members = np.flatnonzero(may_be_top & region.take(cells))
            tops.append(_top_of(surfels[members], region, range_image, plane.normal))
    misses = {
        index: _miss(top.level, point)
        for index, top in enumerate(tops)
        if top is not None and top.level.plane.normal @ up > LEVEL
    }
    best = min(misses, key=misses.__getitem__, default=None)
    return None if best is None or np.isinf(misses[best]) else tops[best]


def _distances_across(points: np.ndarray, point: np.ndarray, up: np.ndarray) -> np.ndarray:
    offsets = points - point
    return np.linalg.norm(offsets - (offsets @ up)[..., None] * up, axis=-1)


def _region(
    plane: Plane,
    range_image: RangeImage,
    point: np.ndarray,
    is_table: np.ndarray,
    colors: np.ndarray | None,
) -> np.ndarray:
    """The patch of cells on the plane that is nearest to the point. A plain thing ends where its
    colour does, which parts a mat from the newspaper that touches it."""
    tolerances = plane_tolerance(range_image.ranges, range_image.noise)
    on_plane = (np.abs(plane.heights(range_image.points)) < tolerances) & ~is_table
    distances = _distances_across(range_image.points, point, plane.normal)
    region = _nearest_patch(on_plane, distances)
    around = region & (distances < AROUND)
    if colors is None or not around.any():
        return region
    cell_size = range_image.angle * np.median(range_image.ranges[around])
    pattern = 1 + 2 * round(PATTERN / (2 * cell_size))
    patch = _nearest_patch(_colored_like(around, region, colors, pattern), distances)
    # A patch that lies flush amid another colour is a sheet on the thing, and not the thing.
    ring = grow(patch, 9) & ~grow(patch, 3)
    heights = plane.heights(range_image.points)
    if patch.any() and ring.any():
        is_flush = region & (np.abs(heights - np.median(heights[patch])) < FLATNESS)
        if is_flush[ring].mean() > ENCLOSED:
            rest = region & ~patch
            return _nearest_patch(_colored_like(ring & rest, rest, colors, pattern), distances)
    return patch


def _colored_like(
    sample: np.ndarray, region: np.ndarray, colors: np.ndarray, pattern: int
) -> np.ndarray:
    """The region's cells that have the colour of most in the sample. If those have no one colour,
    it is averaged over squares of `pattern` cells."""
    is_alike = _has_color(colors, np.median(colors[sample], axis=0))
    if is_alike[sample].mean() < PLAIN:
        averaged = _mean_around(colors, region, pattern)
        is_alike = _has_color(averaged, np.median(averaged[sample], axis=0))
    return region & is_alike


def _mean_around(image: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray:
    """The mean of the masked cells in a square around each, for an image (rows, columns, k)."""
    sums = cv2.blur(np.where(mask[..., None], image, 0).astype(np.float32), (side, side))
    counts = cv2.blur(mask.astype(np.float32), (side, side))
    return np.atleast_3d(sums) / np.maximum(counts, 1e-3)[..., None]


def _nearest_patch(mask: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The connected part that has most cells near the point. Thin lines connect nothing."""
    solid = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, patches = cv2.connectedComponents(solid, connectivity=4)
    is_solid = solid.view(bool)
    nearness = np.exp(-np.square(distances[is_solid] / AROUND))
    return is_solid & (patches == np.bincount(patches[is_solid], nearness, count).argmax())


def _has_color(colors: np.ndarray, color: np.ndarray) -> np.ndarray:
    ratios = np.log((colors + 20) / (color + 20))
    brightness = ratios.mean(axis=-1)
    hue = np.abs(ratios - brightness[..., None]).max(axis=-1)
    return (hue < SAME_HUE) & (np.abs(brightness) < SAME_BRIGHTNESS)


def _top_of(
    surfels: Surfels, region: np.ndarray, range_image: RangeImage, normal: np.ndarray
) -> ObjectTop | None:
    """The region without its rim, which may rise as gently as a plate's."""
    if len(surfels) < FEWEST_SURFELS:
        return None
    agreement = surfels.normals @ normal
    flattest = surfels[np.flatnonzero(agreement >= np.median(agreement))]
    heights = Plane.through(flattest).heights(range_image.points)
    rises = _mean_around(heights[..., None], region, 3)[..., 0]
    own = region & (np.abs(rises) < FLATNESS + 2 * range_image.noise)
    members = np.flatnonzero(own.take(range_image.grid.locate(surfels.points.astype(np.float32))))
    if len(members) < FEWEST_SURFELS:
        return None
    level = SupportPlane.of(surfels[members], range_image.origin)
    hull = outline(level.local(range_image.points[own]))
    if cv2.contourArea(hull) < SMALLEST_TOP:
        return None
    x, y, _ = level.local(range_image.points)
    cells = depth_inside(hull, x, y).reshape(range_image.shape) > -0.001
    return ObjectTop(level, cells, own)


def _miss(level: SupportPlane, point: np.ndarray) -> float:
    """How badly the point fits the level, in metres; infinite if it is not at it."""
    x, y, (height,) = level.local(point)
    outside = max(-depth_inside(level.hull, x, y)[0], 0)
    is_apart = outside > BESIDE or abs(height) > TALLEST_OBJECT
    return np.inf if is_apart else float(3 * outside + max(height, -2 * height))
