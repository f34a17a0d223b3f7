"""The lens, from several views of the board."""

from dataclasses import dataclass
from math import radians

import cv2
import numpy as np

from clutter_perception.calibration.board import Board, rms
from clutter_perception.calibration.poses import evenly, spread
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError

FEWEST_VIEWS = 4
MOST_VIEWS = 40
SAME_VIEW = 0.015
"""Of the image's width: corners that have moved less than this add nothing."""
LEAST_TILT = radians(2)
LOOSEST_FOCUS = 0.015
"""The standard deviation of focal length and principal point, as a share of the focal length."""
WORST_FIT = 0.002
"""Of the image's width."""


@dataclass(frozen=True)
class Lens:
    camera: Camera
    rms_px: float
    views: int
    focal_sigma_px: float


def find_lens(board: Board, sightings: list[np.ndarray], width: int, height: int) -> Lens:
    """Views that fit far worse than the rest, as blurred ones do, are left out."""
    views: list[np.ndarray] = []
    for pixels in sightings:
        if all(rms(pixels - known) > SAME_VIEW * width for known in views):
            views.append(pixels)
    if len(views) < FEWEST_VIEWS:
        raise InputError(
            f"the lens needs the board in {FEWEST_VIEWS} or more different poses, but it is in {len(views)}"
        )
    views = evenly(views, MOST_VIEWS)
    lens, errors = _fit(board, views, width, height)
    sharp = [
        view
        for view, error in zip(views, errors, strict=True)
        if error < max(0.5, 3 * np.median(errors))
    ]
    if FEWEST_VIEWS <= len(sharp) < len(views):
        lens, _ = _fit(board, sharp, width, height)
    if lens.rms_px > WORST_FIT * width:
        raise InputError(
            f"no lens fits: the corners are missed by {lens.rms_px:.1f} px; is the board flat and sharp?"
        )
    return lens


def _fit(board: Board, views: list[np.ndarray], width: int, height: int) -> tuple[Lens, np.ndarray]:
    """k3 stays 0, as in ROS's calibrator: left free, it runs wild where no corner was seen."""
    models = [board.corners.astype(np.float32)] * len(views)
    pixels = [view.astype(np.float32) for view in views]
    error, matrix, lens, turns, _, sigmas, _, errors = cv2.calibrateCameraExtended(
        models, pixels, (width, height), np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3
    )
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    if (
        spread(normals)[2] < LEAST_TILT
        or not sigmas.ravel()[:4].max() < LOOSEST_FOCUS * matrix[0, 0]
    ):
        raise InputError(
            "these poses cannot fix the lens: tilt the board by 20 degrees or more, both sideways and up and down, "
            "and let it fill more of the image"
        )
    fx, fy, cx, cy = matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
    camera = Camera(width, height, fx, fy, cx, cy, tuple(lens.ravel().tolist()))
    return Lens(camera, float(error), len(views), float(sigmas.ravel()[0])), errors.ravel()
