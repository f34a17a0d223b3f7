"""Outlines, and points as seen from above a plane. Those are float32 with a row for each axis,
which vectorises."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel


def in_frame(transform_frame_to_cloud: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Cloud points (n, 3) as x, y and height (3, n) in a plane's own frame."""
    return _in_frame(transform_frame_to_cloud, np.ascontiguousarray(points, np.float32).reshape(-1))


def outline(places: np.ndarray) -> np.ndarray:
    """The corners (k, 2) of the convex hull of places (2 or 3, n), counter-clockwise."""
    return cv2.convexHull(np.ascontiguousarray(places[:2].T))[:, 0]


def convex_outline(mask: np.ndarray) -> np.ndarray:
    """The mask's convex hull, filled."""
    hull = np.zeros(mask.shape, np.uint8)
    ends = _row_ends(mask)
    return (cv2.fillConvexPoly(hull, cv2.convexHull(ends), 1) if len(ends) else hull).view(bool)


def grow(mask: np.ndarray, side: int) -> np.ndarray:
    """The bool mask, dilated by a square of `side` cells."""
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def solid_parts(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """The number of connected parts, and each cell's; 0 is none. Thin lines connect nothing."""
    solid = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return cv2.connectedComponents(solid, connectivity=4)


@kernel
def _row_ends(mask: np.ndarray) -> np.ndarray:
    """The column and row of the first and the last true cell in each row that has one."""
    ends = np.empty((2 * len(mask), 2), np.int32)
    count = 0
    for row in range(len(mask)):
        first = np.int32(mask.shape[1])
        last = np.int32(-1)
        for column in range(mask.shape[1]):
            first = min(first, np.int32(column if mask[row, column] else mask.shape[1]))
            last = max(last, np.int32(column if mask[row, column] else -1))
        if last >= 0:
            ends[count, 0] = first
            ends[count, 1] = row
            ends[count + 1, 0] = last
            ends[count + 1, 1] = row
            count += 2
    return ends[:count]


@kernel
def depth_inside(corners: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Metres from each point (x, y) to the nearest side of a convex outline. Negative outside
    it."""
    depths = np.full(len(x), np.inf, np.float32)
    for corner in range(len(corners)):
        from_x, from_y = corners[corner - 1]
        along_x = corners[corner, 0] - from_x
        along_y = corners[corner, 1] - from_y
        scale = np.float32(1 / (np.hypot(along_x, along_y) + 1e-9))
        along_x = along_x * scale
        along_y = along_y * scale
        for index in range(len(x)):
            depth = (y[index] - from_y) * along_x - (x[index] - from_x) * along_y
            depths[index] = (
                depths[index] if depths[index] < depth else depth
            )  # unlike min, this keeps NaN
    return depths


@kernel
def crossings(places: np.ndarray, eye: np.ndarray, level: float, clearance: float) -> np.ndarray:
    """Where (2, k) the rays from the eye pass a height, of those that end more than `clearance`
    below it."""
    found = np.empty((2, places.shape[1]), np.float32)
    count = 0
    for index in range(places.shape[1]):
        if places[2, index] < level - clearance:
            share = (eye[2] - level) / (eye[2] - places[2, index])
            found[0, count] = eye[0] + share * (places[0, index] - eye[0])
            found[1, count] = eye[1] + share * (places[1, index] - eye[1])
            count += 1
    return found[:, :count].copy()


@kernel
def mark_tiles(
    places: np.ndarray, corner: tuple[float, float], tile: float, shape: tuple[int, int]
) -> np.ndarray:
    """uint8: 1 for each square tile with a place in it. Rows run along x."""
    tiles = np.zeros(shape, np.uint8)
    for index in range(places.shape[1]):
        row = (places[0, index] - corner[0]) / tile
        column = (places[1, index] - corner[1]) / tile
        if 0 <= row < shape[0] and 0 <= column < shape[1]:
            tiles[int(row), int(column)] = 1
    return tiles


@kernel
def _in_frame(transform: np.ndarray, flat: np.ndarray) -> np.ndarray:
    places = np.empty((3, len(flat) // 3), np.float32)
    ox, oy, oz = transform[:3, 3].astype(np.float32)
    for axis in range(3):
        (x, y, z) = transform[:3, axis].astype(np.float32)
        along = places[axis]
        for index in range(len(along)):
            along[index] = (
                (flat[3 * index] - ox) * x
                + (flat[3 * index + 1] - oy) * y
                + (flat[3 * index + 2] - oz) * z
            )
    return places
