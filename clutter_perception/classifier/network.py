"""A small U-Net. It looks at the cues on five scales, the last of which also sees the whole scan's
mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from clutter_perception.classifier.convolution import (
    LINEAR,
    RECTIFIED,
    add_doubled,
    add_weight_gradient,
    clear_border,
    convolve,
    halve,
    mask_gradients,
)

FEATURES = 32
SHAPES = (
    *((1, FEATURES, 16), (3, 16, 16)),
    *((1, 16 + FEATURES, 32), (3, 32, 32)),
    *((3, 32, 48), (3, 48, 48)),
    *((3, 48, 64), (3, 64, 64)),
    *((3, 64, 64), (3, 64, 64)),
    *((1, 128, 64), (3, 64, 64)),
    *((3, 64, 48), (3, 48, 32), (3, 32, 16), (3, 16, 16)),
    (1, 16, 16),
)
"""Each layer's side, inputs and outputs: down the scales, across the coarsest, up again, and the
answers."""
SMALLEST = 17
"""Cells along each side, so that the coarsest scale has two."""
Layers = tuple[np.ndarray, ...]


@dataclass
class Map:
    values: np.ndarray
    gradients_out: np.ndarray | None = None
    """Of the loss, once they are known."""

    def add_gradients(self, gradients_out: np.ndarray) -> None:
        self.gradients_out = (
            gradients_out if self.gradients_out is None else self.gradients_out + gradients_out
        )


@dataclass
class Pass:
    """One run through the layers. Each is a matrix with a row for each tap and input, and a last
    row of biases."""

    layers: Sequence[np.ndarray]
    gradients: Sequence[np.ndarray] = ()
    """To learn, one for each layer: `backward` adds to them."""
    _steps: list[tuple[Map, Callable[[np.ndarray], None]]] = field(default_factory=list)

    def forward(self, features: np.ndarray) -> np.ndarray:
        """The map of log odds, in the first of its channels."""
        scales = [self._layer(1, self._layer(0, Map(features)))]
        scales.append(
            self._layer(3, self._layer(2, self._beside(self._halve(scales[0]), halve(features))))
        )
        for index in (4, 6, 8):
            scales.append(self._layer(index + 1, self._layer(index, self._halve(scales[-1]))))
        rising = self._layer(11, self._layer(10, self._with_mean(scales.pop())))
        for index in range(12, 16):
            rising = self._layer(index, self._merge(scales.pop(), rising))
        return self._layer(16, rising, LINEAR).values

    def backward(self, gradients_out: np.ndarray) -> None:
        """From the loss's slope at each of the log odds."""
        self._steps[-1][0].add_gradients(gradients_out)
        for result, pass_back in reversed(self._steps):
            assert result.gradients_out is not None
            pass_back(result.gradients_out)
        self._steps.clear()

    def _record(self, values: np.ndarray, pass_back: Callable[[np.ndarray], None]) -> Map:
        result = Map(values)
        if self.gradients:
            self._steps.append((result, pass_back))
        return result

    def _layer(self, index: int, source: Map, least: np.float32 = RECTIFIED) -> Map:
        (side, inputs, outputs) = SHAPES[index]
        matrix = self.layers[index]
        weights = matrix[:-1].reshape(side, side, inputs, outputs)
        values = convolve(source.values, weights, matrix[-1], least)

        def pass_back(gradients_out: np.ndarray) -> None:
            gradient = self.gradients[index]
            gradients_out = mask_gradients(gradients_out, values, least, gradient[-1])
            if side == 1:
                gradient[:-1] += source.values.reshape(-1, inputs).T @ gradients_out.reshape(
                    -1, outputs
                )
            else:
                add_weight_gradient(source.values, gradients_out, gradient[:-1])
            if index:
                mirrored = np.ascontiguousarray(weights[::-1, ::-1].swapaxes(2, 3))
                source.add_gradients(
                    convolve(gradients_out, mirrored, np.zeros(inputs, np.float32), LINEAR)
                )

        return self._record(values, pass_back)

    def _halve(self, source: Map) -> Map:
        def pass_back(gradients_out: np.ndarray) -> None:
            earlier = (
                np.zeros_like(source.values)
                if source.gradients_out is None
                else source.gradients_out
            )
            source.gradients_out = add_doubled(earlier, gradients_out, np.float32(0.25))

        return self._record(halve(source.values), pass_back)

    def _merge(self, fine: Map, coarse: Map) -> Map:
        def pass_back(gradients_out: np.ndarray) -> None:
            fine.add_gradients(gradients_out)
            coarse.add_gradients(4 * halve(gradients_out))

        return self._record(add_doubled(fine.values, coarse.values, np.float32(1)), pass_back)

    def _beside(self, source: Map, fixed: np.ndarray) -> Map:
        def pass_back(gradients_out: np.ndarray) -> None:
            source.add_gradients(np.ascontiguousarray(gradients_out[..., : source.values.shape[2]]))

        return self._record(np.concatenate([source.values, fixed], axis=2), pass_back)

    def _with_mean(self, source: Map) -> Map:
        def pass_back(gradients_out: np.ndarray) -> None:
            own, shared = np.split(gradients_out, 2, axis=2)
            source.add_gradients(own + _mean_map(shared))

        return self._record(
            np.concatenate([source.values, _mean_map(source.values)], axis=2), pass_back
        )


def _mean_map(image: np.ndarray) -> np.ndarray:
    result = np.empty(image.shape, np.float32)
    result[:] = image[1:-1, 1:-1].mean(axis=(0, 1))
    clear_border(result)
    return result


def fresh_layers(rng: np.random.Generator) -> list[np.ndarray]:
    """Weights that keep the signal's size from layer to layer (He et al., 2015), and answers that
    start undecided."""
    layers = [
        np.zeros((side * side * inputs + 1, outputs), np.float32)
        for side, inputs, outputs in SHAPES
    ]
    for layer in layers[:-1]:
        layer[:-1] = rng.normal(0, np.sqrt(2 / len(layer)), layer[:-1].shape)
    return layers
