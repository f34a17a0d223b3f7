"""Colour and depth arrays as other programs hold them, turned into the forms that Setdown uses."""

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.errors import InputError

MILLIMETRE = 0.001
NO_READING = 65535
"""Beside 0, what some drivers write for a pixel that is out of range."""
SURELY_NOT_METRES = 400
"""A median depth that is too far even in centimetres."""


def as_rgb(colors: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """uint8 RGB (*shape, 3).

    Args:
        colors: Grey, RGB or RGBA, with the channels last or first. 8 or 16 bits, or floats from 0
            to 1 or to 255.
        shape: That of the pixels or points which the colours belong to.
    """
    values = np.asarray(colors)
    if values.dtype == np.uint8 and values.shape == (*shape, 3):
        return values
    if values.shape == shape:
        values = values[..., None]
    elif values.shape[:-1] != shape and values.shape[1:] == shape:
        values = np.moveaxis(values, 0, -1)
    if values.shape[:-1] != shape or values.shape[-1] not in (1, 3, 4):
        raise InputError(
            f"the colour has the shape {np.shape(colors)}, but must be {(*shape, 3)}: "
            "RGB for each pixel or point"
        )
    return np.ascontiguousarray(np.broadcast_to(_as_bytes(values[..., :3]), (*shape, 3)))


def _as_bytes(values: np.ndarray) -> np.ndarray:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "uif":
        raise InputError(f"the colour is of type {values.dtype}, but must be integers or floats")
    values = np.where(np.isfinite(values), values, 0)
    darkest = values.min(initial=0)
    brightest = values.max(initial=0)
    if values.dtype.kind == "f" and brightest < 1.01:
        white = 1
    elif values.dtype.kind == "u" and values.itemsize == 2 and brightest > 255:
        white = 65535
    else:
        white = 255
    # Floats a little over 1 are radiance, or normalised for a network.
    is_unscaled = values.dtype.kind == "f" and white == 255 and brightest < 16
    if is_unscaled or darkest < -0.01 * white or brightest > 1.01 * white:
        raise InputError(
            f"the colour runs from {darkest:g} to {brightest:g}, "
            "but must be from 0 to 1, or from 0 to 255"
        )
    return np.clip(np.rint(values * np.float32(255 / white)), 0, 255).astype(np.uint8)


def as_depth(depth: ArrayLike) -> np.ndarray:
    """The (height, width) numbers of a depth image, in its own unit."""
    values = np.asarray(depth)
    if values.ndim == 3 and 1 in (values.shape[0], values.shape[2]):
        values = values[..., 0] if values.shape[2] == 1 else values[0]
    if values.ndim != 2 or not values.size:
        raise InputError(f"the depth has the shape {values.shape}, but must be (height, width)")
    if values.dtype.kind not in "uif" or values.itemsize == 1:
        raise InputError(
            f"the depth's pixels are {values.dtype}, but must be 16-bit integers or floats: "
            "8 bits make a picture of the depth, not a measurement"
        )
    return values


def is_in_metres(depth: np.ndarray) -> bool:
    """Whether a depth image with no stated unit is taken to be, rather than in millimetres."""
    if depth.dtype.kind != "f":
        return False
    sample = depth[:: 1 + len(depth) // 30, :: 1 + len(depth) // 30]
    readings = sample[(sample > 0) & (sample < np.inf)]
    return bool(2 * np.count_nonzero(readings > SURELY_NOT_METRES) <= len(readings))


def depth_in_metres(depth: ArrayLike, scale: float = 0.0) -> np.ndarray:
    """float32 (height, width). A value that is not positive and finite is no reading.

    Args:
        depth: A depth image.
        scale: The metres in one of its units. With 0, integers are millimetres, and floats are
            metres unless they run into the hundreds.
    """
    values = as_depth(depth)
    scale = scale or (1.0 if is_in_metres(values) else MILLIMETRE)
    with np.errstate(over="ignore", invalid="ignore"):
        metres = np.divide(values, np.float32(1 / scale), dtype=np.float32)
    if values.dtype.kind != "f":
        metres[values == NO_READING] = 0
    return metres
