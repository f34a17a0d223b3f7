"""A stream made from one RGB-D scan, in which the camera pans."""

from collections.abc import Iterator

import cv2
import numpy as np

from clutter_perception.frame import Frame
from setdown.bench.moving_hand import RATE

SPEED = 0.2
"""Radians a second."""


def with_panning_camera(frame: Frame, count: int) -> Iterator[Frame]:
    """So many frames at `RATE`, of a turn about the lens. What the scan did not show has no depth."""
    assert frame.photo is not None
    camera = frame.photo.camera
    size = camera.width, camera.height
    for number in range(count):
        turn = cv2.Rodrigues(np.array([0, SPEED * (number - count / 2) / RATE, 0]))[0]
        warp = camera.matrix @ turn @ np.linalg.inv(camera.matrix)
        turned = np.nan_to_num(frame.points @ turn[2].astype(np.float32))
        depth = cv2.warpPerspective(turned, warp, size, flags=cv2.INTER_NEAREST)
        image = cv2.warpPerspective(frame.photo.image, warp, size, borderMode=cv2.BORDER_REFLECT)
        yield Frame.from_depth(depth, image, camera)
