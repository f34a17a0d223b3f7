"""Whether part of an outline is a thing of its own, where there is depth to tell."""

import cv2
import numpy as np

from recognition.view import disc

REACH = 6
"""Pixels to each side of the border, within which depths are compared."""
STEP = 0.015
"""Metres."""


def stands_apart(part: np.ndarray, whole: np.ndarray, depths: np.ndarray) -> bool:
    """Whether the depth steps, or is missing, along most of the border between the part and the rest
    of the whole. It does round a ball on a box, and does not round a label on a bottle.

    Args:
        part: A bool mask.
        whole: A larger one.
        depths: Metres at each of their pixels; NaN for no reading.
    """
    inner = cv2.erode(part.astype(np.uint8), disc(2)) > 0
    outer = cv2.dilate(part.astype(np.uint8), disc(2)) > 0
    rest = whole & ~outer
    border = outer & (cv2.dilate(rest.astype(np.uint8), disc(1)) > 0)
    ours, theirs = (_nearby_depth(depths, side)[border] for side in (inner, rest))
    return bool(border.any() and np.mean(np.abs(ours - theirs) < STEP) < 0.4)


def _nearby_depth(depths: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The mean of the marked readings within `REACH` of each pixel; NaN with none."""
    window = (2 * REACH + 1,) * 2
    is_read = where & np.isfinite(depths)
    counts = cv2.boxFilter(is_read.astype(np.float32), -1, window, normalize=False)
    totals = cv2.boxFilter(np.where(is_read, depths, np.float32(0)), -1, window, normalize=False)
    return totals / np.where(counts > 0.5, counts, np.nan)
