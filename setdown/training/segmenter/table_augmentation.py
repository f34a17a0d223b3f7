"""What real tables and sensors add that is no clutter. A network that has not met it takes it for
faint paper."""

from dataclasses import replace

import numpy as np

from clutter_perception.classifier.input_window import InputWindow
from setdown.simulation.noise import smooth_noise

BLOTCHED, BOARDED, CAST, RIPPLED = 0.6, 0.15, 0.3, 0.4
"""The chance of each."""


def blemished(inputs: InputWindow, bare: np.ndarray, rng: np.random.Generator) -> InputWindow:
    shape = bare.shape
    gain = np.zeros((*shape, 3), np.float32)
    if rng.random() < BLOTCHED:
        for tint in (1 + rng.normal(0, 0.3, 3), rng.normal(0, 0.4, 3)):
            gain += smooth_noise(rng, shape, rng.uniform(4, 30))[..., None] * np.float32(
                tint * np.exp(rng.uniform(-4.5, -2.4))
            )
    if rng.random() < BOARDED:
        gain += _boards(inputs, rng) * bare[..., None]
    if rng.random() < CAST:
        gain += np.float32(
            rng.normal(0.05, 0.2) * np.array([0.6, 0.2, -1]) + rng.normal(0, 0.04, 3)
        )
        gain += np.float32(
            max(
                np.log(
                    rng.uniform(150, 290) / (np.median(inputs.color[inputs.core].max(axis=1)) + 60)
                )
                + 0.25,
                0,
            )
        )
    color = inputs.color * np.exp(gain)
    unclipped = np.clip((262 - color) / 12, 0, 1)
    grain = inputs.grain * ((unclipped * np.exp(gain)) @ np.full(3, 1 / 3, np.float32))
    strength = inputs.intensity / np.float32(inputs.intensity.max() + 1e-9)
    intensity = strength ** np.float32(rng.uniform(0.7, 1.8)) * np.exp(
        smooth_noise(rng, shape, 50) * np.float32(rng.uniform(0, 0.1))
    )
    height = inputs.height
    if rng.random() < RIPPLED:
        lines = smooth_noise(
            rng, shape, tuple(rng.permutation([rng.uniform(1, 3), rng.uniform(15, 80)]))
        )
        height = height + np.float32(0.0003 + 0.3 * inputs.noise) * (
            lines + smooth_noise(rng, shape, 25)
        ) * np.float32(rng.random())
    return replace(
        inputs, color=np.minimum(color, 255), grain=grain, intensity=intensity, height=height
    )


def _boards(inputs: InputWindow, rng: np.random.Generator) -> np.ndarray:
    """Log gains for planks, or tables side by side. Unlike a sheet's, their edges cross the whole
    top."""
    heading = rng.uniform(0, np.pi)
    width = np.exp(rng.uniform(-2.4, 0))
    across = (
        inputs.places[..., 0] * np.cos(heading) + inputs.places[..., 1] * np.sin(heading)
    ) / width + rng.random()
    shades = rng.uniform(0.01, 0.07) * (rng.normal(0, 1, (16, 1)) + rng.normal(0, 0.25, (16, 3)))
    gain = shades.astype(np.float32)[np.floor(across).astype(int) % 16]
    joint = np.clip(
        1 - np.abs(across - np.rint(across)) * width / (inputs.angle * inputs.ranges + 1e-6), 0, 1
    )
    return gain - (joint * rng.uniform(0, 0.4))[..., None].astype(np.float32)
