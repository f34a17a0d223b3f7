"""How much a picture shows of a thing at all, whatever that thing is.

A scrap of background that the depth cut out has few pixels, no detail and an outline that follows no
edge in the picture. It is about as like a plain object as that object's own poor sightings are.
"""

import cv2
import numpy as np

from recognition.fused.canonical_crop import CanonicalCrop

COUNT = 6
BAND = 6
"""Pixels of the canonical crop to each side of the outline, whose colours are compared."""
CLEAR_EDGE = 0.12
"""A difference in colour, as a share of the brightness, that is an edge and not noise."""
DARK = 25.0
"""Levels of RGB, below which differences are mostly noise."""


def visibility(canonical_crop: CanonicalCrop) -> np.ndarray:
    """The usual contrast across the outline, and the share of the outline that has any; then logs of
    the photo's pixels on the thing and across its thickest part, of its detail and of its
    brightness."""
    mask = canonical_crop.mask.astype(np.uint8)
    image = canonical_crop.image.astype(np.float32)
    contrast = outline_contrast(image, mask, BAND)
    thickness = 2 * cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 3).max()
    colors = cv2.blur(image, (3, 3))[canonical_crop.mask][::4]
    brightness = colors.max(axis=1).mean() + DARK
    measures = (
        min(mask.sum() / canonical_crop.enlargement**2, 5000),
        min(thickness / canonical_crop.enlargement, 50),
        colors.std(axis=0).max() / brightness + 0.02,
        min(brightness, 4 * DARK),
    )
    edges = min(np.median(contrast), 3 * CLEAR_EDGE), (contrast > CLEAR_EDGE).mean()
    return np.array([*edges, *np.log(measures)], np.float32)


def outline_contrast(image: np.ndarray, mask: np.ndarray, band: int) -> np.ndarray:
    """At each pixel of the mask's outline: how far the colours within `band` pixels inside it differ
    from those outside, as a share of their brightness."""
    mask = mask.astype(np.uint8)
    outline = mask > cv2.erode(mask, np.ones((3, 3), np.uint8), borderValue=(0,))
    inside, outside = (_nearby_mean(image, side, band)[outline] for side in (mask, 1 - mask))
    return np.abs(inside - outside).max(axis=1) / (np.maximum(inside, outside).max(axis=1) + DARK)


def _nearby_mean(image: np.ndarray, where: np.ndarray, band: int) -> np.ndarray:
    """At each pixel, the mean colour of those within `band` that are marked."""
    window = (2 * band + 1,) * 2
    weights = where.astype(np.float32)
    totals = cv2.blur(image * weights[..., None], window)
    return totals / (cv2.blur(weights, window)[..., None] + 1e-6)
