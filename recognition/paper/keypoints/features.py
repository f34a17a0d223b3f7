"""Keypoints, and the three detectors that find them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognition.view import View, disc

MOST_KEYPOINTS = 3000
"""The strongest in an image. A carpet would give tens of thousands."""
OUTLINE_REACH = 3
"""Pixels outside an object's mask within which a keypoint still belongs to it."""


@dataclass(frozen=True)
class Keypoints:
    places: np.ndarray
    """(n, 4): column, row, scale in pixels, and angle in radians from the x axis toward y."""
    descriptors: np.ndarray
    """float32 (n, d)."""

    def __len__(self) -> int:
        return len(self.places)

    @property
    def xy(self) -> np.ndarray:
        return self.places[:, :2]

    def select(self, which: np.ndarray | slice) -> "Keypoints":
        return Keypoints(self.places[which], self.descriptors[which])

    def shifted(self, columns: float, rows: float) -> "Keypoints":
        return Keypoints(self.places + np.array([columns, rows, 0, 0]), self.descriptors)

    @classmethod
    def joined(cls, parts: Sequence["Keypoints"]) -> "Keypoints":
        return cls(
            np.concatenate([p.places for p in parts]),
            np.concatenate([p.descriptors for p in parts]),
        )


@dataclass(frozen=True)
class Detector:
    cache_name: str
    detect: Callable[[np.ndarray], Keypoints]
    """From a grey image."""

    def on_object(self, view: View) -> Keypoints:
        found = self.detect(view.grey)
        return found.select(
            lie_on(cv2.dilate(view.mask.astype(np.uint8), disc(OUTLINE_REACH)), found.xy)
        )


def lie_on(mask: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Whether each (column, row) is on the mask. One that is outside the image, or NaN, is not."""
    x, y = xy.T
    inside = (x > -0.5) & (y > -0.5) & (x < mask.shape[1] - 0.5) & (y < mask.shape[0] - 0.5)
    columns, rows = np.rint(xy[inside]).astype(int).T
    inside[inside] = mask[rows, columns] > 0
    return inside


def _sift(grey: np.ndarray) -> Keypoints:
    found, descriptors = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.02).detectAndCompute(
        grey, None
    )
    if not found:
        return Keypoints(np.zeros((0, 4)), np.zeros((0, 128), np.float32))
    return Keypoints(
        np.array([(*k.pt, k.size / 2, np.radians(k.angle)) for k in found]), descriptors
    )


def _surf(grey: np.ndarray) -> Keypoints:
    from recognition.paper.keypoints.surf import surf  # Numba is slow to import.

    return Keypoints(*surf(grey, threshold=0.0002, most=MOST_KEYPOINTS))


def _fine_surf(grey: np.ndarray) -> Keypoints:
    """From half the scale: on the image at twice its size."""
    found = _surf(cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR))
    return Keypoints(found.places * (0.5, 0.5, 0.5, 1) - (0.25, 0.25, 0, 0), found.descriptors)


SIFT = Detector("sift-1", _sift)
SURF = Detector("surf-1", _surf)
FINE_SURF = Detector("fine-surf-1", _fine_surf)
