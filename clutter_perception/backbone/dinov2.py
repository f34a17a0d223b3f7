"""DINOv2-small (Oquab et al., 2023) as an ONNX graph with 8-bit weights, run on the CPU."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from clutter_perception.backbone.onnx_graph import RUNTIME_DOMAIN, Graph, open_session
from clutter_perception.backbone.weights import Weights

PATCH = 14
"""Pixels along the side of a patch. Each patch becomes one token."""
WIDTH = 384
HEADS = 6
BLOCKS = 12
MEAN, DEVIATION = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)
HEAD_WIDTH = WIDTH // HEADS
NO_CACHE = [
    np.zeros((HEADS, HEAD_WIDTH, 0), np.float32),
    np.zeros((HEADS, 0, HEAD_WIDTH), np.float32),
] * BLOCKS
CACHE_NAMES = [f"{part}{block}" for block in range(BLOCKS) for part in ("keys", "values")]


class Encoded(NamedTuple):
    tokens: list[np.ndarray]
    """(n, WIDTH) after each of the blocks that were asked for."""
    cache: list[np.ndarray]
    """For each block, the keys (HEADS, HEAD_WIDTH, n) and then the values (HEADS, n, HEAD_WIDTH)."""


class Dinov2:
    def __init__(self, weights: Weights, blocks: Sequence[int], threads: int = 1) -> None:
        """Builds the graph.

        Args:
            weights: The published model's.
            blocks: After which blocks, counted from 1, the tokens are read.
            threads: How many share one run.
        """
        positions = weights["embeddings.position_embeddings"][0]
        projection = weights["embeddings.patch_embeddings.projection.weight"]
        side = round((len(positions) - 1) ** 0.5)
        self._position_planes = positions[1:].T.reshape(WIDTH, side, side)
        self._positions: dict[tuple[int, int], np.ndarray] = {}
        self._bias = weights["embeddings.patch_embeddings.projection.bias"]
        self._class_token = weights["embeddings.cls_token"][0] + positions[0]
        self._projection = projection.reshape(WIDTH, -1).T.copy()
        self._count = len(blocks)
        self._session = open_session(_Transformer(weights).model(blocks), threads)

    def embed(self, image: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The transformer's input: the class token, and then a token for each wanted patch.

        Args:
            image: uint8 RGB, a whole number of patches high and wide.
            wanted: bool (rows, columns) of patches.
        """
        rows, columns = wanted.shape
        patches = image.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)[wanted]
        pixels = (patches / np.float32(255) - MEAN[:, None, None]) / DEVIATION[:, None, None]
        tokens = pixels.reshape(-1, len(self._projection)) @ self._projection
        tokens += self._positions_for(rows, columns)[wanted]
        return np.concatenate([self._class_token, tokens])

    def encode(
        self, tokens: np.ndarray, barrier: np.ndarray, cache: Sequence[np.ndarray] = NO_CACHE
    ) -> Encoded:
        """Runs the blocks.

        Args:
            tokens: (n, WIDTH), from `embed`.
            barrier: (n or 1, m + n), added to the attention's scores: 0 where a token may attend
                to another, and far below 0 where not.
            cache: The keys and values of m earlier tokens, which these attend to as well.
        """
        inputs = dict(zip(CACHE_NAMES, cache, strict=True))
        results = self._session.run(None, {"tokens": tokens, "barrier": barrier, **inputs})
        return Encoded(results[: self._count], results[self._count :])

    def _positions_for(self, rows: int, columns: int) -> np.ndarray:
        positions = self._positions.get((rows, columns))
        if positions is None:
            planes = [
                cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC)
                for plane in self._position_planes
            ]
            positions = np.dstack(planes) + self._bias
            self._positions = {(rows, columns): positions}
        return positions


class _Transformer(Graph):
    """The blocks, from tokens to tokens."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = weights
        self.cache: list[str] = []

    def model(self, wanted: Sequence[int]) -> bytes:
        tokens = "tokens"
        after = {}
        for number in range(BLOCKS):
            block = f"encoder.layer.{number}."
            attended = self.attention(self.norm(tokens, block + "norm1"), block, number)
            tokens = self.op("Add", tokens, attended)
            mixed = self.perceptron(self.norm(tokens, block + "norm2"), block)
            tokens = after[number + 1] = self.op("Add", tokens, mixed)
        inputs: dict[str, Sequence[int | str]] = {"tokens": ["n", WIDTH], "barrier": ["k", "l"]}
        for number in range(BLOCKS):
            inputs[f"keys{number}"] = [HEADS, HEAD_WIDTH, "m"]
            inputs[f"values{number}"] = [HEADS, "m", HEAD_WIDTH]
        outputs = [self.norm(after[number], "layernorm") for number in wanted]
        return self.serialise(inputs, outputs + self.cache)

    def attention(self, tokens: str, block: str, number: int) -> str:
        def heads(part: str, order: list[int], gain: float = 1.0) -> str:
            projected = self.linear(tokens, f"{block}attention.attention.{part}", gain)
            split = self.op("Reshape", projected, np.array([-1, HEADS, HEAD_WIDTH]))
            return self.op("Transpose", split, perm=order)

        queries = heads("query", [1, 0, 2], HEAD_WIDTH**-0.5)
        keys = heads("key", [1, 2, 0])
        values = heads("value", [1, 0, 2])
        self.cache += [keys, values]
        scores = self.op("MatMul", queries, self.op("Concat", f"keys{number}", keys, axis=2))
        shares = self.op("Softmax", self.op("Add", scores, "barrier"))
        mixed = self.op("MatMul", shares, self.op("Concat", f"values{number}", values, axis=1))
        by_token = self.op("Transpose", mixed, perm=[1, 0, 2])
        joined = self.op("Reshape", by_token, np.array([-1, WIDTH]))
        scale = self.weights[block + "layer_scale1.lambda1"]
        return self.linear(joined, block + "attention.output.dense", scale)

    def perceptron(self, tokens: str, block: str) -> str:
        hidden = self.op("Gelu", self.linear(tokens, block + "mlp.fc1"))
        return self.linear(hidden, block + "mlp.fc2", self.weights[block + "layer_scale2.lambda1"])

    def linear(self, tokens: str, name: str, gain: float | np.ndarray = 1.0) -> str:
        matrix = self.weights[name + ".weight"].T * gain
        bias = self.weights[name + ".bias"] * gain
        # Seven bits, since sums of full bytes overflow on CPUs without VNNI.
        step = np.abs(matrix).max(axis=0) / np.float32(63)
        integers = np.rint(matrix / step).astype(np.int8)
        zero = np.zeros(len(step), np.int8)
        return self.op(
            "DynamicQuantizeMatMul", tokens, integers, step, zero, bias, domain=RUNTIME_DOMAIN
        )

    def norm(self, tokens: str, name: str) -> str:
        gain = self.weights[name + ".weight"]
        bias = self.weights[name + ".bias"]
        return self.op("LayerNormalization", tokens, gain, bias, epsilon=1e-6)
