"""The camera's pose on the head: the one that puts each board, as the camera sees it, on the plane
that was scanned."""

from dataclasses import dataclass
from math import radians

import numpy as np
from scipy.optimize import least_squares

from clutter_perception.calibration.board import CORNER_SIGMA, Board, rms, undistort
from clutter_perception.calibration.board_search import View, guess_camera_pose
from clutter_perception.calibration.poses import nudges, spread
from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, transform_points

FEWEST_POSES = 3
FEWEST_POINTS = 60
LEAST_TILT = radians(5)
"""The RMS spread of the boards' normals in the direction in which they differ least."""
PLANE_SIGMA = 0.001
"""What averaging does not remove from a scanned plane, in metres of distance and in radians of
tilt, at 1 m."""
WORST_GAP = 0.012
WORST_SCALE = 0.03


@dataclass(frozen=True)
class Scanned:
    """A board's points, and their plane: `pole` @ (point - origin) = 1."""

    view: View
    points: np.ndarray
    origin: np.ndarray
    pole: np.ndarray
    whitening: np.ndarray
    """Turns an error in `pole` into standard deviations."""


@dataclass(frozen=True)
class LidarFit:
    transform_camera_to_cloud: np.ndarray
    boards: list[Scanned]
    gaps: np.ndarray
    """For each board, the RMS metres between the camera's plane and the scanned one."""


def find_camera_on_head(board: Board, camera: Camera, views: list[View]) -> LidarFit:
    _check_poses(views)
    pose, agreeing = guess_camera_pose(board, views)
    if agreeing < FEWEST_POSES:
        raise InputError(
            f"the sweeps show the board in {agreeing} of {len(views)} poses, but {FEWEST_POSES} are needed: "
            "check --square, and keep the board within the sweep and 20 cm clear of walls and tables"
        )
    for inset, gate in ((0.6, 0.12), (0.9, 0.05)):
        boards = [one for view in views if (one := _pick(board, view, pose, inset, gate))]
        fit = _fit_without_strays(board, camera, boards, pose)
        pose = fit.transform_camera_to_cloud
    _check_scale(board, fit)
    return fit


def _check_poses(views: list[View]) -> None:
    if len(views) < FEWEST_POSES:
        raise InputError(
            f"the camera-to-LIDAR transform needs {FEWEST_POSES} or more poses in which the board is in view and "
            f"still for a whole sweep, but there are {len(views)}"
        )
    if spread(np.array([view.transform_board_to_camera[:3, 2] for view in views]))[2] < LEAST_TILT:
        raise InputError(
            "these poses cannot fix the camera-to-LIDAR transform: "
            "tilt the board by 20 degrees or more, both sideways and up and down"
        )


def _pick(board: Board, view: View, pose: np.ndarray, inset: float, gate: float) -> Scanned | None:
    """The rays that cross the inner part of the pattern. None unless most of them end on one plane
    near it."""
    transform_cloud_to_board = inverse(pose @ view.transform_board_to_camera)
    origin = np.mean([cloud.origin for cloud in view.clouds], axis=0)
    points = np.concatenate([cloud.points.reshape(-1, 3) for cloud in view.clouds])
    eye, local = (transform_points(transform_cloud_to_board, one) for one in (origin, points))
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = eye[2] / (eye[2] - local[:, 2:])
        crossing = np.abs(eye[:2] + reach * (local[:, :2] - eye[:2])) < inset * board.size / 2
    aimed = crossing.all(axis=1) & (reach[:, 0] > 0)
    points = points[aimed & (np.abs(local[:, 2]) < gate)].astype(float)
    if len(points) < max(FEWEST_POINTS, 0.7 * aimed.sum()):
        return None
    return Scanned(view, points, origin, *_plane(points - origin))


def _plane(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fitted in range, where the noise is: a fit across the plane would turn it away from the
    scanner."""
    ranges = np.linalg.norm(points, axis=1)
    directions = points / ranges[:, None]
    pole = np.linalg.lstsq(directions, 1 / ranges, rcond=None)[0]
    for _ in range(4):
        expected = 1 / (directions @ pole)
        sigma = 1.4826 * np.median(np.abs(ranges - expected)) + 1e-4
        near = np.abs(ranges - expected) < 3.5 * sigma
        slopes = -directions[near] * expected[near, None] ** 2
        pole += np.linalg.lstsq(slopes, (ranges - expected)[near], rcond=None)[0]
    covariance = sigma**2 * np.linalg.pinv(slopes.T @ slopes) + PLANE_SIGMA**2 * np.eye(3)
    return pole, np.linalg.inv(np.linalg.cholesky(covariance))


def _fit_without_strays(
    board: Board, camera: Camera, boards: list[Scanned], pose: np.ndarray
) -> LidarFit:
    fewest = max(FEWEST_POSES, 2 * len(boards) // 3)
    while True:
        _check_poses([one.view for one in boards])
        fit = _fit(board, camera, boards, pose)
        if fit.gaps.max() <= WORST_GAP:
            return fit
        if len(boards) <= fewest:
            _check_scale(board, fit)
            raise InputError(
                f"the camera and the LIDAR put the board up to {1000 * fit.gaps.max():.0f} mm apart: "
                "check --square, --camera-on and the lens, and hold the board still"
            )
        boards = [one for index, one in enumerate(boards) if index != np.argmax(fit.gaps)]


def _fit(board: Board, camera: Camera, boards: list[Scanned], pose: np.ndarray) -> LidarFit:
    """The boards' poses are free too, so that each sensor counts for what it knows best."""
    seen = np.array([one.view.transform_board_to_camera for one in boards])
    slopes = np.array([undistort(camera, one.view.pixels) for one in boards])
    origins, poles, whitening = (
        np.array([getattr(one, name) for one in boards]) for name in ("origin", "pole", "whitening")
    )

    def misses(steps: np.ndarray) -> np.ndarray:
        moves = nudges(steps)
        in_camera = seen @ moves[1:]
        in_cloud = pose @ moves[0] @ in_camera
        normals = in_cloud[:, :3, 2]
        expected = normals / np.sum(normals * (in_cloud[:, :3, 3] - origins), axis=1, keepdims=True)
        scanned = np.einsum("vij,vj->vi", whitening, expected - poles)
        return np.append(board.misses(in_camera, slopes, camera) / CORNER_SIGMA, scanned)

    found = (
        pose
        @ nudges(least_squares(misses, np.zeros(6 + 6 * len(boards)), method="lm", ftol=1e-6).x)[0]
    )
    corners = [
        transform_points(found @ one.view.transform_board_to_camera, board.corners)
        for one in boards
    ]
    heights = [
        ((at - one.origin) @ one.pole - 1) / np.linalg.norm(one.pole)
        for at, one in zip(corners, boards, strict=True)
    ]
    return LidarFit(found, boards, np.array([rms(height[:, None]) for height in heights]))


def _check_scale(board: Board, fit: LidarFit) -> None:
    """A wrong square size moves every board along its line of sight, which a shifted camera can
    partly mimic."""
    if len(fit.boards) < 6:
        return
    seen = np.array([one.view.transform_board_to_camera for one in fit.boards])
    centers = seen[:, :3, 3] @ fit.transform_camera_to_cloud[:3, :3].T
    poles = np.array([one.pole for one in fit.boards])
    origins = np.array([one.origin for one in fit.boards])
    terms = np.column_stack([np.sum(poles * centers, axis=1), poles])
    wanted = 1 + np.sum(poles * origins, axis=1)
    inverse_terms = np.linalg.pinv(terms)
    solution = inverse_terms @ wanted
    sigma = (
        np.linalg.norm(inverse_terms[0])
        * np.linalg.norm(terms @ solution - wanted)
        / np.sqrt(len(wanted) - 4)
    )
    if abs(solution[0] - 1) > max(WORST_SCALE, 4 * sigma):
        raise InputError(
            f"by the LIDAR the squares are {board.square * solution[0]:.4f} m, but --square is {board.square:g}"
        )
