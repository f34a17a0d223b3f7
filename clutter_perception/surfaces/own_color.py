"""Which cells of a level patch have the colour of the thing that a point is on."""

import cv2
import numpy as np

from clutter_perception.surfaces.outlines import grow, solid_parts

SAME_HUE = 0.1
SAME_BRIGHTNESS = 0.45
"""Differences of logarithms within which two cells have one colour, in light or in shade."""
EDGE = 0.07
"""The share of their brightness by which a cell on an edge differs from the mean around it."""
PLAIN = 0.6
"""The share of the cells around the point that have one colour, if the thing is plain."""
TRAY_SHARE = 0.15
"""The largest share of what was taken for the table that may really be the thing."""
AROUND = 0.07
"""Metres from the point to those cells."""
PATTERN = 0.03
"""Metres over which the colour of a thing that is not plain is averaged. A larger figure in its
print cannot be told from a slip of paper, and is clutter."""
FLUSH, ENCLOSED = 0.004, 0.75
"""Metres, and the share of a sheet's outline along which what it lies on shows within those."""


def own_colored(
    region: np.ndarray,
    colors: np.ndarray,
    distances: np.ndarray,
    heights: np.ndarray,
    cell_size: float,
) -> np.ndarray:
    """The part of a region that is the thing. It ends where its colour does, which parts a mat from
    the newspaper that touches it, and from the letter that lies on it.

    Args:
        region: bool: the cells on one level.
        colors: Each cell's mean RGB.
        distances: Each cell's, across the level from the point, in metres.
        heights: Each cell's, over the level.
        cell_size: Metres.
    """
    around = region & (distances < AROUND)
    if not around.any():
        return region
    pattern = 1 + 2 * round(PATTERN / (2 * cell_size))
    patch = nearest_patch(_colored_like(around, region, colors, pattern), distances)
    ring = grow(patch, 9) & ~grow(patch, 3)
    if not ring.any():
        return patch
    is_flush = region & (np.abs(heights - np.median(heights[patch])) < FLUSH)
    if is_flush[ring].mean() < ENCLOSED:
        return patch
    rest = region & ~patch  # The point is on a sheet, amid the thing.
    return nearest_patch(_colored_like(ring & rest, rest, colors, pattern), distances)


def unlike_table(is_table: np.ndarray, colors: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The cells with the colour of the thing at the point, unless the table has that too. Part of a
    large plain tray may pass for the table."""
    around = ~is_table & (distances < AROUND)
    if not around.any() or not is_table.any():
        return np.zeros_like(is_table)
    is_alike = _has_color(colors, np.median(colors[around], axis=0))
    return is_alike & (is_alike[is_table].mean() < TRAY_SHARE)


def nearest_patch(mask: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The connected part that has most cells near the point."""
    count, patches = solid_parts(mask)
    is_solid = patches > 0
    nearness = np.exp(-np.square(distances[is_solid] / AROUND))
    return is_solid & (patches == np.bincount(patches[is_solid], nearness, count).argmax())


def mean_around(image: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray:
    """The mean of the masked cells in a square around each, for an image (rows, columns, k)."""
    sums = cv2.blur(np.where(mask[..., None], image, 0).astype(np.float32), (side, side))
    counts = cv2.blur(mask.astype(np.float32), (side, side))
    return np.atleast_3d(sums) / np.maximum(counts, 1e-3)[..., None]


def _colored_like(
    sample: np.ndarray, region: np.ndarray, colors: np.ndarray, pattern: int
) -> np.ndarray:
    """The region's cells that have the colour of most in the sample. If those have no one colour,
    it is averaged over squares of `pattern` cells."""
    is_alike = _has_color(colors, np.median(colors[sample], axis=0))
    if is_alike[sample].mean() < PLAIN:
        averaged = mean_around(colors, region, pattern)
        is_alike = _has_color(averaged, np.median(averaged[sample], axis=0))
    return _with_gradual(region & is_alike, region, colors)


def _with_gradual(own: np.ndarray, region: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """The cells `own`, and the parts of the region that they fade into. Soft shade and glare set in
    little by little, but a sheet has an edge."""
    colors = cv2.patchNaNs(colors.astype(np.float32))
    smooth = cv2.blur(colors, (3, 3))
    levels = np.maximum(smooth, smooth.mean(axis=-1, keepdims=True)) + 20
    is_edge = (np.abs(colors - smooth) > EDGE * levels).any(axis=-1)
    count, parts = solid_parts(region & ~grow(is_edge, 3))
    is_joined = np.bincount(parts[own], minlength=count) >= 9
    return own | region & grow(is_joined[parts] & (parts > 0), 3)


def _has_color(colors: np.ndarray, color: np.ndarray) -> np.ndarray:
    ratios = np.log((colors + 20) / (color + 20))
    brightness = ratios.mean(axis=-1)
    hue = np.abs(ratios - brightness[..., None]).max(axis=-1)
    return (hue < SAME_HUE) & (np.abs(brightness) < SAME_BRIGHTNESS)
