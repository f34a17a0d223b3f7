"""A small U-Net. It looks at the features on five scales, and the last also sees their mean.

`unet` is its one definition. ONNX Runtime runs it here, and JAX in training.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from clutter_perception.backbone.onnx_graph import Graph, open_session

SCAN_FEATURES = 32
FEATURES = SCAN_FEATURES + 13
"""Those of the scan alone come first, and then those from the backbone."""
BARE, ON_SURFACE, GLASS = range(3)
"""The answers for a cell: is it bare surface, is the rest of it on the surface, is glass in view?"""
SHAPES = (
    *((1, FEATURES, 16), (3, 16, 16)),
    *((1, 16 + FEATURES, 32), (3, 32, 32)),
    *((3, 32, 48), (3, 48, 48)),
    *((3, 48, 64), (3, 64, 64)),
    *((3, 64, 64), (3, 64, 64)),
    *((1, 128, 64), (3, 64, 64)),
    *((3, 64, 48), (3, 48, 32), (3, 32, 16), (3, 16, 16)),
    (1, 16 + FEATURES, 3),
)
"""Each layer's side, inputs and outputs: down the scales, across the coarsest, up, and the answers.
A layer is a matrix with a row for each tap and input, and a last row of biases."""
SMALLEST = 17
"""Cells along each side, so that the coarsest scale has two."""


class Operations(Protocol):
    """On images of many channels, which are 0 beyond their border."""

    def convolve(self, index: int, image: Any, rectify: bool = True) -> Any:
        """With the layer of that index."""

    def halve(self, image: Any) -> Any:
        """The mean of each 2 x 2 pixels."""

    def add_doubled(self, fine: Any, coarse: Any) -> Any:
        """An image, plus one of half its size."""

    def stack(self, first: Any, second: Any) -> Any:
        """The channels of both."""

    def mean(self, image: Any) -> Any:
        """An image of the same size, with each channel's mean all over."""


def unet(ops: Operations, features: Any) -> tuple[Any, Any]:
    """The log odds of the three answers, and the last layer's input."""
    scales = [ops.convolve(1, ops.convolve(0, features))]
    halved = ops.stack(ops.halve(scales[0]), ops.halve(features))
    scales.append(ops.convolve(3, ops.convolve(2, halved)))
    for index in (4, 6, 8):
        scales.append(ops.convolve(index + 1, ops.convolve(index, ops.halve(scales[-1]))))
    coarsest = scales.pop()
    rising = ops.convolve(11, ops.convolve(10, ops.stack(coarsest, ops.mean(coarsest))))
    for index in range(12, 16):
        rising = ops.convolve(index, ops.add_doubled(scales.pop(), rising))
    last_input = ops.stack(rising, features)
    return ops.convolve(16, last_input, rectify=False), last_input


class Network:
    def __init__(self, layers: Sequence[np.ndarray], with_last_input: bool = False) -> None:
        """`run` gives the log odds, or `with_last_input` what the last layer makes them from."""
        graph = _OnnxOperations(layers)
        output = unet(graph, "features")[with_last_input]
        model = graph.serialise({"features": [1, FEATURES, "rows", "columns"]}, [output])
        self._session = open_session(model)

    def run(self, features: np.ndarray) -> np.ndarray:
        """(channels, rows, columns), for features (FEATURES, rows, columns)."""
        _, rows, columns = features.shape
        if min(rows, columns) < SMALLEST:
            missing = [(0, max(SMALLEST - side, 0)) for side in (rows, columns)]
            features = np.pad(features, [(0, 0), *missing])
        return self._session.run(None, {"features": features[None]})[0][0, :, :rows, :columns]


class _OnnxOperations(Graph):
    def __init__(self, layers: Sequence[np.ndarray]) -> None:
        super().__init__()
        self._layers = layers

    def convolve(self, index: int, image: str, rectify: bool = True) -> str:
        side, inputs, outputs = SHAPES[index]
        layer = self._layers[index]
        weights = layer[:-1].reshape(side, side, inputs, outputs).transpose(3, 2, 0, 1)
        sums = self.op("Conv", image, weights, layer[-1], pads=[side // 2] * 4)
        return self.op("Relu", sums) if rectify else sums

    def halve(self, image: str) -> str:
        window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [0, 0, 1, 1]}
        return self.op("AveragePool", image, count_include_pad=1, **window)

    def add_doubled(self, fine: str, coarse: str) -> str:
        scales = np.array([1, 1, 2, 2], np.float32)
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        doubled = self.op("Resize", coarse, "", scales, **nearest)
        cropped = self.op("Slice", doubled, np.zeros(4, np.int64), self.op("Shape", fine))
        return self.op("Add", fine, cropped)

    def stack(self, first: str, second: str) -> str:
        return self.op("Concat", first, second, axis=1)

    def mean(self, image: str) -> str:
        return self.op("Expand", self.op("GlobalAveragePool", image), self.op("Shape", image))
