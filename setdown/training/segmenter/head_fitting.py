"""Learning the semantic head from the tokens of simulated pictures. It needs JAX."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

from clutter_perception.backbone.patch_tokens import DEPTH
from clutter_perception.classifier.semantic_head import HEAD_SHAPES, class_logits, hidden_units

PICTURES_PER_STEP = 32
PATCHES_PER_PICTURE = 32
PASSES = 2.0
FEWEST_STEPS = 30
RATE = 1.5e-3
DECAY = 0.1
DROPOUT = 0.3
SMOOTHING = 0.01
CLASS_WEIGHTS = np.array([1.0, 1.5, 1.0, 3.0, 1.0, 0.7, 1.5], np.float32)


def fit_head(
    tokens: Sequence[np.ndarray], shares: Sequence[np.ndarray], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The two layers.

    Args:
        tokens: For each picture, (patches, DEPTH).
        shares: For each picture, (patches, QUARTERS, classes): the share of pixels of each class.
        seed: For the first weights, the order and the noise.
    """
    rng = np.random.default_rng(seed)
    spread = np.concatenate([picture[::97] for picture in tokens]).astype(np.float32)
    centre = spread.mean(axis=0)
    scale = 1 / (spread.std(axis=0) + 1e-3)
    batch = PICTURES_PER_STEP * PATCHES_PER_PICTURE
    steps = max(int(PASSES * sum(map(len, tokens)) / batch), FEWEST_STEPS)
    optimiser = optax.adamw(
        optax.warmup_cosine_decay_schedule(0.0, RATE, steps // 20, steps), weight_decay=DECAY
    )

    @jax.jit
    def step(layers: Any, state: Any, picked: Any, kept: Any, wanted: Any) -> Any:
        inputs = (picked.astype(jnp.float32) - centre) * (scale * kept[:, None])
        updates, state = optimiser.update(jax.grad(_loss)(layers, inputs, wanted), state, layers)
        return optax.apply_updates(layers, updates), state

    layers: Any = [rng.normal(0, 0.5 / s[0] ** 0.5, s).astype(np.float32) for s in HEAD_SHAPES]
    state = optimiser.init(layers)
    for _ in trange(steps, desc="learning the head", disable=None, leave=False):
        pictures = rng.integers(len(tokens), size=PICTURES_PER_STEP)
        chosen = [(n, rng.integers(len(tokens[n]), size=PATCHES_PER_PICTURE)) for n in pictures]
        kept = rng.random((PICTURES_PER_STEP, DEPTH), np.float32) > DROPOUT
        layers, state = step(
            layers,
            state,
            np.array([tokens[n][patches] for n, patches in chosen]),
            kept / np.float32(1 - DROPOUT),
            np.array([shares[n][patches] for n, patches in chosen], np.float32),
        )
    first, last = (np.array(layer) for layer in layers)
    first[:-1] *= scale[:, None]
    first[-1] -= centre @ first[:-1]
    return first, last


def _loss(layers: Any, tokens: Any, shares: Any) -> Any:
    logits = class_logits(layers[1], hidden_units(layers[0], tokens))
    wanted = shares * CLASS_WEIGHTS + SMOOTHING * shares.mean(axis=-1, keepdims=True)
    return -(wanted * jax.nn.log_softmax(logits)).sum(axis=-1).mean()
