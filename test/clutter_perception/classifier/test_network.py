import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from clutter_perception.classifier.convolution import LINEAR, RECTIFIED, convolve
from clutter_perception.classifier.network import FEATURES, Pass, fresh_layers


def random_map(rng, rows, columns, channels):
    return np.pad(
        rng.standard_normal((rows, columns, channels), np.float32), ((1, 1), (1, 1), (0, 0))
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(2, 9),
    st.integers(2, 15),
    st.sampled_from([1, 3]),
    st.sampled_from([LINEAR, RECTIFIED]),
)
@example(61, 75, 3, RECTIFIED)  # large enough to be shared between the cores
@example(200, 150, 1, LINEAR)
def test_convolution_agrees_with_scipy(rows, columns, side, least):
    rng = np.random.default_rng(rows * columns)
    image, biases = random_map(rng, rows, columns, 6), rng.standard_normal(32, np.float32)
    weights = rng.standard_normal((side, side, 6, 32), np.float32)
    within = image if side == 3 else image[1:-1, 1:-1]
    sums = np.dstack([correlate(within, weights[..., output], "valid") for output in range(32)])
    expected = np.pad(np.maximum(sums + biases, least), ((1, 1), (1, 1), (0, 0)))
    np.testing.assert_allclose(convolve(image, weights, biases, least), expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(17, 23), (32, 18)])
def test_every_layers_gradient_is_the_slope_of_the_loss(shape):
    rng = np.random.default_rng(1)
    layers = [
        layer + 0.02 * rng.standard_normal(layer.shape, np.float32) for layer in fresh_layers(rng)
    ]
    cues, slopes = random_map(rng, *shape, FEATURES), random_map(rng, *shape, 16)
    run = Pass(layers, [np.zeros_like(layer) for layer in layers])
    run.forward(cues)
    run.backward(slopes)
    for index, gradient in enumerate(run.gradients):
        size = np.linalg.norm(gradient)
        ahead, behind = (
            Pass(
                [*layers[:index], layers[index] + step * gradient / size, *layers[index + 1 :]]
            ).forward(cues)
            for step in (np.float32(0.002), np.float32(-0.002))
        )
        assert np.vdot(ahead - behind, slopes) / 0.004 == pytest.approx(size, rel=0.03)
