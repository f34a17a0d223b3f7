"""Noticing a glass table. The sensor sees through it, so what gives it away is that things seem to
float."""

import cv2
import numpy as np

from clutter_perception.surfaces.outlines import crossings, mark_tiles
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import SupportPlane

TILE, TILES = 0.025, 72
"""The search covers this square about the level's middle."""
LAYER = 0.04
"""Metres either side of a pane in which things count as resting on it."""
FEWEST_TILES = 4
"""Of one such thing."""
GAP = 11
"""Tiles: the widest gap between two such things."""
LARGEST_SHEET = 0.4
"""Square metres. A level with more in view is a table, and not paper that lies on glass."""
LARGEST_SEAT, SEAT_SHARE = 0.2, 0.15
"""Square metres, and a share of the view. So little may be a chair, taken for want of the table
beside it."""
SEEN_THROUGH = 0.13
"""The share of those things and gaps that the sensor must have seen through."""


def sees_through_glass(range_image: RangeImage, level: SupportPlane, is_floor: bool) -> bool:
    """Whether the level is something that lies on a pane of glass, or may be a seat or the floor
    beneath one."""
    places = level.local(range_image.readings)
    heights = places[2]
    if is_floor or np.count_nonzero(heights < -0.2) < 0.005 * len(heights):
        panes = np.arange(0.3, 1.1, LAYER)
    elif level.extent < LARGEST_SEAT and np.mean(np.abs(heights) < 0.02) < SEAT_SHARE:
        panes = np.arange(-0.01, 0.6, LAYER)
    elif level.plane.area < LARGEST_SHEET:
        panes = np.array([-0.01])
    else:
        return False
    eye = level.local(range_image.origin).ravel()
    likely = [
        pane
        for pane in panes.tolist()
        if pane < eye[2] - 0.15 and np.count_nonzero(np.abs(heights - pane) < LAYER) > 60
    ]
    return any(_is_pane(places, eye, pane) for pane in likely)


def _is_pane(places: np.ndarray, eye: np.ndarray, pane: float) -> bool:
    """Things end at this height with air beneath them, and rays pass between them."""
    heights = places[2] - pane
    through = _tiles(crossings(places, eye, pane, 0.15))
    layer = _tiles(places.compress(np.abs(heights) < LAYER, axis=1))
    # A wall or a chair goes on below the layer, or far above it if its foot is hidden.
    beyond = ((heights < -0.08) & (heights > -0.25)) | ((heights > 0.11) & (heights < 0.3))
    floating = layer * (
        cv2.dilate(_tiles(places.compress(beyond, axis=1)), np.ones((3, 3), np.uint8)) == 0
    )
    # A cell that straddles an edge floats between its two sides, but alone.
    _, patches, sizes, _ = cv2.connectedComponentsWithStats(floating)
    floating *= sizes[:, cv2.CC_STAT_AREA][patches] >= FEWEST_TILES
    span = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (GAP, GAP))
    between = cv2.morphologyEx(np.pad(floating, GAP), cv2.MORPH_CLOSE, span)[GAP:-GAP, GAP:-GAP]
    open_tiles = np.count_nonzero(between & through & ~layer)
    solid_tiles = np.count_nonzero(between & layer)
    return bool(open_tiles > max(SEEN_THROUGH * (open_tiles + solid_tiles), 2 * GAP))


def _tiles(places: np.ndarray) -> np.ndarray:
    return mark_tiles(places, (-TILE * TILES / 2,) * 2, TILE, (TILES, TILES))
