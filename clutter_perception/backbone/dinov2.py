"""DINOv2-small (Oquab et al., 2023) as an ONNX graph, built from its weights and run on the CPU.

Only the patches that show the object become tokens, which halves the work and keeps the background
out. NumPy's idle BLAS threads spin on the cores that it needs, so a program that runs it calls
`stop_blas_spinning`.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

import cv2
import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from clutter_perception.backbone.weights import Weights

PATCH = 14
WIDTH = 384
HEADS = 6
LAYERS = 12
PATCH_LAYER = 9
"""Patch tokens are read after this many layers, where they still tell one part of an object from
another."""
MEAN, DEVIATION = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)
TOKENS_PER_RUN = 200
MOST_THREADS = 4
RUNTIME_DOMAIN = "com.microsoft"


class Dinov2:
    def __init__(self, weights: Weights, grid: int) -> None:
        """For square images of `grid` patches a side."""
        self.grid = grid
        positions = weights["embeddings.position_embeddings"][0]
        side = round((len(positions) - 1) ** 0.5)
        planes = positions[1:].T.reshape(WIDTH, side, side)
        resized = [
            cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC).ravel()
            for plane in planes
        ]
        self._positions = (
            np.transpose(resized) + weights["embeddings.patch_embeddings.projection.bias"]
        )
        self._class_token = weights["embeddings.cls_token"][0] + positions[0]
        self._projection = (
            weights["embeddings.patch_embeddings.projection.weight"].reshape(WIDTH, -1).T.copy()
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            _Graph(weights).model(), options, ["CPUExecutionProvider"]
        )

    def embed(
        self, images: Sequence[np.ndarray], wanted: Sequence[np.ndarray]
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each RGB image and its bool (grid, grid) of patches: the class token, and those
        patches' tokens."""
        sequences = [
            self._tokens(image, patches.ravel())
            for image, patches in zip(images, wanted, strict=True)
        ]
        batches: list[list[np.ndarray]] = []
        for sequence in sequences:
            if not batches or sum(map(len, batches[-1])) >= TOKENS_PER_RUN:
                batches.append([])
            batches[-1].append(sequence)
        # Batches side by side take a quarter less time than each batch shared between the cores.
        with ThreadPoolExecutor(min(cv2.getNumThreads(), MOST_THREADS)) as threads:
            return [result for results in threads.map(self._run, batches) for result in results]

    def _tokens(self, image: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        pixels = (image / np.float32(255) - MEAN) / DEVIATION
        patches = pixels.reshape(self.grid, PATCH, self.grid, PATCH, 3).transpose(0, 2, 4, 1, 3)
        tokens = (
            patches.reshape(self.grid**2, -1)[wanted] @ self._projection + self._positions[wanted]
        )
        return np.concatenate([self._class_token, tokens])

    def _run(self, batch: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """The sequences go through as one, in which a token attends only to its own image."""
        lengths = [len(sequence) for sequence in batch]
        image = np.repeat(np.arange(len(batch)), lengths)
        barrier = np.where(image[:, None] == image, np.float32(0), np.float32(-1e4))
        last, middle = self._session.run(
            None, {"tokens": np.concatenate(batch), "barrier": barrier}
        )
        ends = np.cumsum(lengths)
        return [
            (last[end - n], middle[end - n + 1 : end]) for n, end in zip(lengths, ends, strict=True)
        ]


class _Graph:
    """The transformer's blocks, from tokens to tokens."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self.names = (f"v{number}" for number in count())

    def model(self) -> bytes:
        tokens = "tokens"
        outputs: list[Any] = []
        for layer in range(LAYERS):
            block = f"encoder.layer.{layer}."
            tokens = self.op(
                "Add", tokens, self.attention(self.norm(tokens, block + "norm1"), block)
            )
            tokens = self.op(
                "Add", tokens, self.perceptron(self.norm(tokens, block + "norm2"), block)
            )
            if layer + 1 in (PATCH_LAYER, LAYERS):
                outputs.insert(0, _tensor(self.norm(tokens, "layernorm"), WIDTH))
        inputs = [_tensor("tokens", WIDTH), _tensor("barrier", "n")]
        graph = helper.make_graph(self.nodes, "dinov2", inputs, outputs, self.constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()

    def attention(self, tokens: str, block: str) -> str:
        def heads(part: str, order: list[int], gain: float = 1.0) -> str:
            projected = self.linear(tokens, f"{block}attention.attention.{part}", gain)
            return self.op(
                "Transpose",
                self.op("Reshape", projected, np.array([-1, HEADS, WIDTH // HEADS])),
                perm=order,
            )

        scores = self.op(
            "MatMul", heads("query", [1, 0, 2], (WIDTH // HEADS) ** -0.5), heads("key", [1, 2, 0])
        )
        mixed = self.op(
            "MatMul",
            self.op("Softmax", self.op("Add", scores, "barrier")),
            heads("value", [1, 0, 2]),
        )
        joined = self.op(
            "Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), np.array([-1, WIDTH])
        )
        return self.linear(
            joined, block + "attention.output.dense", self.weights[block + "layer_scale1.lambda1"]
        )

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

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Adds a node whose inputs are other nodes' names or constants, and returns its name."""
        names = []
        for value in inputs:
            if isinstance(value, str):
                names.append(value)
            else:
                names.append(next(self.names))
                self.constants.append(numpy_helper.from_array(value, names[-1]))
        output = next(self.names)
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output


def _tensor(name: str, columns: int | str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", columns])
