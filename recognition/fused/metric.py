"""How DINOv2's tokens are compared.

Light, noise, a ragged outline and a slight change of viewpoint move a token along much the same few
directions, whatever the object. Those directions are shrunk (within-class covariance normalisation,
Hatch et al., 2006).
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clutter_perception.files.atomic import replacing

SHIPPED = Path(__file__).with_name("metric.npz")
DESCRIPTOR_WIDTH = 384


@dataclass(frozen=True)
class Metric:
    of_descriptors: np.ndarray
    """A whitening: a matrix, and as its last row a shift."""
    of_tokens: np.ndarray
    cohort: np.ndarray
    """Whitened global descriptors of all sorts of household things."""

    def commonness(self, descriptors: np.ndarray) -> np.ndarray:
        """How like the nearer of the cohort each whitened global descriptor is: the likeness that a
        wrong name would reach."""
        likeness = np.sort(descriptors @ self.cohort.T)
        return likeness[:, int(0.9 * len(self.cohort)) : int(0.97 * len(self.cohort))].mean(axis=1)

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Metric":
        with np.load(path) as arrays:
            return cls(**{name: values.astype(np.float32) for name, values in arrays.items()})

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            np.savez(
                stream, **{name: values.astype(np.float16) for name, values in vars(self).items()}
            )


def whiten(tokens: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Rows of unit length, whose dot products are the tokens' likeness."""
    white = tokens @ whitening[:-1] + whitening[-1]
    return white / np.sqrt(np.einsum("ij,ij->i", white, white))[:, None]


def fit_whitening(seen: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From pairs of tokens that show the same thing."""
    matrix = _shrinking(seen - known, 1)
    return np.vstack([matrix, -(seen + known).mean(axis=0) / 2 @ matrix]).astype(np.float32)


def fit_descriptor_whitening(seen: np.ndarray, known: np.ndarray) -> np.ndarray:
    """It also shrinks the directions in which all things vary most. They tell a box from a ball,
    and would drown what tells one box from another."""
    whitening = fit_whitening(seen, known)
    return (
        whitening
        @ _shrinking(np.vstack([seen, known]) @ whitening[:-1] + whitening[-1], 3)[
            :, -DESCRIPTOR_WIDTH:
        ]
    )


def _shrinking(offsets: np.ndarray, steadiness: float) -> np.ndarray:
    """Onto the offsets' principal axes, the strongest last. Adding some mean variance keeps the
    estimate steady."""
    variances, axes = np.linalg.eigh(offsets.T @ offsets)
    return axes / np.sqrt(1 + variances / (steadiness * variances.mean()))
