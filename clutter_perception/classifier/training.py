"""Learning the default method's model from labelled scans."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import trange

from clutter_perception.classifier.augmentation import vary
from clutter_perception.classifier.features import read_cues
from clutter_perception.classifier.model import Model, answers
from clutter_perception.classifier.network import Layers, Pass, fresh_layers
from clutter_perception.classifier.samples import Lesson, prepare_glass_lesson, prepare_lesson
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame

BATCH, FEWEST_STEPS = 6, 40
MOMENTUM, DECAY = 0.9, 0.05


class Course(NamedTuple):
    passes: int
    rate: float
    blemished: int
    """Steps in every ten whose lessons have the faults of real tables."""


AFRESH, POLISHING, SECOND_LOOK = Course(27, 3e-3, 0), Course(4, 1e-3, 10), Course(12, 2e-3, 3)


def train_model(examples: Iterable[tuple[Frame, np.ndarray]], seed: int = 0, start: Model | None = None) -> Model:
    """Each truth has its frame's shape: 0 background, 1 bare surface, 255 unlabelled, and any other value clutter.
    Learning from nothing takes many hundreds of tables; a few scans are enough to adapt a model to `start` from."""
    lessons = [lesson for frame, truth in examples if (lesson := prepare_lesson(frame, truth)) is not None]
    layers = fit_layers(lessons, AFRESH, seed) if start is None else start.layers
    return Model(fit_layers(lessons, POLISHING, seed, layers))


def train_second_look(examples: Iterable[tuple[Frame, np.ndarray]]) -> Layers:
    """The truths must tell clear things from other clutter. The second answer is learned from nothing."""
    lessons = [lesson for frame, truth in examples if (lesson := prepare_glass_lesson(frame, truth)) is not None]
    start = Model.load().layers
    start[-1][:, 1] = 0
    return fit_layers(lessons, SECOND_LOOK, 0, start)


@threadpool_limits.wrap(1)
def fit_layers(lessons: Sequence[Lesson], course: Course, seed: int, start: Layers = ()) -> Layers:
    kinds = {kind for each in lessons for kind in np.unique(each.wanted[each.weights[..., 0] > 0, 0] > 0.5)}
    if len(kinds) < 2:
        raise InputError("the labels must mark both bare surface and clutter, on a level surface that can be found")
    rng = np.random.default_rng(seed)
    steps = max(course.passes * len(lessons) // BATCH, FEWEST_STEPS)
    layers = [layer.copy() for layer in start] or fresh_layers(rng)
    momenta = [np.zeros_like(layer) for layer in layers]
    order = np.concatenate([rng.permutation(len(lessons)) for _ in range(steps * BATCH // len(lessons) + 1)])
    for step in trange(steps, desc="learning", disable=None, leave=False):
        gradients = [np.zeros_like(layer) for layer in layers]
        for index in order[step * BATCH : (step + 1) * BATCH]:
            add_gradients(Pass(layers, gradients), vary(lessons[index], rng, is_polishing=step % 10 < course.blemished))
        rate = course.rate * min(1, 1.5 * (1 - step / steps))
        size = float(np.sqrt(sum(np.vdot(each, each) for each in gradients))) + 1e-12
        for layer, momentum, gradient in zip(layers, momenta, gradients, strict=True):
            gradient /= size
            momentum[:] = MOMENTUM * momentum + gradient
            layer -= rate * (_evened(MOMENTUM * momentum + gradient) + DECAY * layer)
    return tuple(layers)


def add_gradients(run: Pass, lesson: Lesson) -> None:
    """Of the cross entropy. A scan with few cells counts for more than its share."""
    odds = run.forward(read_cues(lesson.sheet))
    rows, columns = lesson.sheet.zone.shape
    misses = np.moveaxis(answers(odds, (rows, columns)), 0, 2) - lesson.wanted
    slopes = np.zeros_like(odds)
    slopes[1 : rows + 1, 1 : columns + 1, :2] = misses * lesson.weights / (lesson.weights.sum() + 3000)
    run.backward(slopes)


def _evened(direction: np.ndarray) -> np.ndarray:
    """With its singular values made equal, as in the Muon optimiser (Jordan et al., 2024)."""
    squares, axes = np.linalg.eigh(direction.T @ direction)
    gains = 0.2 * len(direction) ** 0.5 / np.sqrt(np.abs(squares) + 1e-6 * squares[-1] + 1e-30)
    return direction @ ((axes * gains) @ axes.T)
