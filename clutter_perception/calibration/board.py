"""A printed checkerboard, and finding it in an image."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid

SEARCH_WIDTH = 1024
"""Larger images are searched at about this size, and the corners then refined at full size."""
CORNER_SIGMA = 0.15
"""Pixels."""
REFINEMENT = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 40, 0.001)


@dataclass(frozen=True)
class Board:
    """Its frame has the origin in the middle, x along the rows of corners, and z into the paper."""

    columns: int
    rows: int
    """Of inner corners."""
    square: float = 1.0
    """Metres."""

    def __post_init__(self) -> None:
        if not (3 <= self.columns <= 40 and 3 <= self.rows <= 40):
            raise InputError(
                f"the board has {self.columns}x{self.rows} inner corners, but needs 3 to 40 each way"
            )

    @property
    def corners(self) -> np.ndarray:
        """(n, 3), row by row."""
        x, y = (np.arange(count) - (count - 1) / 2 for count in (self.columns, self.rows))
        return self.square * np.stack(np.meshgrid(x, y, [0.0]), axis=-1).reshape(-1, 3)

    @property
    def size(self) -> np.ndarray:
        """Of the whole pattern."""
        return self.square * np.array([self.columns + 1, self.rows + 1])

    @property
    def looks_the_same_upside_down(self) -> bool:
        return (self.columns + self.rows) % 2 == 0

    def find(self, image: np.ndarray) -> np.ndarray | None:
        """The pixels of `corners` in an RGB image, (n, 2), or None unless all are in view."""
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        scale = min(1.0, SEARCH_WIDTH / max(grey.shape))
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        if min(small.shape) < 32:
            return None
        # No FAST_CHECK: it turns down an overexposed board, whose dark squares no longer touch.
        found, rough = cv2.findChessboardCorners(
            small, (self.columns, self.rows), flags=cv2.CALIB_CB_ADAPTIVE_THRESH
        )
        if not found:
            return None
        grid = (rough.reshape(self.rows, self.columns, 2) + 0.5) / scale - 0.5
        return _in_order(_refined(grid, grey), grey).reshape(-1, 2)

    def pose(self, pixels: np.ndarray, camera: Camera) -> np.ndarray:
        """The transform from the board to the camera."""
        slopes = undistort(camera, pixels)
        _, turn, shift = cv2.solvePnP(
            self.corners, slopes, np.eye(3), np.zeros(5), flags=cv2.SOLVEPNP_ITERATIVE
        )
        return rigid(cv2.Rodrigues(turn)[0], shift.ravel())

    def corners_at(self, poses: np.ndarray) -> np.ndarray:
        """(views, n, 3), for (views, 4, 4) transforms from the board."""
        return self.corners @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]

    def misses(
        self, transforms_board_to_camera: np.ndarray, slopes: np.ndarray, camera: Camera
    ) -> np.ndarray:
        """For (views, 4, 4) and undistorted corners (views, n, 2): by how many pixels each is
        missed, in x and y."""
        points = self.corners_at(transforms_board_to_camera)
        return (points[..., :2] / points[..., 2:] - slopes) * (camera.fx, camera.fy)


def distort(camera: Camera, points: np.ndarray) -> np.ndarray:
    """The pixels of points (..., 3) through a polynomial lens, in full precision and whether in
    view or not."""
    lens = np.array(camera.distortion)
    pixels = cv2.projectPoints(
        points.reshape(-1, 3), np.zeros(3), np.zeros(3), camera.matrix, lens
    )[0]
    return pixels.reshape(*points.shape[:-1], 2)


def undistort(camera: Camera, pixels: np.ndarray) -> np.ndarray:
    """Each pixel's x / z and y / z."""
    if not camera.is_distorted:
        return (pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    lens = np.array(camera.distortion)
    if camera.model == "equidistant":
        return cv2.fisheye.undistortPoints(pixels[:, None], camera.matrix, lens).reshape(-1, 2)
    slopes = cv2.undistortPoints(pixels[:, None], camera.matrix, lens).reshape(-1, 2)
    for _ in range(
        10
    ):  # OpenCV stops after five rounds, which leaves a good part of a pixel in the corners
        reached = distort(camera, np.column_stack([slopes, np.ones(len(slopes))]))
        slopes += (pixels - reached) / (camera.fx, camera.fy)
    return slopes


def rms(misses: np.ndarray) -> float:
    """Of the lengths along the last axis."""
    return float(np.sqrt(np.mean(np.sum(np.square(misses), axis=-1))))


def _refined(grid: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """Each corner from as wide a window as its squares allow. Those around the edge are often cut
    short."""
    across = np.gradient(grid, axis=1)
    down = np.gradient(grid, axis=0)
    areas = np.abs(across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0])
    widths = areas / np.linalg.norm([across, down], axis=-1).max(axis=0)
    shares = np.pad(np.full(np.subtract(widths.shape, 2), 0.55), 1, constant_values=0.35)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.0)
    corners = [
        cv2.cornerSubPix(smooth, corner.astype(np.float32), (window, window), (-1, -1), REFINEMENT)
        for corner, window in zip(
            grid.reshape(-1, 1, 1, 2),
            np.rint(shares * widths).clip(2).astype(int).ravel().tolist(),
            strict=True,
        )
    ]
    return np.array(corners, float).reshape(grid.shape)


def _in_order(grid: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """So that the board faces the camera and its first square is dark, however it is turned."""
    along = grid[0, -1] - grid[0, 0]
    down = grid[-1, 0] - grid[0, 0]
    if along[0] * down[1] < along[1] * down[0]:
        grid = grid[::-1]
    columns, rows = np.rint((grid[:-1, :-1] + grid[1:, 1:]) / 2).astype(int).transpose(2, 0, 1)
    shades = grey[rows, columns]
    like_the_first = np.indices(rows.shape).sum(axis=0) % 2 == 0
    return (
        grid if shades[like_the_first].mean() < shades[~like_the_first].mean() else grid[::-1, ::-1]
    )
