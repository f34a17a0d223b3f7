"""Scans whose axes are not those of the frame that they name.

A camera has two frames: the optical one looks along z, and the body's along x. Simulators such as
Gazebo stamp their clouds and images with either, whichever way the points lie. TF would then turn
the scan on its side.
"""

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.plausibility.readings import is_a_picture, lies_ahead

ROTATION_OPTICAL_TO_BODY = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


def true_axes(frame: Frame) -> tuple[str, np.ndarray] | None:
    """A name for the frame that the points are really in, and the rotation from it to the frame that
    they name; or None if the two are the same. The frame's `up` must be that which TF gives."""
    if frame.origin.any():
        return None
    if "optical" in frame.frame_id.lower():
        if lies_ahead(frame, axis=0):
            return f"{frame.frame_id}_x_forward", ROTATION_OPTICAL_TO_BODY.T
    elif frame.up is not None and _is_upright_body(frame.up):
        # Lying along z is not enough: so does a table over a frame on the floor.
        is_camera_view = lies_ahead(frame, axis=2) and is_a_picture(frame)
        if is_camera_view:
            return f"{frame.frame_id}_z_forward", ROTATION_OPTICAL_TO_BODY
    return None


def _is_upright_body(up: np.ndarray) -> bool:
    """An optical frame with this up would lie on its side and look upward, at no table's top."""
    return bool(abs(up[1]) < 0.2 and up[2] > -0.1)
