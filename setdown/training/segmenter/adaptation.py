"""Adapting a model to a user's own labelled scans, in seconds and with no training framework.

Only the last layer of each network moves, by logistic regression that is held near where it was.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from clutter_perception.backbone.dinov2 import Dinov2
from clutter_perception.classifier.features import input_features
from clutter_perception.classifier.model import Layers, Model
from clutter_perception.classifier.network import BARE, Network
from clutter_perception.classifier.semantic_head import QUARTERS, class_logits, hidden_units
from clutter_perception.classifier.semantic_map import pixel_indices
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.semantics import BARE_CLASSES, THING_CLASSES, Semantic
from setdown.training.segmenter.samples import Example, Sample, prepare_example

CELLS_PER_SCAN = 3000
HEAD_PENALTY = 2e-3
NETWORK_PENALTY = 2e-3
"""On the square of each weight's change, against the mean cross entropy."""


def adapt_model(
    start: Model, scans: Iterable[tuple[Frame, np.ndarray]], backbone: Dinov2, seed: int = 0
) -> Model:
    """The model, changed as little as the labels allow.

    Args:
        start: The model to adapt.
        scans: Frames, each with its truth: 0 background, 1 bare surface, 4 clear, 255 unlabelled,
            and any other value clutter.
        backbone: From `load_backbone`.
        seed: Picks the cells that are learned from.
    """
    rng = np.random.default_rng(seed)
    examples = []
    cells = []
    answers = []
    for frame, truth in scans:
        example = prepare_example(frame, truth, backbone)
        if example.sample is not None:
            examples.append(example)
            cells.append(_pick_cells(example.sample, rng))
            answers.append(example.sample.wanted[..., BARE].take(cells[-1]))
    if len({is_bare for wanted in answers for is_bare in np.unique(wanted > 0.5)}) < 2:
        raise InputError(
            "the labels must mark both bare surface and clutter, on a level surface that can be found"
        )
    head = _adapt_head(start.head, examples, cells, answers)
    network = Network(start.layers, with_last_input=True)
    inputs = []
    for example, chosen in zip(examples, cells, strict=True):
        sample = example.sample_for(head)
        assert sample is not None
        last_input = network.run(input_features(sample.inputs))
        inputs.append(last_input.reshape(len(last_input), -1).T[chosen])
    last = start.layers[-1].copy()
    rows = np.concatenate(inputs)
    odds = rows @ last[:-1, BARE] + last[-1, BARE]
    last[:, BARE] += _change(rows, odds, np.concatenate(answers), NETWORK_PENALTY)
    return Model(head, (*start.layers[:-1], last))


def _pick_cells(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Flat indices, drawn by their weight in the loss."""
    weights = sample.weights[..., BARE].ravel().astype(float)
    return rng.choice(len(weights), CELLS_PER_SCAN, p=weights / weights.sum())


def _adapt_head(
    head: Layers,
    examples: Sequence[Example],
    cells: Sequence[np.ndarray],
    answers: Sequence[np.ndarray],
) -> Layers:
    """Moves the logits of bare surface against those of things."""
    inputs = []
    wanted = []
    for example, chosen, answer in zip(examples, cells, answers, strict=True):
        if example.tokens is not None and example.coordinates is not None:
            places = example.coordinates.reshape(-1, 2)[chosen]
            in_view = np.isfinite(places[:, 0])
            rows, columns, _ = example.tokens.shape
            units = hidden_units(head[0], example.tokens.astype(np.float32))
            patches = pixel_indices(places[in_view], rows, columns)
            inputs.append(units.reshape(rows * columns, -1)[patches])
            wanted.append(answer[in_view])
    if not inputs:
        return head
    hidden = np.concatenate(inputs)
    logits = class_logits(head[1], hidden).mean(axis=1)
    odds = logsumexp(logits[:, BARE_CLASSES], axis=1) - logsumexp(logits[:, THING_CLASSES], axis=1)
    change = _change(hidden, odds, np.concatenate(wanted), HEAD_PENALTY)
    last = head[1].reshape(-1, QUARTERS, len(Semantic)).copy()
    last[..., THING_CLASSES] -= change[:, None, None]
    return head[0], last.reshape(head[1].shape)


def _change(inputs: np.ndarray, odds: np.ndarray, wanted: np.ndarray, penalty: float) -> np.ndarray:
    """What to add to a layer's weights and bias, so that its log `odds` come nearer the `wanted`
    probabilities."""
    rows = np.column_stack([inputs, np.ones(len(inputs))])

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        new_odds = odds + rows @ change
        entropy = np.mean(np.logaddexp(0, new_odds) - wanted * new_odds)
        gradient = (expit(new_odds) - wanted) @ rows / len(rows)
        return entropy + penalty * change @ change, gradient + 2 * penalty * change

    return minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x.astype(np.float32)
