"""One object seen from one side. A library keeps views, and each segment of a scene is cut out as
one."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from clutter_perception.camera import Camera

MARGIN = 24
"""Pixels of background kept round the object, so that features on its outline can be described."""


@dataclass(frozen=True)
class View:
    image: np.ndarray
    """uint8 RGB: the object and a little of its background."""
    mask: np.ndarray
    """bool, of the image's size: the object."""
    points: np.ndarray
    """float32 (n, 3): its depth readings, in metres in the camera's frame. A plain photograph has
    none."""
    camera: Camera
    """Of the cropped image."""
    up: np.ndarray
    """The unit vector against gravity, in the camera's frame."""
    rendered: bool = False
    """Whether it was drawn from a mesh, and not photographed."""

    @property
    def has_depth(self) -> bool:
        return len(self.points) > 0

    @property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY)

    def cropped(self) -> "View":
        """Without the background that is farther than `MARGIN` from the object."""
        rows, columns = np.nonzero(self.mask)
        window = window_round(np.column_stack([columns, rows]), self.camera)
        return replace(
            self,
            image=self.image[window],
            mask=self.mask[window],
            camera=crop_camera(self.camera, window),
        )


Window = tuple[slice, slice]
"""Rows and columns of an image."""


def window_round(pixels: np.ndarray, camera: Camera, margin: int = MARGIN) -> Window:
    """The part of the camera's image that holds these (column, row) pairs, with a margin."""
    columns, rows = (
        slice(max(int(each.min()) - margin, 0), min(int(each.max()) + margin + 1, size))
        for each, size in zip(pixels.T, (camera.width, camera.height), strict=True)
    )
    return rows, columns


def crop_camera(camera: Camera, window: Window) -> Camera:
    rows, columns = window
    width = columns.stop - columns.start
    height = rows.stop - rows.start
    return replace(
        camera, width=width, height=height, cx=camera.cx - columns.start, cy=camera.cy - rows.start
    )


def disc(radius: int) -> np.ndarray:
    """A round structuring element."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
