"""What the cells of a like colour have in common: the paper's slice histograms, taken over the
table's own slice."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.compiled import kernel

BRIGHTNESS_BINS = 12
CHROMA_BINS = 21
DARK = 12.0
"""Added to RGB before the logarithm, so that the noise of black is not taken for colour."""
RIM_WIDTH = 0.05
"""Metres. Whatever covers the middle of a table, its rim tends to be bare."""
TAPS = np.array([0.6, 1, 0.6], np.float32)


def log_colors(color: np.ndarray) -> np.ndarray:
    """Of an RGB image, (3, rows, columns): log brightness and two log chromaticities. Shade moves
    only the first."""
    red, green, blue = np.log(np.moveaxis(color, 2, 0) + np.float32(DARK), order="C")
    return np.array([(red + green + blue) / 3, red - blue, 2 * green - red - blue])


@dataclass(frozen=True)
class Palette:
    """A histogram centred on the commonest colour, with its finest bins there."""

    bins: np.ndarray
    """Of each cell."""

    @classmethod
    def of(cls, look: np.ndarray, middle: np.ndarray) -> "Palette":
        def place(channel: int, step: float, count: int, center: float) -> np.ndarray:
            offset = (look[channel] - middle[channel]) / np.float32(4 * step)
            steps = 4 * np.log(
                offset + np.sqrt(offset * offset + 1)
            )  # NumPy's arcsinh is not vectorised
            return np.clip(steps + center, 0, count - 1).astype(np.int32)

        warmth = place(1, 0.035, CHROMA_BINS, CHROMA_BINS / 2)
        greenness = place(2, 0.045, CHROMA_BINS, CHROMA_BINS / 2)
        return cls(
            (warmth * CHROMA_BINS + greenness) * BRIGHTNESS_BINS
            + place(0, 0.11, BRIGHTNESS_BINS, 6.5)
        )

    def alike(self, values: np.ndarray) -> np.ndarray:
        """For rows of values (k, n), each bin's sum over the cells of its colour: (k, bins)."""
        return _across_shades(_spread(self.bins, values))


def _across_shades(sums: np.ndarray) -> np.ndarray:
    """The histograms, spread to the neighbouring brightnesses and flattened."""
    shades = sums.reshape(-1, BRIGHTNESS_BINS)
    return cv2.filter2D(shades, -1, TAPS[None], borderType=cv2.BORDER_CONSTANT).reshape(
        len(sums), -1
    )


def _spread(bins: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's histogram, spread to the neighbouring hues."""
    shape = (CHROMA_BINS, CHROMA_BINS, BRIGHTNESS_BINS)
    sums = sum_rows(bins, values, math.prod(shape)).reshape(-1, *shape)
    return np.array(
        [cv2.sepFilter2D(each, -1, TAPS, TAPS, borderType=cv2.BORDER_CONSTANT) for each in sums]
    )


@kernel
def sum_rows(owners: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For rows of values (k, n), the sums over each of `count` owners."""
    sums = np.zeros((len(values), count), np.float32)
    for index in range(len(owners)):
        for row in range(len(values)):
            sums[row, owners[index]] += values[row, index]
    return sums
