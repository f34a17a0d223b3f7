"""The level surfaces of a scene, one for each table, shelf, seat or floor."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from clutter_perception.geometry import basis_about, rigid
from clutter_perception.segmentation import Surface
from clutter_perception.surfaces.outlines import crossings, in_frame, mark_tiles, outline
from clutter_perception.surfaces.planes import FEWEST_SURFELS, Plane, find_planes
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.surfels import Surfels, cell_surfels

LEVEL = np.cos(np.radians(10))
"""Between a level plane's normal and the up direction."""
SMALLEST_AREA = 0.01
"""Square metres."""
TILE, WIDEST_GAP = 0.04, 0.4
"""Metres. Patches of one plane are one surface if clutter could hide what joins them."""
FEWEST_CELLS = 30
"""Of the range image, for a plane that has no surfels."""
APART = 0.08
"""Metres from every plane that was found, for such a cell."""
STRADDLING = 0.2
"""The share of its range by which the cells around such a one may differ."""
BOX = np.ones((3, 3), np.uint8)
BOW = 0.012
"""Metres that a plane's far parts may bend beyond their usual tolerance."""


@dataclass(frozen=True)
class SupportPlane:
    plane: Plane
    transform_level_to_cloud: np.ndarray

    @classmethod
    def of(cls, surfels: Surfels, origin: np.ndarray) -> "SupportPlane":
        return cls.on(Plane.through(surfels), origin)

    @classmethod
    def on(cls, plane: Plane, origin: np.ndarray) -> "SupportPlane":
        """Its x axis points away from the sensor's `origin`."""
        return cls(plane, rigid(basis_about(plane.normal, plane.center - origin), plane.center))

    def surface(self, is_floor: bool = False) -> Surface:
        return Surface(self.transform_level_to_cloud, self.plane.area, is_floor)

    def local(self, points: np.ndarray) -> np.ndarray:
        """Cloud points (n, 3) as x, y and height (3, n)."""
        return in_frame(self.transform_level_to_cloud, points)

    @cached_property
    def hull(self) -> np.ndarray:
        """The convex outline of what was seen of it, counter-clockwise."""
        return outline(self.local(self.plane.surfels.points))

    @property
    def extent(self) -> float:
        """Square metres inside that outline, hidden parts included."""
        return cv2.contourArea(self.hull)


def find_support_planes(
    range_image: RangeImage, surfels: Surfels, up: np.ndarray
) -> list[SupportPlane]:
    planes = find_planes(
        surfels[np.flatnonzero(surfels.normals @ up > np.cos(np.radians(25)))], most=10
    )
    pieces = [piece for plane in _merge_bent(planes, up) for piece in _pieces(plane, range_image)]
    levels = [
        SupportPlane.of(piece, range_image.origin)
        for piece in pieces
        if piece.areas.sum() >= SMALLEST_AREA
    ]
    return [level for level in levels if level.plane.normal @ up > LEVEL]


def _merge_bent(planes: list[Plane], up: np.ndarray) -> list[Plane]:
    """Real depth bends a table, so that its corners come out as planes of their own. This gives
    them back."""
    merged: list[Plane] = []
    for plane in planes:
        for index, larger in enumerate(merged):
            misfits = np.abs(larger.heights(plane.surfels.points)) - plane.surfels.tolerances
            if 2 * np.count_nonzero(misfits < BOW) > len(misfits):
                merged[index] = Plane(larger.normal, larger.center, larger.surfels + plane.surfels)
                break
        else:
            if plane.normal @ up > LEVEL:
                merged.append(plane)
    return merged


def _pieces(plane: Plane, range_image: RangeImage) -> list[Surfels]:
    """The plane, split wherever there is a wide gap or the sensor saw through it."""
    if plane.area < SMALLEST_AREA:
        return []
    places = in_frame(plane.transform_plane_to_cloud, plane.surfels.points)[:2]
    corner = places.min(axis=1, keepdims=True) - TILE
    tiles = tuple(((places - corner) / TILE).astype(np.intp))
    seen = np.zeros((tiles[0].max() + 2, tiles[1].max() + 2), np.uint8)
    seen[tiles] = 1
    # A patch that slopes, such as the front of a seat, only crosses the plane.
    patches = cv2.connectedComponents(seen)[1][tiles]
    facing = np.array([np.bincount(patches, axis) for axis in plane.surfels.normals.T])
    level = (plane.normal @ facing >= LEVEL * np.linalg.norm(facing, axis=0))[patches]
    seen[tiles] = level

    readings, eye = (
        in_frame(plane.transform_plane_to_cloud, points)
        for points in (range_image.readings, range_image.origin)
    )
    holes = mark_tiles(
        crossings(readings, eye.ravel(), 0.0, 0.08),
        tuple(corner.ravel().tolist()),
        TILE,
        seen.shape,
    )
    joined = cv2.dilate(seen, np.ones((int(WIDEST_GAP / TILE) + 1,) * 2, np.uint8)) & ~holes
    joined = np.maximum(joined, cv2.dilate(seen, np.ones((3, 3), np.uint8)))
    owners = cv2.connectedComponents(joined, connectivity=4)[1][tiles]
    large = np.flatnonzero(np.bincount(owners[level]) >= FEWEST_SURFELS)
    return [plane.surfels[np.flatnonzero(level & (owners == owner))] for owner in large]


def missed_planes(
    range_image: RangeImage, looks_like_table: np.ndarray, found: list[SupportPlane], up: np.ndarray
) -> list[SupportPlane]:
    """The level plane, if any, through the cells that look like a table's top but are on none found.

    A top that is far, crowded or seen at a slant has readings, but too few together for surfels.
    """
    spread = cv2.morphologyEx(cv2.patchNaNs(range_image.ranges.copy()), cv2.MORPH_GRADIENT, BOX)
    next_to_hole = cv2.dilate((range_image.counts == 0).view(np.uint8), BOX).view(bool)
    # The mean of a cell that straddles an edge floats between the table and the floor.
    is_whole = next_to_hole | (spread < STRADDLING * range_image.ranges)
    chosen = looks_like_table & (range_image.counts > 0) & is_whole
    surfels = cell_surfels(range_image, chosen, up)
    for level in found:
        surfels = surfels[np.flatnonzero(np.abs(level.plane.heights(surfels.points)) > APART)]
    if len(surfels) < FEWEST_CELLS:
        return []
    heights = surfels.points @ up
    tried = heights[:: 1 + len(heights) // 100]
    is_member = np.abs(heights - tried[:, None]) < surfels.tolerances
    members = np.flatnonzero(is_member[is_member.sum(axis=1).argmax()])
    if len(members) < max(FEWEST_CELLS, len(surfels) / 3):
        return []
    level = SupportPlane.of(surfels[members], range_image.origin)
    return [level] if level.plane.normal @ up > LEVEL else []
