"""The camera's pose on or beside the arm.

Both cases are one equation. With the board in the gripper, the camera is fixed to the base and the
board to the tool; with the camera on the wrist it is the other way round. Call those frames the
stand and the holder.
"""

from dataclasses import dataclass, replace
from math import radians

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from clutter_perception.calibration.board import CORNER_SIGMA, Board, distort, rms, undistort
from clutter_perception.calibration.poses import nearest_rotation, nudges, spread
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid

FEWEST_POSES = 5
LEAST_TURN = radians(5)
"""RMS, about the second of the axes that the hand turned about."""
WORST_MISS = 0.01
"""Metres between where the arm and the camera put the board."""
ARM_SIGMA = 0.001
"""The least error that an arm is taken to have, in metres and in radians."""


@dataclass(frozen=True)
class ArmView:
    pixels: np.ndarray
    transform_holder_to_stand: np.ndarray
    transform_camera_to_anchor: np.ndarray
    """The anchor is what is to be placed: the camera itself, or the mount of a head whose camera
    tilts."""


@dataclass(frozen=True)
class ArmFit:
    transform_anchor_to_stand: np.ndarray
    transform_board_to_holder: np.ndarray
    camera: Camera
    views: list[ArmView]
    rms_px: float
    misses: np.ndarray
    """For each pose that was used, the metres between where the arm and the camera put the
    board."""


def find_camera_on_arm(board: Board, camera: Camera, views: list[ArmView]) -> ArmFit:
    if board.looks_the_same_upside_down:
        raise InputError(
            f"a board of {board.columns}x{board.rows} corners looks the same upside down: "
            "the arm needs one with an odd and an even count, such as 9x6"
        )
    fewest = max(FEWEST_POSES, 2 * len(views) // 3)
    while True:
        _check_poses(views)
        fit = _fit(board, camera, views)
        if fit.misses.max() <= WORST_MISS:
            return fit
        if len(views) <= fewest:
            raise InputError(
                f"the arm and the camera put the board up to {1000 * fit.misses.max():.0f} mm apart: "
                "check --square, --camera-on and --tool-frame, and that the board does not slip"
            )
        views = [view for index, view in enumerate(views) if index != np.argmax(fit.misses)]


def _check_poses(views: list[ArmView]) -> None:
    if len(views) < FEWEST_POSES:
        raise InputError(
            f"the camera-to-arm transform needs {FEWEST_POSES} or more poses in which the arm rests and the board "
            f"is in view, but there are {len(views)}"
        )
    turns = Rotation.from_matrix([view.transform_holder_to_stand[:3, :3] for view in views])
    if spread((turns * turns.mean().inv()).as_rotvec())[1] < LEAST_TURN:
        raise InputError(
            "these poses cannot fix the camera-to-arm transform: turn the hand by 20 degrees or more about two axes"
        )


def _fit(board: Board, camera: Camera, views: list[ArmView]) -> ArmFit:
    holders = np.array([view.transform_holder_to_stand for view in views])
    cameras = np.array([view.transform_camera_to_anchor for view in views])
    boards = cameras @ np.array([board.pose(view.pixels, camera) for view in views])
    slopes = np.array([undistort(camera, view.pixels) for view in views])
    start = _closed_form(holders, boards)

    def pixel_misses(steps: np.ndarray) -> np.ndarray:
        anchor, grip = start @ nudges(steps)
        return board.misses(np.linalg.inv(anchor @ cameras) @ holders @ grip, slopes, camera)

    steps = least_squares(lambda steps: pixel_misses(steps).ravel(), np.zeros(12), loss="soft_l1").x
    anchor, grip = start @ nudges(steps)
    apart = board.corners_at(anchor @ boards) - board.corners_at(holders @ grip)
    return ArmFit(
        anchor, grip, camera, views, rms(pixel_misses(steps)), np.array([rms(one) for one in apart])
    )


def refine_with_lens(board: Board, fit: ArmFit) -> ArmFit:
    """For a plumb_bob lens that was found from these same views, which leave its centre a little
    loose.

    The arm says where the board was in each, give or take its own error, and that pins the lens
    down.
    """
    camera = fit.camera
    views = fit.views
    holders = np.array([view.transform_holder_to_stand for view in views])
    cameras = np.array([view.transform_camera_to_anchor for view in views])
    pixels = np.array([view.pixels for view in views])
    start = np.array([fit.transform_anchor_to_stand, fit.transform_board_to_holder])
    first_lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion[:4]])
    arm_sigma = max(ARM_SIGMA, 2 * rms(fit.misses[:, None]))

    def lens(steps: np.ndarray) -> Camera:
        fx, fy, cx, cy, *bends = (first_lens + steps).tolist()
        return replace(
            camera, fx=fx, fy=fy, cx=cx, cy=cy, distortion=(*bends, *camera.distortion[4:])
        )

    def misses(steps: np.ndarray) -> np.ndarray:
        anchor, grip = start @ nudges(steps[8:20])
        corners = board.corners_at(
            np.linalg.inv(anchor @ cameras) @ holders @ grip @ nudges(steps[20:])
        )
        return np.append(
            (distort(lens(steps[:8]), corners) - pixels) / CORNER_SIGMA, steps[20:] / arm_sigma
        )

    steps = least_squares(misses, np.zeros(20 + 6 * len(views)), method="lm", ftol=1e-4).x
    anchor, grip = start @ nudges(steps[8:20])
    return replace(
        fit,
        transform_anchor_to_stand=anchor,
        transform_board_to_holder=grip,
        camera=lens(steps[:8]),
    )


def _closed_form(holders: np.ndarray, boards: np.ndarray) -> np.ndarray:
    """The anchor in the stand and the board in the holder, such that anchor @ board = holder @ grip
    in each view."""
    turning = sum(
        np.kron(holder[:3, :3], board[:3, :3])
        for holder, board in zip(holders, boards, strict=True)
    )
    left, _, right = np.linalg.svd(turning)
    anchor = left[:, 0].reshape(3, 3)
    grip = right[0].reshape(3, 3)
    anchor, grip = (nearest_rotation(one * np.sign(np.linalg.det(one))) for one in (anchor, grip))
    terms = np.concatenate([np.hstack([np.eye(3), -holder[:3, :3]]) for holder in holders])
    shifts = np.linalg.lstsq(
        terms, (holders[:, :3, 3] - boards[:, :3, 3] @ anchor.T).ravel(), rcond=None
    )[0]
    return np.array([rigid(anchor, shifts[:3]), rigid(grip, shifts[3:])])
