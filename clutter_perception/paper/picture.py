"""An image for any coloured frame, with each point's place in it."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from clutter_perception.frame import Frame
from clutter_perception.surfaces.range_image import to_range_image

PIXEL_ANGLE = 1 / 362
"""Radians. A cloud that came with no image is drawn at the resolution of the authors' camera."""
LARGEST_ZOOM = 4


def picture_of(frame: Frame, colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An RGB image, and each point's int (column, row) in it: (n, 2), with -1 for a point that it
    does not show."""
    if frame.photo is not None and frame.pixels is not None:
        pixels = np.rint(np.nan_to_num(frame.pixels.reshape(-1, 2), nan=-1)).astype(int)
        return frame.photo.image, np.minimum(pixels, np.array(frame.photo.image.shape[1::-1]) - 1)
    if frame.is_organised and min(frame.shape) > 1:
        return colors, np.indices(frame.shape)[::-1].reshape(2, -1).T
    return _drawn(frame, colors)


def _drawn(frame: Frame, colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cloud as the sensor saw it."""
    range_image = to_range_image(frame)
    seen = range_image.cell_of_point >= 0
    cells = range_image.cell_of_point[seen]
    colors = colors.reshape(-1, 3)[seen].T
    sums = np.dstack(
        [
            np.bincount(cells, channel, range_image.counts.size).reshape(range_image.shape)
            for channel in colors
        ]
    )
    gaps, nearest = distance_transform_edt(range_image.counts == 0, return_indices=True)
    image = (
        sums[tuple(nearest)]
        / np.maximum(range_image.counts[tuple(nearest)], 1)[..., None]
        * (gaps < 2)[..., None]
    )
    zoom = int(np.clip(round(range_image.angle / PIXEL_ANGLE), 1, LARGEST_ZOOM))
    pixels = np.full((len(seen), 2), -1)
    pixels[seen] = (
        np.column_stack(np.unravel_index(cells, range_image.shape)[::-1]) * zoom + zoom // 2
    )
    return cv2.resize(np.rint(image).astype(np.uint8), None, fx=zoom, fy=zoom), pixels
