"""The level surfaces of a scene, one for each table, shelf, seat or floor."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from clutter_perception.geometry import basis_about, rigid
from clutter_perception.raster import Raster
from clutter_perception.segmentation import Surface
from clutter_perception.surfaces.facets import Facets
from clutter_perception.surfaces.planes import FEWEST_FACETS, Plane, find_planes

LEVEL = np.cos(np.radians(10))
"""Between a level plane's normal and the up direction."""
SMALLEST_AREA = 0.01
"""Square metres."""
TILE, WIDEST_GAP = 0.04, 0.4
"""Metres. Patches of one plane are one surface if clutter could hide what joins them."""
BOW = 0.012
"""Metres that a plane's far parts may bend beyond their usual tolerance."""


@dataclass(frozen=True)
class Level:
    plane: Plane
    transform_level_to_cloud: np.ndarray

    @classmethod
    def of(cls, facets: Facets, origin: np.ndarray) -> "Level":
        plane = Plane.through(facets)
        return cls(plane, rigid(basis_about(plane.normal, plane.center - origin), plane.center))

    def surface(self, is_floor: bool = False) -> Surface:
        return Surface(self.transform_level_to_cloud, self.plane.area, is_floor)

    def across(self, points: np.ndarray) -> np.ndarray:
        """Where points are on the level, seen from above: float32 (n, 2)."""
        return ((points - self.plane.center) @ self.transform_level_to_cloud[:3, :2]).astype(np.float32)

    @cached_property
    def hull(self) -> np.ndarray:
        """The convex outline of what was seen of it, counter-clockwise."""
        return cv2.convexHull(self.across(self.plane.facets.points))[:, 0]

    @property
    def extent(self) -> float:
        """Square metres inside that outline, hidden parts included."""
        return cv2.contourArea(self.hull)


def find_levels(raster: Raster, facets: Facets, up: np.ndarray) -> list[Level]:
    planes = find_planes(facets[np.flatnonzero(facets.normals @ up > np.cos(np.radians(25)))], most=10)
    readings = raster.points[raster.counts > 0]
    pieces = [piece for plane in _merge_bent(planes, up) for piece in _pieces(plane, readings, raster.origin)]
    levels = [Level.of(piece, raster.origin) for piece in pieces if piece.areas.sum() >= SMALLEST_AREA]
    return [level for level in levels if level.plane.normal @ up > LEVEL]


def _merge_bent(planes: list[Plane], up: np.ndarray) -> list[Plane]:
    """Real depth bends a table, so that its corners come out as planes of their own. This gives them back."""
    merged: list[Plane] = []
    for plane in planes:
        for index, larger in enumerate(merged):
            if np.median(np.abs(larger.heights(plane.facets.points)) - plane.facets.tolerances) < BOW:
                merged[index] = Plane(larger.normal, larger.center, larger.facets + plane.facets)
                break
        else:
            if plane.normal @ up > LEVEL:
                merged.append(plane)
    return merged


def _pieces(plane: Plane, readings: np.ndarray, origin: np.ndarray) -> list[Facets]:
    """The plane, split wherever there is a wide gap or the sensor saw through it."""
    flat = basis_about(plane.normal)[:, :2]
    places = plane.facets.points @ flat
    corner = places.min(axis=0) - TILE
    tiles = tuple(((places - corner) / TILE).astype(int).T)
    seen = np.zeros((tiles[0].max() + 2, tiles[1].max() + 2), np.uint8)
    seen[tiles] = 1
    # A patch that slopes, such as the front of a seat, only crosses the plane.
    patches = cv2.connectedComponents(seen)[1][tiles]
    facing = np.array([np.bincount(patches, axis) for axis in plane.facets.normals.T])
    level = (plane.normal @ facing >= LEVEL * np.linalg.norm(facing, axis=0))[patches]
    seen[tiles] = level

    heights, eye = plane.heights(readings), plane.heights(origin)
    lower = heights < -0.08
    crossings = origin @ flat + (readings[lower] - origin) @ flat * (eye / (eye - heights[lower]))[:, None]
    holes = np.floor((crossings - corner) / TILE).astype(int)
    holes = holes[(holes[:, 0] >= 0) & (holes[:, 1] >= 0) & (holes[:, 0] < len(seen)) & (holes[:, 1] < seen.shape[1])]
    joined = cv2.dilate(seen, np.ones((int(WIDEST_GAP / TILE) + 1,) * 2, np.uint8))
    joined[tuple(holes.T)] = 0
    joined = np.maximum(joined, cv2.dilate(seen, np.ones((3, 3), np.uint8)))
    owners = cv2.connectedComponents(joined, connectivity=4)[1][tiles]
    large = np.flatnonzero(np.bincount(owners[level]) >= FEWEST_FACETS)
    return [plane.facets[np.flatnonzero(level & (owners == owner))] for owner in large]
