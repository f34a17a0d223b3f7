"""The colour cue: chromaticity, which dim light leaves alone, compared under the tint that fits best."""

from itertools import product

import cv2
import numpy as np

from recognition.fused.portrait import Portrait

BINS = 16
LIGHTS = np.array(
    [
        (np.exp(warmth), 1, np.exp(-1.3 * warmth), vividness)
        for warmth, vividness in product((0, -0.07, 0.07), (1, 0.5, 0.7, 1.4))
    ]
)
"""Gains of R, G and B, and a power that undoes a camera's saturation. The first changes nothing."""
_OPPONENTS = np.array([(1, -1, 0), (1 / 3**0.5, 1 / 3**0.5, -2 / 3**0.5)]).T


def color_histograms(portrait: Portrait, lights: np.ndarray = LIGHTS) -> np.ndarray:
    """For each light, the square root of a soft histogram: a dot product is then a Bhattacharyya coefficient."""
    colors = _colors(portrait)
    chroma = _chroma((colors * lights[:, None, :3]) ** lights[:, None, 3:])
    # Finer bins near grey, where colours are pale and close together.
    chroma = chroma / np.sqrt(np.linalg.norm(chroma, axis=-1, keepdims=True) + 0.1)
    cells = np.clip((chroma + 1) * BINS, 0, 2 * BINS - 1).astype(int) @ (2 * BINS, 1)
    weights, roots = np.sqrt(colors.sum(axis=1)), []
    for each in cells:
        counts = np.bincount(each, weights, 4 * BINS**2).reshape(2 * BINS, -1)
        soft = cv2.resize(cv2.GaussianBlur(counts, (0, 0), 0.9), (BINS, BINS), interpolation=cv2.INTER_AREA)
        roots.append(np.sqrt(soft.ravel() / soft.sum()))
    return np.array(roots, np.float32)


def tones(portrait: Portrait) -> np.ndarray:
    """The mean chromaticity (2), and the log of the brightness against the highlights around."""
    colors = _colors(portrait)
    middle = np.log(np.median(colors.max(axis=1)))
    white = np.log(np.quantile(portrait.image[::4, ::4].max(axis=2), 0.95) + 4)
    return np.array([*_chroma(colors.mean(axis=0)), middle - white], np.float32)


def compare_tones(seen: np.ndarray, known: np.ndarray) -> list[float]:
    """The saturation seen, then the differences in saturation, in hue (as an arc) and in brightness."""
    ours, theirs = complex(*seen[:2]), complex(*known[:2])
    arc = abs(np.angle(ours * theirs.conjugate())) * min(abs(ours), abs(theirs))
    return [abs(ours), abs(ours) - abs(theirs), arc, seen[2] - known[2]]


def _colors(portrait: Portrait) -> np.ndarray:
    """Of some pixels away from the outline, smoothed against noise."""
    inner = cv2.erode(portrait.mask.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    colors = cv2.blur(portrait.image, (3, 3))[inner if inner.sum() > 50 else portrait.mask]
    return colors[:: 1 + len(colors) // 700] + 4.0


def _chroma(colors: np.ndarray) -> np.ndarray:
    return colors @ _OPPONENTS / colors.sum(axis=-1, keepdims=True)
