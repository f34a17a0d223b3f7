"""What one look at the scene holds."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.pixels import as_depth, as_rgb, depth_in_metres


@dataclass(frozen=True)
class Photo:
    """A colour image at full resolution, and where it was taken from."""

    image: np.ndarray
    """uint8 RGB, (height, width, 3)."""
    camera: Camera
    transform_cloud_to_camera: np.ndarray = field(default_factory=lambda: np.eye(4))
    stamp_ns: int = 0


@dataclass(frozen=True)
class Frame:
    """A cloud in metres. Every per-point array has the leading `shape`: (rows, columns) if
    organised, else (n,).

    Points of another float type, and colours in any form that `as_rgb` takes, are converted. What
    cannot be is refused with an `InputError`.
    """

    points: np.ndarray
    """float32 (*shape, 3); NaN where there is no reading."""
    colors: np.ndarray | None = None
    """uint8 RGB (*shape, 3). Pure black means that the point has no colour: the camera did not see
    it."""
    intensity: np.ndarray | None = None
    """float32 (*shape,), in the sensor's own units."""
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """Where the sensor was. Shadows and free space depend on it."""
    up: np.ndarray | None = None
    """The unit vector against gravity, or None if it has to be found from the data."""
    floor_level: float | None = None
    """`up @ point` for a point of the floor, if that is known."""
    photo: Photo | None = None
    pixels: np.ndarray | None = None
    """float32 (*shape, 2): each point's column and row in `photo`, NaN if the camera did not see
    it. None with a photo means that the cloud is that photo's own pixel grid."""
    stamp_ns: int = 0
    frame_id: str = ""
    masks: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    """The (x, y, z, radius) of the spheres whose readings were cut out: the robot, and what it
    holds. They hide what is behind them, which a hole in the depth does not."""

    def __post_init__(self) -> None:
        convert = partial(object.__setattr__, self)
        convert("points", _as_points(self.points))
        convert("origin", _as_vector("origin", self.origin))
        if self.colors is not None:
            convert("colors", as_rgb(self.colors, self.shape))
        if self.up is not None:
            convert("up", _as_direction("up", self.up))
        if self.intensity is not None and np.shape(self.intensity) != self.shape:
            raise InputError(
                f"the intensity has the shape {np.shape(self.intensity)}, but the points {self.shape}"
            )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.points.shape[:-1]

    @property
    def is_organised(self) -> bool:
        return len(self.shape) == 2

    @classmethod
    def from_depth(
        cls,
        depth: ArrayLike,
        image: ArrayLike | None,
        camera: Camera | ArrayLike,
        depth_scale: float = 0.0,
    ) -> "Frame":
        """The frame of one RGB-D picture, in the camera's optical frame.

        Args:
            depth: (height, width), along the optical axis; 0 or NaN for no reading.
            image: RGB, RGBA or grey, registered to the depth pixel for pixel; or None.
            camera: The intrinsics that both share, or their 3x3 matrix.
            depth_scale: The metres in one unit of the depth. By default, floats are metres and
                integers are millimetres.
        """
        height, width = as_depth(depth).shape
        if not isinstance(camera, Camera):
            camera = Camera.from_matrix(camera, width, height)
            camera.check_fits_image()
        points = camera.back_project(depth_in_metres(depth, depth_scale))
        if image is None:
            return cls(points)
        colors = as_rgb(image, (height, width))
        return cls(points, colors, photo=Photo(colors, camera))


def _as_points(points: ArrayLike) -> np.ndarray:
    array = np.asarray(points)
    if array.ndim not in (2, 3) or array.shape[-1] != 3:
        raise InputError(
            f"the points have the shape {array.shape}, but must be (n, 3) or (rows, columns, 3)"
        )
    if array.dtype.kind != "f":
        raise InputError(f"the points are of type {array.dtype}, but must be floats, in metres")
    return array.astype(np.float32, copy=False)


def _as_vector(name: str, vector: ArrayLike) -> np.ndarray:
    array = np.asarray(vector)
    if array.shape != (3,) or array.dtype.kind not in "uif" or not math.isfinite(sum(array)):
        raise InputError(f"{name} is {array.tolist()}, but must be three finite numbers")
    return array if array.dtype.kind == "f" else array.astype(float)


def _as_direction(name: str, vector: ArrayLike) -> np.ndarray:
    array = _as_vector(name, vector)
    length = math.hypot(*array)
    if not length:
        raise InputError(f"{name} is 0 0 0, which is no direction")
    return array if abs(length - 1) < 1e-6 else array / length
