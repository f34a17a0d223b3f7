"""Which way is up, when no transform says."""

import cv2
import numpy as np

from clutter_perception.geometry import basis_about
from clutter_perception.raster import Raster
from clutter_perception.surfaces.facets import Facets
from clutter_perception.surfaces.planes import Plane

PARALLEL = np.cos(np.radians(10))
ODD_MOUNTING = 0.06
"""How likely a sensor is to be on its side or upside down, against upright."""
HIGHEST_SENSOR = 2.6
"""Metres above the floor. A plane farther off than this is a wall."""


def find_up(raster: Raster, facets: Facets, planes: list[Plane]) -> np.ndarray | None:
    """The normal that best fits three things: how sensors are mounted, how much of the view faces that way,
    and whether its planes look like tables: small things stand on them, or another lies a table's height lower."""
    normals = np.array([plane.normal for plane in planes])
    shares = np.array([len(plane.facets) for plane in planes]) / len(facets)
    loose = _loose_points(raster, planes)
    standing = np.array([_standing_share(plane, loose, raster) for plane in planes])
    parallel = normals @ normals.T > PARALLEL
    mounting = np.array([_mounting_odds(normal, raster.forward) for normal in normals])
    eye = np.array([plane.heights(raster.origin) for plane in planes])
    large = np.array([plane.area > 0.2 for plane in planes])
    drop = eye - eye[:, None]
    raised = large * (parallel * (drop > 0.3) * (drop < 1.2)).any(axis=1) * shares
    lofty = (parallel * (eye > HIGHEST_SENSOR)) @ shares / (parallel @ shares)
    evidence = 0.002 + parallel @ (standing + 0.2 * raised)
    odds = mounting * np.sqrt(parallel @ shares) * evidence
    odds[(mounting < 2 * ODD_MOUNTING) & (evidence < 0.004)] = 0  # a bare plane that faces an odd way is a wall
    odds[lofty > 0.1] = 0
    if not odds.any():
        return None
    return normals[np.argmax(odds)]  # of parallel planes, the first is the largest


def _mounting_odds(up: np.ndarray, forward: np.ndarray) -> float:
    """Sensors are mostly upright, and look between level and straight down."""
    if forward[2] > 0.7:  # an optical frame: z forward, y down
        roll, pitch = np.arcsin(np.clip(up[0], -1, 1)), np.arctan2(-up[2], -up[1])
    else:  # a body frame, or a levelled one: z up
        roll, pitch = np.arcsin(np.clip(up[1], -1, 1)), np.arctan2(-up[0], up[2])
    upright = np.interp(np.degrees(pitch), [-35, -10, 75, 95, 115], [0, 1, 1, 0.3, 0]) * np.exp(-((roll / 0.45) ** 2))
    level_frame = forward[2] <= 0.7 and up[2] > PARALLEL
    return ODD_MOUNTING + float(upright) * (3 if level_frame else 1)


def _loose_points(raster: Raster, planes: list[Plane]) -> np.ndarray:
    """A sample of the readings that are on no plane of furniture's size."""
    points = raster.points[::2, ::2][raster.counts[::2, ::2] > 0]
    for plane in planes:
        if plane.area > 0.15:
            points = points[np.abs(plane.heights(points)) > np.median(plane.facets.tolerances)]
    return points


def _standing_share(plane: Plane, loose: np.ndarray, raster: Raster) -> float:
    """The share of the view taken by loose things just above the plane, and well inside its outline."""
    flat = basis_about(plane.normal)[:, :2]
    heights = plane.heights(loose)
    near = (loose[(heights > 0.02) & (heights < 0.12)] @ flat).astype(np.float32)
    hull = cv2.convexHull((plane.facets.points @ flat).astype(np.float32))[:, 0]
    inside = np.count_nonzero(depth_inside(hull, near) > 0.02)
    # A wall has its foot hidden or runs out of view, and a box's side is small: weigh by the room to stand in.
    return 4 * inside / np.count_nonzero(raster.counts) * min(1.0, cv2.contourArea(hull) / 0.15)


def depth_inside(hull: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How far each place (n, 2) is inside a counter-clockwise convex outline. Negative outside."""
    edges = np.roll(hull, -1, axis=0) - hull
    inward = edges[:, ::-1] * np.array([-1, 1], edges.dtype) / (np.linalg.norm(edges, axis=1, keepdims=True) + 1e-9)
    return (inward @ places.T - np.einsum("ij,ij->i", inward, hull)[:, None]).min(axis=0)
