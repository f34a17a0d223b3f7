"""What one look at the scene holds."""

from dataclasses import dataclass, field

import numpy as np

from clutter_perception.camera import Camera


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
    organised, else (n,)."""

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

    @property
    def shape(self) -> tuple[int, ...]:
        return self.points.shape[:-1]

    @property
    def is_organised(self) -> bool:
        return len(self.shape) == 2

    @classmethod
    def from_depth(cls, depth: np.ndarray, image: np.ndarray | None, camera: Camera) -> "Frame":
        """The frame of one RGB-D picture, in the camera's optical frame.

        Args:
            depth: (height, width), in metres along the optical axis; 0 or NaN for no reading.
            image: uint8 RGB, registered to the depth pixel for pixel; or None.
            camera: The intrinsics that both share.
        """
        return cls(
            camera.back_project(depth), image, photo=None if image is None else Photo(image, camera)
        )
