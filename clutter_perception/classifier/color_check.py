"""Whether a scan's colour can be believed. Only colour shows paper, so without it no spot is safe."""

import cv2
import numpy as np

from clutter_perception.classifier.semantic_head import as_image
from clutter_perception.classifier.semantic_map import SemanticMap, class_chances, pixel_indices
from clutter_perception.frame import Frame
from clutter_perception.semantics import Semantic
from clutter_perception.surfaces.range_image import RangeImage

NO_COLOR = "the scan has no colour"
DARKEST = 16
"""Levels of RGB that the brightest hundredth of a usable picture exceeds."""
BLOWN_OUT = 252
MOST_BLOWN_OUT = 0.9
"""The share of a picture that may be at that level in all of R, G and B."""
SHRINK = 4
"""Pixels of the backbone's picture along a pixel of the edge maps."""
SEARCH = 24
SLACK = 2
"""Pixels of the edge maps: the farthest shift that is tried, and the most that counts as none."""
JUMP = 0.02
"""The share of the range by which the depth must step or bend to be an edge."""
OUTLINE_WEIGHT = 0.5
FEWEST_EDGES = 300
CLEARLY, MARGIN = 1.25, 0.02
"""A rival fit must be so many times as good as the given one, and this much more."""
HOLE = np.float32(1e6)
TURNS = {-1: "upside down", 0: "mirrored top to bottom", 1: "mirrored left to right"}


def exposure_fault(frame: Frame) -> str:
    """What is wrong with the exposure of a frame that has `colors`, or ''."""
    assert frame.colors is not None
    pixels = (frame.colors if frame.photo is None else frame.photo.image).reshape(-1, 3)
    sample = pixels[:: 1 + 2 * (len(pixels) // 3000)]
    if not sample.any():
        return NO_COLOR if frame.photo is None else "the colour picture is black"
    if np.quantile(sample, 0.99) < DARKEST:
        return "the colour picture is black"
    if blown_out(sample[sample.any(axis=1)]).mean() > MOST_BLOWN_OUT:
        return "the colour picture is blown out"
    return ""


def blown_out(colors: np.ndarray) -> np.ndarray:
    """Which of the RGB colours (..., 3) are clipped to white."""
    return np.minimum(np.minimum(colors[..., 0], colors[..., 1]), colors[..., 2]) >= BLOWN_OUT


def registration_fault(image: np.ndarray, range_image: RangeImage, semantics: SemanticMap) -> str:
    """Says so if the depth's edges fit the picture's clearly better somewhere else; or ''.

    Args:
        image: The backbone's picture.
        range_image: The depth.
        semantics: What the picture shows, and where each cell of the depth should show in it.
    """
    color_edges = _picture_edges(image, semantics.logits)
    depth_edges = _depth_edges(range_image, semantics.coordinates, color_edges.shape[:2])
    count = float(depth_edges.sum())
    if count < FEWEST_EDGES:
        return ""
    padded = np.pad(color_edges, [(SEARCH, SEARCH), (SEARCH, SEARCH), (0, 0)])
    fits = cv2.matchTemplate(padded, depth_edges, cv2.TM_CCORR) / count
    distances = np.abs(np.indices(fits.shape) - SEARCH).max(axis=0)
    rivals = {
        how: float(np.vdot(cv2.flip(color_edges, code), depth_edges)) / count
        for code, how in TURNS.items()
    }
    rivals["shifted, or of another moment"] = fits[distances > SLACK + 1].max()
    how = max(rivals, key=rivals.__getitem__)
    if rivals[how] <= CLEARLY * fits[distances <= SLACK].max() + MARGIN:
        return ""
    return f"the colour picture does not fit the depth: it seems to be {how}"


def _picture_edges(image: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """(rows, columns, 2): how much more the picture changes across and down than it does nearby.

    The outlines of what the head takes for objects count too. A patterned cloth has edges of
    colour everywhere, and none of those.
    """
    small = cv2.resize(image, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
    light = np.sqrt(small.astype(np.float32))
    standing = class_chances(as_image(logits))[..., Semantic.STANDING]
    standing = cv2.resize(standing, small.shape[1::-1])
    edges = []
    for dx in (1, 0):
        change = np.abs(cv2.Sobel(light, -1, dx, 1 - dx)) @ np.ones(3, np.float32)
        outline = np.abs(cv2.Sobel(standing, -1, dx, 1 - dx))
        edges.append(np.log(change + np.float32(3)) + OUTLINE_WEIGHT * outline)
    stacked = np.dstack(edges)
    return stacked - cv2.blur(stacked, (11, 11))


def _depth_edges(
    range_image: RangeImage, coordinates: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """(rows, columns, 2): 1 where the depth steps or bends, across and down the picture."""
    is_read = (range_image.counts > 0) & np.isfinite(coordinates[..., 0])
    pixels = pixel_indices(coordinates[is_read], *shape)
    counts = np.bincount(pixels, minlength=shape[0] * shape[1]).reshape(shape)
    sums = np.bincount(pixels, 1 / range_image.ranges[is_read], counts.size).reshape(shape)
    nearness = (sums / np.maximum(counts, 1)).astype(np.float32)
    # A hole beside an object is its shadow, and belongs to what is behind.
    farthest = cv2.erode(np.where(counts, nearness, HOLE), np.ones((5, 5), np.uint8))
    nearness = np.where(counts, nearness, np.where(farthest < HOLE, farthest, np.float32(np.nan)))
    least = JUMP + 3 * min(range_image.noise, 0.1) * nearness
    edges = []
    for dx in (1, 0):
        bends = np.abs(cv2.Sobel(nearness, -1, 2 * dx, 2 - 2 * dx, ksize=1))
        edges.append(bends > least * nearness)
    return np.dstack(edges).astype(np.float32)
