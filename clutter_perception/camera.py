"""A calibrated camera. Its frame is optical: z forward, x right, y down."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.errors import InputError

COEFFICIENT_COUNTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}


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
