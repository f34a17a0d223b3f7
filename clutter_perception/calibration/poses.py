"""Small tools for fitting rigid transforms."""

from typing import TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

T = TypeVar("T")


def nudges(steps: np.ndarray) -> np.ndarray:
    """(n, 4, 4) from 6 n numbers: for each, a rotation vector and a translation."""
    steps = steps.reshape(-1, 6)
    transforms = np.tile(np.eye(4), (len(steps), 1, 1))
    transforms[:, :3, :3] = Rotation.from_rotvec(steps[:, :3]).as_matrix()
    transforms[:, :3, 3] = steps[:, 3:]
    return transforms


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def spread(vectors: np.ndarray) -> np.ndarray:
    """The RMS extent of vectors (n, 3) along their principal axes, largest first."""
    return np.sqrt(np.linalg.eigvalsh(vectors.T @ vectors / len(vectors)).clip(0))[::-1]


def evenly(items: list[T], most: int) -> list[T]:
    """At most so many, from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[index] for index in places.round().astype(int)]
