"""The U-Net on ONNX Runtime, against plain SciPy and against JAX."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from clutter_perception.classifier.network import FEATURES, SHAPES, Network, unet

RNG = np.random.default_rng(0)
LAYERS = [
    RNG.normal(0, (2 / (side * side * inputs)) ** 0.5, (side * side * inputs + 1, outputs)).astype(
        "f4"
    )
    for side, inputs, outputs in SHAPES
]


class ScipyOperations:
    """On images (rows, columns, channels)."""

    def convolve(self, index, image, rectify=True):
        side, inputs, outputs = SHAPES[index]
        weights = LAYERS[index][:-1].reshape(side, side, inputs, outputs)
        padded = np.pad(image, [(side // 2,) * 2] * 2 + [(0, 0)])
        planes = [correlate(padded, weights[..., n], "valid", "direct") for n in range(outputs)]
        sums = np.dstack(planes) + LAYERS[index][-1]
        return np.maximum(sums, 0) if rectify else sums

    def halve(self, image):
        even = np.pad(image, [(0, side % 2) for side in image.shape[:2]] + [(0, 0)])
        return (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4

    def add_doubled(self, fine, coarse):
        return fine + coarse.repeat(2, axis=0).repeat(2, axis=1)[: len(fine), : fine.shape[1]]

    def stack(self, first, second):
        return np.dstack([first, second])

    def mean(self, image):
        return np.broadcast_to(image.mean(axis=(0, 1)), image.shape)


@settings(max_examples=3)
@given(st.integers(17, 35), st.integers(17, 35))
def test_it_agrees_with_scipy_at_any_size(rows, columns):
    features = np.random.default_rng(rows).standard_normal((rows, columns, FEATURES), np.float32)
    odds = Network(LAYERS).run(np.ascontiguousarray(np.moveaxis(features, 2, 0)))
    expected, _ = unet(ScipyOperations(), features)
    np.testing.assert_allclose(np.moveaxis(odds, 0, 2), expected, atol=1e-3)


def test_training_sees_the_same_network_though_it_pads_its_images():
    pytest.importorskip("jax")
    from setdown.training.segmenter.network_fitting import JaxOperations

    features = RNG.standard_normal((21, 27, FEATURES), np.float32)
    padded = np.zeros((1, 32, 48, FEATURES), np.float32)
    padded[0, :21, :27] = features
    odds, _ = unet(JaxOperations(LAYERS, np.float32(padded[..., :1] != 0)), padded)
    expected = Network(LAYERS).run(np.ascontiguousarray(np.moveaxis(features, 2, 0)))
    np.testing.assert_allclose(odds[0, :21, :27], np.moveaxis(expected, 0, 2), atol=1e-3)
