"""Fitting outlines between blocked cells. An outline is a union of discs: rows of x, y and radius, in metres."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from placement_planner.plan import CELL
from placement_planner.request import Footprint


def footprint_discs(footprint: Footprint) -> np.ndarray:
    """A rectangle is the union of the discs along its medial axis. The largest disc comes first."""
    half_x, half_y = footprint.half_sizes
    inner = min(half_x, half_y)
    discs: list[tuple[float, ...]] = [(0.0, 0.0, inner)]
    if not footprint.is_round:
        spine = np.array([half_x - inner, half_y - inner])
        discs += [(*(share * spine), inner) for share in np.linspace(-1, 1, 2 + int(2 * spine.max() / CELL))]
        for radius in np.linspace(0, inner, 1 + int(inner / CELL), endpoint=False):
            discs += [(i * (half_x - radius), j * (half_y - radius), radius) for i in (-1, 1) for j in (-1, 1)]
    return np.array(discs)


def convex_outline(mask: np.ndarray) -> np.ndarray:
    hull = np.zeros(mask.shape, np.uint8)
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return (cv2.fillConvexPoly(hull, cv2.convexHull(np.vstack(contours)), 1) if contours else hull).view(bool)


def distance_to(blocked: np.ndarray) -> np.ndarray:
    """Metres from each cell's middle to the nearest part of a blocked cell, never more than the truth."""
    cells = cv2.distanceTransform((~blocked).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return (np.minimum(cells, 1e4) - np.float32(np.sqrt(0.5))) * np.float32(CELL)


def clearances(distance: np.ndarray, cells: np.ndarray, discs: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    """Metres from the outline to anything blocked, (cells, yaws). Negative where they overlap."""
    centers = np.exp(1j * yaws)[:, None] * (discs[:, 0] + 1j * discs[:, 1]) / CELL
    steps = np.round(centers)
    radii = discs[:, 2] + np.abs(centers - steps) * CELL  # a disc moved to a cell's middle grows to hold the true one
    return _least_gaps(distance, cells, steps.real.astype(np.int64), steps.imag.astype(np.int64), radii)


@kernel
def _least_gaps(
    distance: np.ndarray, cells: np.ndarray, down: np.ndarray, across: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    gaps = np.empty((len(cells), len(radii)), np.float32)
    rows, columns = distance.shape
    for index in range(len(cells)):
        for yaw in range(radii.shape[0]):
            least = np.inf
            for disc in range(radii.shape[1]):
                row, column = cells[index, 0] + down[yaw, disc], cells[index, 1] + across[yaw, disc]
                inside = 0 <= row < rows and 0 <= column < columns
                least = min(least, distance[row, column] - radii[yaw, disc] if inside else -1.0)
                if least < 0:
                    break
            gaps[index, yaw] = least
    return gaps


@kernel
def corridor_widths(
    distance: np.ndarray, cells: np.ndarray, goal: np.ndarray, length: float, short: float, cap: float
) -> np.ndarray:
    """The radius, up to `cap`, of the largest disc that can slide from each cell toward `goal`, for `length`
    metres or until it is `short` of it."""
    widths = np.empty(len(cells), np.float32)
    rows, columns = distance.shape
    for index in range(len(cells)):
        x, y = cells[index, 0] + 0.5, cells[index, 1] + 0.5
        dx, dy = goal[0] / CELL - x, goal[1] / CELL - y
        span = np.sqrt(dx * dx + dy * dy) + 1e-9
        travelled, width = 0.0, cap
        while travelled <= min(span - short / CELL, length / CELL) and width > 0:
            row, column = x + dx * travelled / span, y + dy * travelled / span
            if not (0 <= row < rows and 0 <= column < columns):
                break
            room = distance[int(row), int(column)]
            width = min(width, room)
            travelled += max((room - width) / CELL, 1.0)
        widths[index] = width
    return widths
