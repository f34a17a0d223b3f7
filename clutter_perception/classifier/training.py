"""Learning the default method's model from labelled scans."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import trange

from clutter_perception.classifier.augmentation import vary
from clutter_perception.classifier.features import input_features
from clutter_perception.classifier.model import Model, answers
from clutter_perception.classifier.network import Layers, Pass, fresh_layers
from clutter_perception.classifier.samples import (
    Sample,
    prepare_glass_training_sample,
    prepare_training_sample,
)
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame

BATCH = 6
FEWEST_STEPS = 40
MOMENTUM = 0.9
DECAY = 0.05


class Schedule(NamedTuple):
    passes: int
    rate: float
    blemished: int
    """Steps in every ten whose samples have the faults of real tables."""


FROM_SCRATCH = Schedule(27, 3e-3, 0)
FINE_TUNING = Schedule(4, 1e-3, 10)
HAZARD_MAP = Schedule(12, 2e-3, 3)


def train_model(
    examples: Iterable[tuple[Frame, np.ndarray]], seed: int = 0, start: Model | None = None
) -> Model:
    """Each truth has its frame's shape: 0 background, 1 bare surface, 255 unlabelled, and any other
    value clutter. Learning from nothing takes many hundreds of tables; a few scans are enough to
    adapt a model to `start` from."""
    training_samples = [
        training_sample
        for frame, truth in examples
        if (training_sample := prepare_training_sample(frame, truth)) is not None
    ]
    layers = fit_layers(training_samples, FROM_SCRATCH, seed) if start is None else start.layers
    return Model(fit_layers(training_samples, FINE_TUNING, seed, layers))


def train_hazard_map(examples: Iterable[tuple[Frame, np.ndarray]]) -> Layers:
    """The truths must tell clear things from other clutter. The second answer is learned from
    nothing."""
    training_samples = [
        training_sample
        for frame, truth in examples
        if (training_sample := prepare_glass_training_sample(frame, truth)) is not None
    ]
    start = Model.load().layers
    start[-1][:, 1] = 0
    return fit_layers(training_samples, HAZARD_MAP, 0, start)


@threadpool_limits.wrap(1)
def fit_layers(
    training_samples: Sequence[Sample], schedule: Schedule, seed: int, start: Layers = ()
) -> Layers:
    kinds = {
        kind
        for each in training_samples
        for kind in np.unique(each.wanted[each.weights[..., 0] > 0, 0] > 0.5)
    }
    if len(kinds) < 2:
        raise InputError(
            "the labels must mark both bare surface and clutter, on a level surface that can be found"
        )
    rng = np.random.default_rng(seed)
    steps = max(schedule.passes * len(training_samples) // BATCH, FEWEST_STEPS)
    layers = [layer.copy() for layer in start] or fresh_layers(rng)
    momenta = [np.zeros_like(layer) for layer in layers]
    order = np.concatenate(
        [
            rng.permutation(len(training_samples))
            for _ in range(steps * BATCH // len(training_samples) + 1)
        ]
    )
    for step in trange(steps, desc="learning", disable=None, leave=False):
        gradients = [np.zeros_like(layer) for layer in layers]
        for index in order[step * BATCH : (step + 1) * BATCH]:
            add_gradients(
                Pass(layers, gradients),
                vary(training_samples[index], rng, is_fine_tuning=step % 10 < schedule.blemished),
            )
        rate = schedule.rate * min(1, 1.5 * (1 - step / steps))
        size = float(np.sqrt(sum(np.vdot(each, each) for each in gradients))) + 1e-12
        for layer, momentum, gradient in zip(layers, momenta, gradients, strict=True):
            gradient /= size
            momentum[:] = MOMENTUM * momentum + gradient
            layer -= rate * (_evened(MOMENTUM * momentum + gradient) + DECAY * layer)
    return tuple(layers)


def add_gradients(run: Pass, training_sample: Sample) -> None:
    """Of the cross entropy. A scan with few cells counts for more than its share."""
    odds = run.forward(input_features(training_sample.inputs))
    rows, columns = training_sample.inputs.zone.shape
    misses = np.moveaxis(answers(odds, (rows, columns)), 0, 2) - training_sample.wanted
    gradients_out = np.zeros_like(odds)
    gradients_out[1 : rows + 1, 1 : columns + 1, :2] = (
        misses * training_sample.weights / (training_sample.weights.sum() + 3000)
    )
    run.backward(gradients_out)


def _evened(direction: np.ndarray) -> np.ndarray:
    """With its singular values made equal, as in the Muon optimiser (Jordan et al., 2024)."""
    squares, axes = np.linalg.eigh(direction.T @ direction)
    gains = 0.2 * len(direction) ** 0.5 / np.sqrt(np.abs(squares) + 1e-6 * squares[-1] + 1e-30)
    return direction @ ((axes * gains) @ axes.T)
