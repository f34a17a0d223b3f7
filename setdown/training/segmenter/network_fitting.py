"""Learning the U-Net from samples. It needs JAX."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

from clutter_perception.classifier.features import input_features
from clutter_perception.classifier.model import Layers
from clutter_perception.classifier.network import SHAPES, unet
from clutter_perception.files.atomic import replacing
from setdown.training.segmenter.augmentation import vary
from setdown.training.segmenter.samples import Sample

BATCH = 6
CROP = (96, 112)
"""Cells. Each side is a multiple of 16, for the five scales."""
FEWEST_STEPS = 10
RATE = 1.2e-3
DECAY = 0.03
FEW_CELLS = 3000
"""Added to a sample's total weight, so that one with hardly any labels does not rule a step."""
STEPS_PER_CHECKPOINT = 250


def fit_network(
    samples: Sequence[Sample], start: Layers, passes: float, seed: int, checkpoint: Path
) -> Layers:
    """Trains on from `start`, or from the `checkpoint` of an interrupted run.

    Args:
        samples: With their semantics.
        start: The first weights.
        passes: How often each sample is seen, on average.
        seed: For the order and the augmentation.
        checkpoint: A file of this run's own.
    """
    steps = max(round(passes * len(samples) / BATCH), FEWEST_STEPS)
    schedule = optax.warmup_cosine_decay_schedule(0.0, RATE, steps // 30, steps)
    optimiser = optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.contrib.muon(schedule, weight_decay=DECAY, consistent_rms=0.2),
    )

    @jax.jit
    def step(layers: Any, state: Any, *batch: Any) -> Any:
        loss, gradients = jax.value_and_grad(_loss)(layers, *batch)
        updates, state = optimiser.update(gradients, state, layers)
        return optax.apply_updates(layers, updates), state, loss

    layers: Any = [jnp.asarray(layer) for layer in start]
    state = optimiser.init(layers)
    first = 0
    if checkpoint.exists():
        first, layers, state = pickle.loads(checkpoint.read_bytes())
    progress = trange(first, steps, desc="learning the U-Net", disable=None, leave=False)
    for number in progress:
        rng = np.random.default_rng([seed, number])
        crops = [_crop(samples[n], rng) for n in rng.integers(len(samples), size=BATCH)]
        layers, state, loss = step(layers, state, *map(np.array, zip(*crops, strict=True)))
        progress.set_postfix(loss=float(loss), refresh=False)
        if (number + 1) % STEPS_PER_CHECKPOINT == 0:
            with replacing(checkpoint) as stream:
                pickle.dump((number + 1, layers, state), stream)
    return tuple(np.array(layer) for layer in layers)


def _crop(sample: Sample, rng: np.random.Generator) -> list[np.ndarray]:
    """The features, the wanted answers, their weights, and 1 where there are cells."""
    varied = vary(sample, CROP, rng)
    features = np.moveaxis(input_features(varied.inputs), 0, 2)
    rows, columns, _ = features.shape
    weights = varied.weights / (varied.weights.sum() + FEW_CELLS)
    images = (features, varied.wanted, weights, np.ones((rows, columns, 1), np.float32))
    padding = ((0, CROP[0] - rows), (0, CROP[1] - columns), (0, 0))
    return [np.pad(image, padding) for image in images]


def _loss(layers: Any, features: Any, wanted: Any, weights: Any, mask: Any) -> Any:
    odds, _ = unet(JaxOperations(layers, mask), features)
    return (optax.sigmoid_binary_cross_entropy(odds, wanted) * weights).sum()


class JaxOperations:
    """On batches (n, rows, columns, channels). Images of several sizes are padded to one, and the
    `mask` keeps the padding at 0 on every scale."""

    def __init__(self, layers: Any, mask: Any) -> None:
        self._layers = layers
        steps = (1, 2, 4, 8, 16)
        self._masks = {mask.shape[1] // step: mask[:, ::step, ::step] for step in steps}

    def convolve(self, index: int, image: Any, rectify: bool = True) -> Any:
        side, inputs, outputs = SHAPES[index]
        layer = self._layers[index]
        if side == 1:
            sums = image @ layer[:-1]
        else:
            weights = layer[:-1].reshape(side, side, inputs, outputs)
            layout = ("NHWC", "HWIO", "NHWC")
            sums = jax.lax.conv_general_dilated(image, weights, (1, 1), "SAME", None, None, layout)
        sums += layer[-1]
        return (jax.nn.relu(sums) if rectify else sums) * self._masks[image.shape[1]]

    def halve(self, image: Any) -> Any:
        count, rows, columns, channels = image.shape
        return image.reshape(count, rows // 2, 2, columns // 2, 2, channels).mean(axis=(2, 4))

    def add_doubled(self, fine: Any, coarse: Any) -> Any:
        doubled = coarse.repeat(2, axis=1).repeat(2, axis=2)
        return fine + doubled * self._masks[fine.shape[1]]

    def stack(self, first: Any, second: Any) -> Any:
        return jnp.concatenate([first, second], axis=-1)

    def mean(self, image: Any) -> Any:
        mask = self._masks[image.shape[1]]
        return mask * image.sum(axis=(1, 2), keepdims=True) / mask.sum(axis=(1, 2), keepdims=True)
