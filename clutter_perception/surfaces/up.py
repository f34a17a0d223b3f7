"""Which way is up, when no transform says."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from clutter_perception.surfaces.evidence import Appearance
from clutter_perception.surfaces.outlines import depth_inside, in_frame, outline
from clutter_perception.surfaces.planes import Plane, find_planes
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.surfels import Surfels

PARALLEL = np.cos(np.radians(10))
ACROSS = np.cos(np.radians(45))
"""Between two normals, of which only one can be anything like up."""
DOUBTFUL = 0.5
"""The odds of such a rival, as a share of the best, that leave up in doubt."""
ODD_MOUNTING = 0.06
"""How likely a sensor is to be on its side or upside down, against upright."""
HIGHEST_SENSOR = 2.6
"""Metres above the floor. A plane farther off than this is a wall, unless a laden table stands
before it."""


class Up(NamedTuple):
    direction: np.ndarray
    is_doubtful: bool
    """Another direction fits nearly as well."""


def find_up(range_image: RangeImage, surfels: Surfels, chances: np.ndarray | None) -> Up | None:
    """The normal of the planes that are most likely to be level.

    It weighs how sensors are mounted, how much of the view faces that way, whether small things
    stand on those planes or another lies a table's height lower, and whether the `chances` of each
    cell's class, if there are any, make them look level.
    """
    planes = find_planes(surfels, most=8)
    if not planes:
        return None
    normals = np.array([plane.normal for plane in planes])
    shares = np.array([len(plane.surfels) for plane in planes]) / len(surfels)
    loose = _loose_points(range_image, planes)
    standing = np.array([_standing_share(plane, loose, range_image) for plane in planes])
    parallel = normals @ normals.T > PARALLEL
    mounting = np.array([_mounting_odds(normal, range_image.forward) for normal in normals])
    eye = np.array([plane.heights(range_image.origin) for plane in planes])
    large = np.array([plane.area > 0.2 for plane in planes])
    drop = eye - eye[:, None]
    raised = large * (parallel * (drop > 0.3) * (drop < 1.2)).any(axis=1) * shares
    lofty = (parallel * (eye > HIGHEST_SENSOR)) @ shares / (parallel @ shares)
    evidence = 0.002 + parallel @ (standing + 0.2 * raised)
    looks_level = np.zeros(len(planes))
    if chances is not None:
        level = np.array([Appearance.of(plane, range_image, chances).level for plane in planes])
        looks_level = parallel @ (shares * level) / (parallel @ shares)
        evidence = (evidence + 0.01 * looks_level**2) * (0.1 + looks_level) ** 2
    odds = mounting * np.sqrt(parallel @ shares) * evidence
    # A bare plane that faces an odd way is a wall.
    odds[(mounting < 2 * ODD_MOUNTING) & (evidence < 0.004)] = 0
    has_laden_table = parallel @ (standing * (eye < HIGHEST_SENSOR) * (raised > 0)) >= 0.004
    odds[(lofty > 0.1) & ~has_laden_table & (looks_level < 0.7)] = 0
    if not odds.any():
        return None
    best = np.argmax(odds)  # Of parallel planes, the first is the largest.
    rivals = odds[normals @ normals[best] < ACROSS]
    return Up(normals[best], bool(rivals.max(initial=0) > DOUBTFUL * odds[best]))


def _mounting_odds(up: np.ndarray, forward: np.ndarray) -> float:
    """Sensors are mostly upright, and look between level and straight down."""
    if forward[2] > 0.7:  # an optical frame: z forward, y down
        roll = math.atan2(up[0], math.hypot(up[1], up[2]))
        pitch = math.atan2(-up[2], -up[1])
    else:  # a body frame, or a levelled one: z up
        roll = math.atan2(up[1], math.hypot(up[0], up[2]))
        pitch = math.atan2(-up[0], up[2])
    upright = np.interp(np.degrees(pitch), [-35, -10, 75, 95, 115], [0, 1, 1, 0.3, 0]) * np.exp(
        -((roll / 0.45) ** 2)
    )
    level_frame = forward[2] <= 0.7 and up[2] > PARALLEL
    return ODD_MOUNTING + float(upright) * (3 if level_frame else 1)


def _loose_points(range_image: RangeImage, planes: list[Plane]) -> np.ndarray:
    """A sample of the readings that are on no plane of furniture's size."""
    loose = np.ones(len(range_image.sample), bool)
    for plane in planes:
        if plane.area > 0.15:
            tolerance = np.sort(plane.surfels.tolerances)[len(plane.surfels) // 2]
            loose &= (
                np.abs(in_frame(plane.transform_plane_to_cloud, range_image.sample)[2]) > tolerance
            )
    return range_image.sample.compress(loose, axis=0)


def _standing_share(plane: Plane, loose: np.ndarray, range_image: RangeImage) -> float:
    """The share of the view taken by loose things just above the plane, and well inside its
    outline."""
    x, y, heights = in_frame(plane.transform_plane_to_cloud, loose)
    near = (heights > 0.02) & (heights < 0.12)
    if not near.any():
        return 0.0
    hull = outline(in_frame(plane.transform_plane_to_cloud, plane.surfels.points))
    inside = np.count_nonzero(depth_inside(hull, x[near], y[near]) > 0.02)
    # A wall has its foot hidden or runs out of view, and a box's side is small: weigh by the room
    # to stand in.
    return inside / len(range_image.sample) * min(1.0, cv2.contourArea(hull) / 0.15)
