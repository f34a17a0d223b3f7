"""The colour cue: chromaticity, which dim light leaves alone, compared under the tint that fits
best."""

from itertools import product

import cv2
import numpy as np

from recognition.fused.canonical_crop import CanonicalCrop

BINS = 16
_TINTS = ((0, 0), (-0.07, 0), (0.07, 0), (-0.15, 0), (0.15, 0), (0, -0.08), (0, 0.08))
"""Logs of warmth and of green."""
_VIVIDNESS = (1, 0.5, 0.7, 1.4)
LIGHTS = np.array(
    [
        (*np.exp([warmth, green, -1.3 * warmth]), power)
        for (warmth, green), power in product(_TINTS, _VIVIDNESS)
    ],
    np.float32,
)
"""Gains of R, G and B, and a power that undoes a camera's saturation. The first changes nothing."""
USUAL_LIGHTS = slice(3 * len(_VIVIDNESS))
_OPPONENTS = np.array([(1, -1, 0), (1 / 3**0.5, 1 / 3**0.5, -2 / 3**0.5)], np.float32)
_SOFTEN = cv2.GaussianBlur(np.eye(2 * BINS), (1, 9), 0.9).reshape(BINS, 2, -1).mean(axis=1)
"""Blurs fine bins and halves their number."""


def color_histograms(canonical_crop: CanonicalCrop, lights: np.ndarray = LIGHTS) -> np.ndarray:
    """For each light, the square root of a soft histogram: a dot product is then a Bhattacharyya
    coefficient."""
    colors = _colors(canonical_crop)
    chroma = _chroma(np.exp(np.log(colors * lights[:, :3, None]) * lights[:, 3:, None]))
    # Finer bins near grey, where colours are pale and close together.
    chroma /= np.sqrt(np.sqrt((chroma * chroma).sum(axis=1, keepdims=True)) + 0.1)
    places = np.clip((chroma + 1) * BINS, 0, 2 * BINS - 1).astype(int)
    cells = (np.arange(len(lights))[:, None] * 2 * BINS + places[:, 0]) * 2 * BINS + places[:, 1]
    weights = np.tile(np.sqrt(colors.sum(axis=0)), len(lights))
    counts = np.bincount(cells.ravel(), weights, len(lights) * 4 * BINS**2).reshape(
        -1, 2 * BINS, 2 * BINS
    )
    soft = (_SOFTEN @ counts @ _SOFTEN.T).reshape(len(lights), -1)
    return np.sqrt(soft / soft.sum(axis=1, keepdims=True)).astype(np.float32)


def tones(canonical_crop: CanonicalCrop) -> np.ndarray:
    """The mean chromaticity (2), and the log of the brightness against the highlights around."""
    colors = _colors(canonical_crop)
    middle = np.log(np.median(colors.max(axis=0)))
    white = np.log(np.quantile(canonical_crop.image[::4, ::4].max(axis=2), 0.95) + 4)
    return np.array(
        [*_chroma(colors.mean(axis=1, keepdims=True))[:, 0], middle - white], np.float32
    )


def compare_tones(seen: np.ndarray, known: np.ndarray) -> list[float]:
    """The saturation seen, then the differences in saturation, in hue (as an arc) and in
    brightness."""
    ours = complex(*seen[:2])
    theirs = complex(*known[:2])
    arc = abs(np.angle(ours * theirs.conjugate())) * min(abs(ours), abs(theirs))
    return [abs(ours), abs(ours) - abs(theirs), arc, seen[2] - known[2]]


def _colors(canonical_crop: CanonicalCrop) -> np.ndarray:
    """(3, n), of some pixels away from the outline, smoothed against noise."""
    inner = cv2.erode(canonical_crop.mask.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    where = np.flatnonzero(inner if inner.sum() > 50 else canonical_crop.mask)
    colors = cv2.blur(canonical_crop.image, (3, 3)).reshape(-1, 3)[where[:: 1 + len(where) // 700]]
    return colors.T.astype(np.float32, order="C") + 4


def _chroma(colors: np.ndarray) -> np.ndarray:
    """From (..., 3, n) to (..., 2, n)."""
    return _OPPONENTS @ colors / colors.sum(axis=-2, keepdims=True)
