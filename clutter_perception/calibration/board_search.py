"""Finds the board in sweeps, knowing nothing of how the camera is turned.

Each sweep offers its flat patches of about the board's size. Two views' patches give a transform,
and the one that the most views agree with is taken.
"""

from dataclasses import dataclass
from itertools import combinations, product
from math import cos, hypot, radians

import cv2
import numpy as np

from clutter_perception.calibration.board import Board
from clutter_perception.calibration.poses import evenly, nearest_rotation
from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid, transform_points, unit
from clutter_perception.head.veiling import range_noise

LONGEST_BASELINE = 0.5
"""Metres between the camera and the scanner."""
MOST_PATCHES = 6
ALIGNED = cos(radians(12))


@dataclass(frozen=True)
class View:
    """One pose of the board. The clouds are organised, and in the frame that the camera is fixed
    to."""

    pixels: np.ndarray
    transform_board_to_camera: np.ndarray
    clouds: list[Frame]
    sighting: int
    """Which of the recording's sightings it is."""


def guess_camera_pose(board: Board, views: list[View]) -> tuple[np.ndarray, int]:
    """A rough transform from the camera to the clouds' frame, and the number of views that agree
    with it."""
    seen = np.array(
        [
            [view.transform_board_to_camera[:3, 3], view.transform_board_to_camera[:3, 2]]
            for view in views
        ]
    )
    offers = [
        _patches(view.clouds[0], board, hypot(*one[0]))
        for view, one in zip(views, seen, strict=True)
    ]
    best = np.eye(4)
    most = (0, 0.0)
    for first, second in evenly(list(combinations(range(len(views)), 2)), 40):
        for patches in product(offers[first], offers[second]):
            guess = _align(seen[[first, second]], np.array(patches))
            if np.linalg.norm(guess[:3, 3] - views[first].clouds[0].origin) > LONGEST_BASELINE:
                continue
            matches = _matches(guess, seen, offers, 0.4 * board.size.min() + 0.03)
            if len(matches) < 2:
                continue
            sources = seen[list(matches)]
            targets = np.array(list(matches.values()))
            guess = _align(sources, targets)
            miss = np.abs(transform_points(guess, sources[:, 0]) - targets[:, 0]).mean()
            if (len(matches), -miss) > most:
                best = guess
                most = (len(matches), -miss)
    return best, most[0]


def _matches(
    guess: np.ndarray, seen: np.ndarray, offers: list[np.ndarray], reach: float
) -> dict[int, np.ndarray]:
    centers = transform_points(guess, seen[:, 0])
    normals = seen[:, 1] @ guess[:3, :3].T
    return {
        index: patch
        for index, patches in enumerate(offers)
        for patch in patches
        if patch[1] @ normals[index] > ALIGNED and np.linalg.norm(patch[0] - centers[index]) < reach
    }


def _align(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The transform between two lists of (centre, normal). A metre of normal is surer than a metre
    of position."""
    centers = [one[:, 0].mean(axis=0) for one in (sources, targets)]
    scatter = (targets[:, 0] - centers[1]).T @ (sources[:, 0] - centers[0]) + targets[
        :, 1
    ].T @ sources[:, 1]
    rotation = nearest_rotation(scatter)
    return rigid(rotation, centers[1] - rotation @ centers[0])


def _patches(cloud: Frame, board: Board, distance: float) -> np.ndarray:
    """(n, 2, 3): the centre and the normal, away from the scanner, of each flat patch that could be
    the board."""
    points = cloud.points - cloud.origin.astype(np.float32)
    count, labels = cv2.connectedComponents(
        _flat(points, board.size.min() / 8, distance), connectivity=4
    )
    labels[np.isnan(points[..., 0])] = 0
    sizes = np.bincount(labels.ravel(), minlength=count)
    found = []
    radius = np.linalg.norm(board.size) / np.sqrt(12)
    for label in np.flatnonzero(sizes[1:] >= 20) + 1:
        patch = points[labels == label].astype(float)
        center = patch.mean(axis=0)
        (variances, axes) = np.linalg.eigh(np.cov(patch.T))
        size = np.sqrt(variances[1:].sum()) / radius
        if abs(np.linalg.norm(center) - distance) < LONGEST_BASELINE and 0.25 < size < 2:
            found.append(
                (
                    abs(np.log(size / 0.75)),
                    center + cloud.origin,
                    axes[:, 0] * np.sign(axes[:, 0] @ center),
                )
            )
    return np.array(
        [patch[1:] for patch in sorted(found, key=lambda patch: patch[0])[:MOST_PATCHES]]
    )


def _flat(points: np.ndarray, scale: float, distance: float) -> np.ndarray:
    """A uint8 mask of where the grid of points, averaged over `scale` metres at that distance, does
    not bend."""
    directions = unit(points[:, ::4])
    spacing = [
        np.nanpercentile(np.linalg.norm(np.diff(directions, axis=axis), axis=-1), 75)
        for axis in (0, 1)
    ]
    steps = (
        np.rint(scale / distance / np.maximum(np.divide(spacing, (1, 4)), 1e-3)).clip(1).astype(int)
    )
    window = (int(steps[1]), int(steps[0]))
    share = cv2.blur(np.isfinite(points[..., 0]).astype(np.float32), window)
    smooth = (
        cv2.blur(np.nan_to_num(points), window) / np.where(share > 0.5, share, np.nan)[..., None]
    )
    sides = [[np.roll(smooth, way * steps[axis], axis) for way in (1, -1)] for axis in (0, 1)]
    with np.errstate(invalid="ignore"):
        normals = unit(np.cross(*(ahead - behind for ahead, behind in sides)))
    tolerance = 0.1 * scale + 7 * range_noise(np.linalg.norm(points, axis=-1)) / np.sqrt(
        steps.prod()
    )
    flat = np.abs(np.sum(normals * unit(smooth), axis=-1)) > 0.3
    for ahead, behind in sides:
        flat &= np.abs(np.sum(normals * (ahead + behind - 2 * smooth), axis=-1)) < tolerance
    return flat.astype(np.uint8)
