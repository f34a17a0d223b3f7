"""What the cells of a like colour have in common: the paper's slice histograms, taken over the table's own slice."""

from dataclasses import dataclass

import cv2
import numpy as np

BRIGHTNESS_BINS, CHROMA_BINS = 12, 21


@dataclass(frozen=True)
class Palette:
    """A histogram centred on the commonest colour, with its finest bins there."""

    bins: np.ndarray
    """Of each cell."""

    @classmethod
    def of(cls, look: np.ndarray, middle: np.ndarray) -> "Palette":
        def place(channel: int, step: float, count: int, center: float) -> np.ndarray:
            steps = 4 * np.arcsinh((look[channel] - middle[channel]) / np.float32(4 * step))
            return np.clip(steps + center, 0, count - 1).astype(np.int32)

        warmth, greenness = place(1, 0.035, CHROMA_BINS, CHROMA_BINS / 2), place(2, 0.045, CHROMA_BINS, CHROMA_BINS / 2)
        return cls((warmth * CHROMA_BINS + greenness) * BRIGHTNESS_BINS + place(0, 0.11, BRIGHTNESS_BINS, 6.5))

    def totals(self, values: np.ndarray | None) -> np.ndarray:
        """(2, n): each cell's sum of the values over cells of its colour, and over those of its hue in any shade."""
        shape = (CHROMA_BINS, CHROMA_BINS, BRIGHTNESS_BINS)
        sums: np.ndarray = np.bincount(self.bins, values, np.prod(shape)).astype(np.float32).reshape(shape)
        taps = np.array([0.6, 1, 0.6], np.float32)
        sums = cv2.sepFilter2D(sums, -1, taps, taps, borderType=cv2.BORDER_CONSTANT)
        alike = cv2.filter2D(sums.reshape(-1, BRIGHTNESS_BINS), -1, taps[None], borderType=cv2.BORDER_CONSTANT)
        return np.array([alike.take(self.bins), sums.sum(axis=2).take(self.bins // BRIGHTNESS_BINS)])
