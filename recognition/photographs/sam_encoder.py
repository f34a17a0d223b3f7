"""The image encoder of SAM 2.1 (Ravi et al., 2024), Hiera-tiny, as an ONNX graph for the CPU."""

from typing import NamedTuple

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import DEVIATION, MEAN
from clutter_perception.backbone.onnx_graph import Graph, open_session
from clutter_perception.backbone.weights import Weights

WHOLE_WINDOWS = 224
"""Pixels. In a picture whose side is a multiple of this, every attention window is whole."""
STRIDE = 4
HEAD_WIDTH = 96
EVERYWHERE = 0
STAGES = ((8,), (8, 4), (4, 14, EVERYWHERE, 14, EVERYWHERE, 14, EVERYWHERE), (14, 7))
"""The side of each block's attention window, in tokens. The first block of each later stage halves
the resolution and doubles the width."""


class ImageFeatures(NamedTuple):
    """Each is (rows, columns, channels), at a sixteenth, an eighth and a quarter of the side."""

    coarse: np.ndarray
    middle: np.ndarray
    fine: np.ndarray


class SamEncoder:
    def __init__(self, weights: Weights, side: int) -> None:
        """`side` is the pixels at which it sees a picture: a multiple of `WHOLE_WINDOWS`."""
        self._side = side
        self._session = open_session(_Hiera(weights).model(side), cv2.getNumThreads())

    def encode(self, image: np.ndarray) -> ImageFeatures:
        """Of a uint8 RGB image of any shape, which is stretched to a square."""
        square = cv2.resize(image, (self._side,) * 2, interpolation=cv2.INTER_AREA)
        pixels = (square / np.float32(255) - MEAN) / DEVIATION
        return ImageFeatures(*self._session.run(None, {"image": pixels.transpose(2, 0, 1)[None]}))


class _Hiera(Graph):
    """Tokens pass between the blocks as (rows, columns, width)."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = weights

    def model(self, pixels: int) -> bytes:
        side = pixels // STRIDE
        tokens = self.embed("image", side)
        width = HEAD_WIDTH
        levels = []
        for stage, windows in enumerate(STAGES):
            for place, window in enumerate(windows):
                number = sum(map(len, STAGES[:stage])) + place
                pools = stage > 0 and place == 0
                width *= 1 + pools
                name = f"vision_encoder.backbone.blocks.{number}."
                tokens = self.block(tokens, name, side, width, window or side, pools)
                side //= 1 + pools
            levels.append(self.linear(tokens, f"vision_encoder.neck.convs.{3 - stage}"))
        fine, middle, coarse, coarsest = levels
        doubled = np.arange(2 * side) // 2
        enlarged = self.op("Gather", self.op("Gather", coarsest, doubled, axis=0), doubled, axis=1)
        coarse = self.op("Add", coarse, enlarged)
        outputs = [
            self.op("Add", coarse, self.weights["no_memory_embedding"]),
            self.linear(middle, "mask_decoder.conv_s1"),
            self.linear(fine, "mask_decoder.conv_s0"),
        ]
        return self.serialise({"image": [1, 3, pixels, pixels]}, outputs)

    def embed(self, image: str, side: int) -> str:
        name = "vision_encoder.backbone."
        kernel = self.weights[name + "patch_embed.projection.weight"]
        bias = self.weights[name + "patch_embed.projection.bias"]
        planes = self.op("Conv", image, kernel, bias, strides=[STRIDE] * 2, pads=[3] * 4)
        overall = [
            cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC)
            for plane in self.weights[name + "pos_embed"][0]
        ]
        in_window = np.tile(self.weights[name + "pos_embed_window"], (side // 8, side // 8))
        planes = self.op("Add", planes, np.array(overall) + in_window)
        return self.rearrange(planes, (HEAD_WIDTH, side, side), [1, 2, 0], (side, side, -1))

    def block(self, tokens: str, name: str, side: int, width: int, window: int, pools: bool) -> str:
        normed = self.norm(tokens, name + "layer_norm1")
        projected = self.linear(normed, name + "attn.qkv")
        queries, keys, values = (
            self.op("Slice", projected, *np.array([[part * width], [(part + 1) * width], [2]]))
            for part in range(3)
        )
        if pools:
            tokens = self.pool(self.linear(normed, name + "proj"), side)
            queries = self.pool(queries, side)
        attended = self.attention(queries, keys, values, side // window, window, width, pools)
        tokens = self.op("Add", tokens, self.linear(attended, name + "attn.proj"))
        hidden = self.linear(self.norm(tokens, name + "layer_norm2"), name + "mlp.proj_in")
        return self.op("Add", tokens, self.linear(self.op("Gelu", hidden), name + "mlp.proj_out"))

    def attention(
        self, queries: str, keys: str, values: str, count: int, window: int, width: int, pools: bool
    ) -> str:
        """Within each of `count` x `count` windows."""
        heads = width // HEAD_WIDTH
        asking = window // (1 + pools)

        def by_window(tokens: str, side: int) -> str:
            split = (count, side, count, side, heads, HEAD_WIDTH)
            return self.rearrange(tokens, split, [0, 2, 4, 1, 3, 5], (-1, side * side, HEAD_WIDTH))

        keys = self.op("Transpose", by_window(keys, window), perm=[0, 2, 1])
        scores = self.op("MatMul", by_window(queries, asking), keys)
        shares = self.op("Softmax", self.op("Mul", scores, np.array(HEAD_WIDTH**-0.5, np.float32)))
        mixed = self.op("MatMul", shares, by_window(values, window))
        split = (count, count, heads, asking, asking, HEAD_WIDTH)
        return self.rearrange(mixed, split, [0, 3, 1, 4, 2, 5], (count * asking, -1, width))

    def pool(self, tokens: str, side: int) -> str:
        """The greatest of each two by two."""
        for axis in (0, 1):
            even, odd = (
                self.op("Gather", tokens, np.arange(first, side, 2), axis=axis) for first in (0, 1)
            )
            tokens = self.op("Max", even, odd)
        return tokens

    def rearrange(
        self, tokens: str, split: tuple[int, ...], order: list[int], shape: tuple[int, ...]
    ) -> str:
        ordered = self.op("Transpose", self.op("Reshape", tokens, np.array(split)), perm=order)
        return self.op("Reshape", ordered, np.array(shape))

    def linear(self, tokens: str, name: str) -> str:
        bias = self.weights[name + ".bias"]
        matrix = self.weights[name + ".weight"].reshape(len(bias), -1).T
        return self.op("Add", self.op("MatMul", tokens, np.ascontiguousarray(matrix)), bias)

    def norm(self, tokens: str, name: str) -> str:
        gain = self.weights[name + ".weight"]
        bias = self.weights[name + ".bias"]
        return self.op("LayerNormalization", tokens, gain, bias, epsilon=1e-6)
