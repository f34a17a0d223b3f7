"""Which of the things at or above a surface's height are on it, and which are the room around it."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import transform_points
from clutter_perception.surfaces.planes import Plane
from clutter_perception.tabletop import Tabletop

TALLEST, OVERHANG = 0.9, 0.45
"""Metres. Clutter ends this high, and this far outside what was seen of the surface, which it may hide."""
WALL_WIDTH, WALL_HEIGHT = 0.7, 0.6
"""Metres. Boxes and monitors are narrower and lower."""
BESIDE = 0.035
"""Metres: the side of the tiles in which things are seen from above."""


def find_standing(top: Tabletop, upright_planes: tuple[Plane, ...], transform_cloud_to_level: np.ndarray) -> np.ndarray:
    """The cells whose points, where they are not bare surface, are clutter.

    A thing at the far edge hides the table beneath it, so whole things are judged, each joined up through its
    neighbouring cells: it is on the table if it rises from it or is mostly over it.
    """
    heights, ranges = top.places[..., 2], top.raster.ranges
    wall = _walls(top, upright_planes, transform_cloud_to_level)
    loose = (heights > -top.gates) & (heights < TALLEST) & (top.inside > -OVERHANG) & ~wall & ~top.support
    things = _join(np.where(loose, ranges, np.float32(np.nan)), np.float32(top.raster.angle))
    foot = cv2.dilate(top.support.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool) & (top.inside > -0.02)
    foot &= (heights > 0.004) & (heights < 0.05)

    owners, inside = things[loose], top.inside[loose]
    sunk = (heights[loose] < -0.5 * top.gates[loose]) & (inside < -0.08)
    size, over, feet, legs = (np.bincount(owners, weights) for weights in (None, inside > 0.01, foot[loose], sunk))
    furniture = legs > 0.4 * np.sqrt(size)
    on_table = (over > 0.3 * size) | (feet > 0.25 * np.sqrt(size)) & ~furniture
    if len(owners):
        on_table |= _beside(top.places[loose][:, :2], owners, on_table) & ~furniture
    standing = (top.inside > 0.01) & (heights < TALLEST) & ~wall
    standing[loose] |= on_table[owners]
    return standing | top.support & ~wall


def _beside(places: np.ndarray, owners: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The things that, seen from above, are largely next to a chosen one: the far wall of a cup, the back of a pile."""
    tiles = tuple(((places - places.min(axis=0)) / BESIDE).astype(np.intp).T)
    for _ in range(2):
        taken = np.zeros((tiles[0].max() + 1, tiles[1].max() + 1), np.uint8)
        taken[tiles[0][chosen[owners]], tiles[1][chosen[owners]]] = 1
        near = cv2.dilate(taken, np.ones((5, 5), np.uint8))[tiles]
        chosen = np.bincount(owners, near) > 0.4 * np.bincount(owners)
    return chosen


def _walls(top: Tabletop, upright_planes: tuple[Plane, ...], transform_cloud_to_level: np.ndarray) -> np.ndarray:
    """The cells on or behind a wide upright plane that has none of the surface behind it."""
    wall = np.zeros(top.raster.shape, bool)
    support = top.raster.points[top.support][::4]
    for plane in upright_planes:
        along = np.cross(plane.normal, transform_cloud_to_level[2, :3])
        spots = np.sort(plane.facets.points @ along)
        width = np.minimum(np.diff(spots), 0.3).sum()
        rise = transform_points(transform_cloud_to_level, plane.facets.points)[:, 2]
        large = width > WALL_WIDTH or (width > 0.3 and (rise.max() > WALL_HEIGHT or rise.min() < -0.15))
        if large and np.count_nonzero(plane.heights(support) < -0.05) < 0.01 * len(support):
            reach = top.raster.points @ along
            beside = (reach > spots[0] - 0.15) & (reach < spots[-1] + 0.15)
            wall |= beside & (plane.heights(top.raster.points) < top.gates)
    return wall


@kernel
def _join(ranges: np.ndarray, angle: np.float32) -> np.ndarray:
    """For each cell with a range, a number shared by all that it can reach without a jump in depth."""
    rows, columns = ranges.shape
    owners = np.full((rows, columns), -1, np.int32)
    stack, count = np.empty((rows * columns, 2), np.int32), 0
    for start in range(rows * columns):
        row, column = divmod(start, columns)
        if owners[row, column] >= 0 or np.isnan(ranges[row, column]):
            continue
        owners[row, column], stack[0, 0], stack[0, 1], depth = count, row, column, 1
        while depth:
            depth -= 1
            row, column = stack[depth, 0], stack[depth, 1]
            jump = 0.01 + 3.5 * angle * ranges[row, column]
            for i in range(max(row - 1, 0), min(row + 2, rows)):
                for j in range(max(column - 1, 0), min(column + 2, columns)):
                    if owners[i, j] < 0 and abs(ranges[i, j] - ranges[row, column]) < jump:
                        owners[i, j], stack[depth, 0], stack[depth, 1] = count, i, j
                        depth += 1
        count += 1
    return owners
