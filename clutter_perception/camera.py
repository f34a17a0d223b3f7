"""A calibrated camera. Its frame is optical: z forward, x right, y down."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.compiled import kernel
from clutter_perception.errors import InputError

COEFFICIENT_COUNTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
RADIAL_NAMES = ("plumb", "rational", "brown", "radtan", "radial", "opencv", "pinhole", "none")
FISHEYE_NAMES = ("equi", "fisheye", "kannala")
"""Parts of the names that drivers and calibrators give those models."""
FARTHEST_CENTER = 0.115
"""From the image's middle to the principal point, as a share of its side. Real cameras keep within
0.1, and the nearest two resolutions (640 and 848 wide) are 0.12 apart."""
FOCAL_LENGTHS = 0.15, 10.0
"""The least and the most, in image widths: views of about 150 and 6 degrees."""


@dataclass(frozen=True)
class Camera:
    """Pinhole intrinsics in pixels, with lens distortion as in `sensor_msgs/CameraInfo`."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        if not np.isfinite([self.fx, self.fy, self.cx, self.cy, *self.distortion]).all():
            raise InputError("the camera's calibration holds a value that is not a finite number")
        if self.fx <= 0 or self.fy <= 0:
            raise InputError(
                f"the camera is not calibrated: its focal length is {self.fx} by {self.fy}"
            )
        if self.is_distorted and len(self.distortion) not in COEFFICIENT_COUNTS.get(self.model, ()):
            raise InputError(
                f"distortion model {self.model!r} with {len(self.distortion)} coefficients is none of "
                "plumb_bob (5), rational_polynomial (8) and equidistant (4)"
            )

    @classmethod
    def from_matrix(
        cls, matrix: ArrayLike, width: int, height: int, distortion: ArrayLike = (), model: str = ""
    ) -> "Camera":
        """The camera of a matrix, as other programs give it.

        Args:
            matrix: 3x3, or its nine numbers row by row, or the corner of a 3x4 or 4x4 matrix.
            width: Of the images, in pixels.
            height: Likewise.
            distortion: The coefficients in OpenCV's order. Zeros may follow them.
            model: Any usual name of the distortion model. With none, it is OpenCV's.
        """
        if width <= 0 or height <= 0:
            raise InputError(f"the camera is calibrated for {width}x{height} pixels")
        (fx, _, cx), (_, fy, cy), _ = _as_matrix(matrix).tolist()
        return cls(width, height, fx, fy, cx, cy, *_as_lens(distortion, model))

    def check_fits_image(self, off_center: bool = False) -> None:
        """Refuses a matrix that is not of an image of this size. With `off_center`, the principal
        point may be anywhere."""
        size = f"{self.width}x{self.height}"
        shift = max(
            abs((self.cx + 0.5) / self.width - 0.5), abs((self.cy + 0.5) / self.height - 0.5)
        )
        if shift > FARTHEST_CENTER and not off_center:
            raise InputError(
                f"the camera matrix is of another resolution: its principal point ({self.cx:g}, {self.cy:g}) "
                f"is the middle of about {2 * self.cx + 1:.0f}x{2 * self.cy + 1:.0f} pixels, not of {size}; "
                "give the right calibration, or --off-center if the image is cropped"
            )
        shortest, longest = (self.width * widths for widths in FOCAL_LENGTHS)
        if not shortest < self.fx < longest or not 0.5 < self.fx / self.fy < 2:
            raise InputError(
                f"the camera matrix has a focal length of {self.fx:g} by {self.fy:g}, which no {size} "
                "camera has: it must be in pixels, at that resolution"
            )

    @property
    def is_distorted(self) -> bool:
        return any(self.distortion)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def rays(self) -> np.ndarray:
        """Each pixel's direction, scaled to z = 1: float32 (height, width, 3), shared and
        read-only."""
        return _rays(self)

    def back_project(self, depth: np.ndarray) -> np.ndarray:
        """The organised float32 cloud of a depth image in metres. A pixel with no positive, finite
        depth is NaN."""
        if depth.shape != (self.height, self.width):
            raise InputError(
                f"the depth image is {depth.shape[1]}x{depth.shape[0]}, "
                f"but the camera is calibrated for {self.width}x{self.height}"
            )
        metres = np.require(depth, np.float32, ["C", "W"])
        return _along_rays(self.rays().reshape(-1), metres.reshape(-1)).reshape(*depth.shape, 3)

    def project(self, points: np.ndarray) -> np.ndarray:
        """The (column, row) of each point (..., 3), as float32. NaN for a point that is out of
        view."""
        flat = points.reshape(-1, 3).astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            slopes = np.where(flat[:, 2:] > 0, flat[:, :2] / flat[:, 2:], np.nan)
        pixels = slopes * (self.fx, self.fy) + (self.cx, self.cy)
        if self.is_distorted:
            # Far outside the view a lens polynomial folds back into the image.
            within = np.hypot(*slopes.T) <= 1.01 * _widest_slope(self)
            pixels[~within] = np.nan
            if within.any():
                lens = (
                    cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
                )
                found, _ = lens(
                    flat[None, within],
                    np.zeros(3),
                    np.zeros(3),
                    self.matrix,
                    np.array(self.distortion),
                )
                pixels[within] = found.reshape(-1, 2)
        pixels = pixels.astype(
            np.float32
        )  # first, or one just inside the border could round to outside it
        inside = np.all(
            (pixels > -0.5) & (pixels < (self.width - 0.5, self.height - 0.5)),
            axis=1,
            keepdims=True,
        )
        return np.where(inside, pixels, np.float32(np.nan)).reshape(*points.shape[:-1], 2)


def _as_matrix(matrix: ArrayLike) -> np.ndarray:
    try:
        numbers = np.array(matrix, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the camera matrix must hold numbers: {error}") from error
    if numbers.size not in (9, 12, 16):
        raise InputError(f"the camera matrix holds {numbers.size} numbers, but must hold 3 x 3")
    square = numbers.reshape(-1, 3 if numbers.size == 9 else 4)[:3, :3]
    if square[2, :2].any() and not square[:2, 2].any():
        raise InputError(
            "the camera matrix is written by columns, with the principal point in its last row: transpose it"
        )
    if square[1, 0] or square[2, :2].any() or square[2, 2] not in (0, 1):
        raise InputError(
            f"the camera matrix is {square.ravel().tolist()}, but must be in the order fx 0 cx 0 fy cy 0 0 1"
        )
    return square


def _as_lens(distortion: ArrayLike, model: str) -> tuple[tuple[float, ...], str]:
    """The coefficients and the model's name in ROS. OpenCV's models differ only in their count."""
    given = np.asarray(distortion, float).ravel()
    used = np.trim_zeros(given, "b").tolist()
    if not used:
        return (), model if model in COEFFICIENT_COUNTS else "plumb_bob"
    if any(name in model.lower() for name in FISHEYE_NAMES):
        forms = [(4, "equidistant")]
    elif not model or any(name in model.lower() for name in RADIAL_NAMES):
        longer = COEFFICIENT_COUNTS["rational_polynomial"]
        forms = [(5, "plumb_bob"), *((count, "rational_polynomial") for count in longer)]
    else:
        forms = []
    for count, name in forms:
        if len(used) <= count:
            return (*used, *[0.0] * (count - len(used))), name
    return tuple(given.tolist()), model  # which Camera refuses


@kernel
def _along_rays(rays: np.ndarray, depth: np.ndarray) -> np.ndarray:
    xyz = np.empty(len(rays), np.float32)
    for index in range(len(depth)):
        metres = (
            depth[index] if (depth[index] > 0) & (depth[index] < np.inf) else np.float32(np.nan)
        )
        for axis in range(3):
            xyz[3 * index + axis] = metres * rays[3 * index + axis]
    return xyz


@lru_cache(maxsize=8)
@np.errstate(over="ignore")
def _rays(camera: Camera) -> np.ndarray:
    pixels = np.stack(
        np.meshgrid(np.arange(camera.width), np.arange(camera.height)), axis=-1
    ).astype(np.float64)
    if camera.is_distorted:
        lens = cv2.fisheye.undistortPoints if camera.model == "equidistant" else cv2.undistortPoints
        slopes = lens(pixels.reshape(-1, 1, 2), camera.matrix, np.array(camera.distortion)).reshape(
            pixels.shape
        )
    else:
        slopes = (pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    rays = np.dstack([slopes, np.ones(pixels.shape[:2])]).astype(np.float32)
    rays.setflags(write=False)
    return rays


@lru_cache(maxsize=8)
def _widest_slope(camera: Camera) -> float:
    return float(np.linalg.norm(camera.rays()[..., :2], axis=-1).max())
