"""A plain photograph as a view for a library."""

import cv2
import numpy as np

from clutter_perception.camera import Camera
from recognition.view import View

PHONE_FOCAL = 0.8
"""A phone's usual focal length, as a share of the picture's longer side."""
MOST_ACROSS = 320
"""Pixels that are kept along the object's longer side."""


def photograph_view(image: np.ndarray, mask: np.ndarray) -> View:
    """Of the object that the bool mask marks in an upright RGB photograph. It has no points."""
    _, _, *sides = cv2.boundingRect(mask.astype(np.uint8))
    if (shrink := MOST_ACROSS / max(sides)) < 1:
        image, cover = (
            cv2.resize(each, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            for each in (image, mask.astype(np.float32))
        )
        mask = cover >= cover.max() / 2
    height, width = mask.shape
    focal = PHONE_FOCAL * max(width, height)
    camera = Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
    return View(image, mask, np.zeros((0, 3), np.float32), camera, np.array([0.0, -1, 0])).cropped()
