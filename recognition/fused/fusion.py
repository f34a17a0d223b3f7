"""From the cues' features to probabilities.

A small network gives each candidate its log odds against "a stranger", whatever the object is and
however many there are. So nothing is retrained when the library changes.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from clutter_perception.files.atomic import replacing

SHIPPED = Path(__file__).with_name("fusion.npz")
SHIPPED_FOR_MESHES = Path(__file__).with_name("fusion_meshes.npz")
"""It alone takes the surface cue, which needs views from all round: a few snapshots seldom show the
side that is seen."""
SHIPPED_FOR_PHOTOGRAPHS = Path(__file__).with_name("fusion_photographs.npz")
"""For comparisons with plain photographs, which have no scale."""
MEMBERS = 4
HIDDEN = 32
STEPS = 1600
BATCH = 192
RATE = 0.008
DECAY = 0.003
NOISE = 0.15
"""Added to the features in training, in standard deviations, so that no fine detail of the
simulator is relied on."""
FARTHEST = 3.0
"""Standard deviations at which a feature is clipped, so that no one of them can overrule the
rest."""
STRANGER_SHARE = 0.25
"""Of the sightings of enrolled objects, the share that is shown with that object left out."""
ENROLLED_SHARE = 0.6
"""Of each batch, the share that is of enrolled objects. It sets the odds before any evidence, however
many strangers and scraps the examples hold."""


@dataclass(frozen=True)
class Examples:
    """Sightings, each with its likeliest candidates."""

    features: np.ndarray
    """(sightings, candidates, features)."""
    is_right: np.ndarray
    """bool (sightings, candidates). At most one in a row is true."""


@dataclass(frozen=True)
class Fusion:
    """An ensemble of networks with one hidden layer, whose log odds are averaged."""

    mean: np.ndarray
    scale: np.ndarray
    first: np.ndarray
    """(members, inputs, hidden)."""
    second: np.ndarray
    """(members, hidden + inputs): the inputs reach the output directly too."""

    @classmethod
    def load(cls, path: Path = SHIPPED) -> "Fusion":
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            np.savez(stream, **vars(self))

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        inputs = _inputs(features, self.mean, self.scale)
        return np.mean(
            [_forward(inputs, *member)[0] for member in zip(self.first, self.second, strict=True)],
            axis=0,
        )


def fit(examples: Examples, used: np.ndarray | None = None) -> Fusion:
    """By maximum likelihood over libraries of all sizes, with and without the object. `used` picks
    features."""
    flat = examples.features.reshape(-1, examples.features.shape[-1])
    mean = flat.mean(axis=0)
    spread = flat.std(axis=0)
    is_used = (spread > 1e-4) & (True if used is None else used)
    scale = is_used / (spread + np.float32(1e-6))
    inputs = _inputs(examples.features, mean, scale)
    members = [
        _fit_member(inputs, examples.is_right, np.random.default_rng(seed))
        for seed in range(MEMBERS)
    ]
    return Fusion(mean, scale, *(np.array(each) for each in zip(*members, strict=True)))


def _fit_member(
    inputs: np.ndarray, is_right: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    count = inputs.shape[-1]
    weights = [
        rng.normal(0, count**-0.5, (count, HIDDEN)).astype(np.float32),
        np.zeros(HIDDEN + count, np.float32),
    ]
    momenta = [0 * each for each in weights]
    squares = [0 * each for each in weights]
    varied = (inputs.std(axis=(0, 1)) > 0).astype(np.float32)
    noise = NOISE * varied * rng.standard_normal((8 * BATCH, *inputs.shape[1:]), np.float32)
    is_known = is_right.any(axis=1)
    shares = np.where(is_known, ENROLLED_SHARE, 1 - ENROLLED_SHARE)
    shares /= np.bincount(is_known)[is_known.astype(int)]
    batches = rng.choice(len(inputs), (STEPS, BATCH), p=shares / shares.sum())
    for step in range(1, STEPS + 1):
        rows = batches[step - 1]
        start = rng.integers(7 * BATCH)
        batch = inputs[rows] + noise[start : start + BATCH]
        right = is_right[rows]
        enrolled = rng.random(right.shape) < rng.choice([1.0, 1.0, 0.5, 0.15], (BATCH, 1))
        enrolled = np.where(right, rng.random((BATCH, 1)) > STRANGER_SHARE, enrolled)
        odds, hidden = _forward(batch, *weights)
        error = (
            ((chances_from(np.where(enrolled, odds, -np.inf)) - (right & enrolled)) / BATCH)
            .astype(np.float32)
            .ravel()
        )
        batch = batch.reshape(-1, count)
        hidden = hidden.reshape(-1, HIDDEN)
        gradients = (
            batch.T @ (error[:, None] * weights[1][:HIDDEN] * (hidden > 0)),
            np.append(error @ hidden, error @ batch),
        )
        for weight, gradient, momentum, square in zip(
            weights, gradients, momenta, squares, strict=True
        ):
            gradient += DECAY * weight
            momentum += 0.1 * (gradient - momentum)
            square += 0.01 * (gradient**2 - square)
            weight -= (
                RATE * (1 - step / STEPS) * momentum / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            )
    return weights


def _inputs(features: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Many features are differences, which count either way, so their magnitudes go in too."""
    standard = np.clip((features - mean) * scale, -FARTHEST, FARTHEST)
    return np.concatenate([standard, np.abs(standard), np.ones_like(standard[..., :1])], axis=-1)


def _forward(
    inputs: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    flat = inputs.reshape(-1, inputs.shape[-1])
    hidden = np.maximum(flat @ first, 0)
    return (hidden @ second[:HIDDEN] + flat @ second[HIDDEN:]).reshape(inputs.shape[:-1]), hidden


def chances_from(log_odds: np.ndarray) -> np.ndarray:
    """Of each candidate, along the last axis. What is left to 1 is that of a stranger."""
    return softmax(np.concatenate([log_odds, np.zeros_like(log_odds[..., :1])], axis=-1), axis=-1)[
        ..., :-1
    ]
