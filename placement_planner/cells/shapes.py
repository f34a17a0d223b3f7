"""Fitting outlines between blocked cells."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from placement_planner.cells.candidate_set import YAWS
from placement_planner.cells.distances import distance_to
from placement_planner.plan import CELL
from placement_planner.request import Footprint

STRIDE = 0.14
"""Metres: the longest step along a corridor."""


@dataclass(frozen=True)
class Outline:
    """A union of discs whose middles are on cells. Each array is (yaws, discs)."""

    down: np.ndarray
    across: np.ndarray
    """Cells from the outline's middle."""
    radii: np.ndarray
    """Metres."""

    @classmethod
    def of(cls, discs: list[tuple[float, ...]], yaws: tuple[float, ...]) -> "Outline":
        """Each disc is x, y and radius in metres. It moves to a cell's middle, and grows to hold
        the true one."""
        x, y, radius = np.array(discs).T
        centers = np.exp(1j * np.array(yaws))[:, None] * (x + 1j * y) / CELL
        steps = np.round(centers)
        radii = radius + np.abs(centers - steps) * CELL
        return cls(steps.real.astype(int), steps.imag.astype(int), radii.astype(np.float32))


@lru_cache(maxsize=8)
def footprint_outline(footprint: Footprint, yaws: tuple[float, ...] = YAWS) -> Outline:
    """A rectangle is the union of the discs along its medial axis. A circle has only one yaw."""
    half_x, half_y = footprint.half_sizes
    inner = min(half_x, half_y)
    discs: list[tuple[float, ...]] = [(0.0, 0.0, inner)]
    if not footprint.is_round:
        spine = np.array([half_x - inner, half_y - inner])
        discs += [
            (*(share * spine), inner)
            for share in np.linspace(-1, 1, 2 + int(2 * spine.max() / CELL))
        ]
        for radius in np.linspace(0, inner, 1 + int(inner / CELL), endpoint=False):
            discs += [
                (i * (half_x - radius), j * (half_y - radius), radius)
                for i in (-1, 1)
                for j in (-1, 1)
            ]
    return Outline.of(discs, yaws[:1] if footprint.is_round else yaws)


@lru_cache(maxsize=8)
def fingers_outline(
    grasp_width: float, finger_width: float, finger_room: float, yaws: tuple[float, ...] = YAWS
) -> Outline:
    """The space that two fingers sweep as they open along y."""
    inner = grasp_width / 2
    radius = finger_width / 2
    reaches = np.linspace(
        inner, max(inner + finger_room - radius, inner), 2 + int(finger_room / radius / 2)
    )
    return Outline.of([(0.0, side * reach, radius) for reach in reaches for side in (-1, 1)], yaws)


def half_breadth(
    footprint: Footprint, directions: np.ndarray, yaws: tuple[float, ...] = YAWS
) -> np.ndarray:
    """Half the footprint's extent across each direction of travel (n, 2), at each yaw."""
    if footprint.is_round:
        return np.full((len(directions), 1), footprint.diameter / 2)
    turns = np.array(yaws) - np.arctan2(directions[:, 1], directions[:, 0])[:, None]
    half_x, half_y = footprint.half_sizes
    return half_x * np.abs(np.sin(turns)) + half_y * np.abs(np.cos(turns))


def shrunk(mask: np.ndarray, cells: int) -> np.ndarray:
    """Without its border cells, in which the table or the sensor's view ends somewhere."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return cv2.erode(mask.view(np.uint8), cross, iterations=cells).view(bool)


def clearances(
    blocked: np.ndarray, cells: np.ndarray, outline: Outline, ample: float = np.inf
) -> np.ndarray:
    """Metres from the outline to anything blocked, (cells, yaws), exact up to `ample`. Negative
    where they overlap."""
    distance = distance_to(blocked, ample + outline.radii.max())
    return _least_gaps(distance, cells, outline.down, outline.across, outline.radii).T


@kernel
def _least_gaps(
    distance: np.ndarray, cells: np.ndarray, down: np.ndarray, across: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """A border of blocked cells around the map saves checking each disc's place."""
    (rows, columns) = distance.shape
    border = max(np.abs(down).max(), np.abs(across).max())
    width = columns + 2 * border
    padded = np.full((rows + 2 * border) * width, -1, np.float32)
    for row in range(rows):
        inside = padded[(row + border) * width + border :]
        for column in range(columns):
            inside[column] = distance[row, column]
    starts = np.empty(len(cells), np.uint32)
    gaps = np.full((len(radii), len(cells)), np.inf, np.float32)
    for index in range(len(cells)):
        starts[index] = cells[index] + 2 * border * int((cells[index] + 0.5) / columns)
    for yaw in range(radii.shape[0]):
        for disc in range(radii.shape[1]):
            least = gaps[yaw]
            radius = radii[yaw, disc]
            shifted = padded[(border + down[yaw, disc]) * width + border + across[yaw, disc] :]
            for index in range(len(cells)):
                least[index] = min(least[index], shifted[starts[index]] - radius)
    return gaps


def corridor_widths(
    blocked: np.ndarray,
    cells: np.ndarray,
    goal: np.ndarray,
    length: float,
    short: float,
    cap: float,
) -> np.ndarray:
    """The radius, up to `cap`, of the largest disc that can slide from each cell toward `goal`, for
    `length` metres or until it is `short` of it."""
    return _slide(
        cells, distance_to(blocked, cap + STRIDE), goal / CELL, length / CELL, short / CELL, cap
    )


@kernel
def _slide(
    cells: np.ndarray,
    distance: np.ndarray,
    goal: np.ndarray,
    length: float,
    short: float,
    cap: float,
) -> np.ndarray:
    """`goal`, `length` and `short` are in cells."""
    widths = np.empty(len(cells), np.float32)
    rows, columns = distance.shape
    for index in range(len(cells)):
        x = cells[index] // columns + 0.5
        y = cells[index] % columns + 0.5
        dx = goal[0] - x
        dy = goal[1] - y
        span = np.sqrt(dx * dx + dy * dy) + 1e-9
        dx = dx / span
        dy = dy / span
        end = min(span - short, length)
        travelled = 0.0
        width = cap
        while travelled <= end and width > 0:
            row = x + dx * travelled
            column = y + dy * travelled
            if not (0 <= row < rows and 0 <= column < columns):
                break
            room = distance[np.uint32(row), np.uint32(column)]
            width = min(width, room)
            travelled += max((room - width) / CELL, 1.0)
        widths[index] = width
    return widths
