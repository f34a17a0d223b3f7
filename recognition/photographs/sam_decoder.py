"""The prompt encoder and the mask decoder of SAM 2.1: from a pointed-at place to masks round it."""

from functools import cache

import numpy as np
from scipy.special import expit, softmax

from clutter_perception.backbone.weights import Weights
from recognition.photographs.sam_encoder import ImageFeatures

HEADS = 8
LAYERS = 2
POINT = (1,)
BOX = (2, 3)
"""The model's numbers for the kinds of prompt: a place on the object, or a box's two corners."""


class SamDecoder:
    def __init__(self, weights: Weights, side: int) -> None:
        """`side` is the encoder's."""
        self._weight = cache(weights.__getitem__)
        steps = (np.arange(side // 16) + 0.5) / (side // 16)
        self._positions = self._position(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2))

    def masks(self, features: ImageFeatures, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Three readings of one prompt, such as a label, its bottle and the whole shelf.

        Args:
            features: The image's.
            places: How far across and down the image, from 0 to 1: one row for a place on the
                object, or two for the corners of a box round it.

        Returns:
            Their logits (3, rows, columns), above 0 on the object; and the overlap with the true
            outline that the model expects of each, from 0 to 1.
        """
        kinds = self._weight("prompt_encoder.point_embed.weight")
        prompt = np.vstack(
            [
                self._weight("mask_decoder.obj_score_token.weight"),
                self._weight("mask_decoder.iou_token.weight"),
                self._weight("mask_decoder.mask_tokens.weight"),
                self._position(places) + kinds[list(POINT if len(places) == 1 else BOX)],
                self._weight("prompt_encoder.not_a_point_embed.weight"),
            ]
        )
        image = features.coarse.reshape(len(self._positions), -1)
        image = image + self._weight("prompt_encoder.no_mask_embed.weight")
        tokens, image = self._transform(prompt, image)
        pixels = self._enlarge(image.reshape(features.coarse.shape), "upscale_conv1")
        pixels = _gelu(self._norm(pixels + features.middle, "mask_decoder.upscale_layer_norm"))
        pixels = _gelu(self._enlarge(pixels, "upscale_conv2") + features.fine)
        filters = [self._head(tokens[2 + n], f"output_hypernetworks_mlps.{n}") for n in (1, 2, 3)]
        overlaps = expit(self._head(tokens[1], "iou_prediction_head"))[1:]
        return np.moveaxis(pixels @ np.transpose(filters), 2, 0), overlaps

    def _transform(self, prompt: np.ndarray, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The prompt's tokens and the image's attend to each other in turn."""
        tokens = prompt
        for layer in range(LAYERS):
            name = f"mask_decoder.transformer.layers.{layer}."
            asking = tokens + prompt if layer else tokens
            attended = self._attend(asking, asking, tokens, name + "self_attn")
            tokens = self._norm(tokens + attended if layer else attended, name + "layer_norm1")
            placed = image + self._positions
            tokens += self._attend(
                tokens + prompt, placed, image, name + "cross_attn_token_to_image"
            )
            tokens = self._norm(tokens, name + "layer_norm2")
            hidden = np.maximum(self._linear(tokens, name + "mlp.proj_in"), 0)
            tokens += self._linear(hidden, name + "mlp.proj_out")
            tokens = self._norm(tokens, name + "layer_norm3")
            attended = self._attend(
                placed, tokens + prompt, tokens, name + "cross_attn_image_to_token"
            )
            image = self._norm(image + attended, name + "layer_norm4")
        name = "mask_decoder.transformer."
        placed = image + self._positions
        tokens += self._attend(tokens + prompt, placed, image, name + "final_attn_token_to_image")
        return self._norm(tokens, name + "layer_norm_final_attn"), image

    def _attend(
        self, queries: np.ndarray, keys: np.ndarray, values: np.ndarray, name: str
    ) -> np.ndarray:
        queries, keys, values = (
            self._linear(each, f"{name}.{part}_proj").reshape(len(each), HEADS, -1).swapaxes(0, 1)
            for each, part in ((queries, "q"), (keys, "k"), (values, "v"))
        )
        shares = softmax(queries @ keys.swapaxes(1, 2) / queries.shape[2] ** 0.5, axis=2)
        mixed = (shares @ values).swapaxes(0, 1)
        return self._linear(mixed.reshape(len(mixed), -1), name + ".o_proj")

    def _enlarge(self, pixels: np.ndarray, name: str) -> np.ndarray:
        """A transposed convolution that makes two by two pixels of each."""
        kernel = self._weight(f"mask_decoder.{name}.weight")
        rows, columns, _ = pixels.shape
        quarters = np.tensordot(pixels, kernel, 1).transpose(0, 3, 1, 4, 2)
        bias = self._weight(f"mask_decoder.{name}.bias")
        return quarters.reshape(2 * rows, 2 * columns, -1) + bias

    def _head(self, token: np.ndarray, name: str) -> np.ndarray:
        for layer in ("proj_in", "layers.0"):
            token = np.maximum(self._linear(token, f"mask_decoder.{name}.{layer}"), 0)
        return self._linear(token, f"mask_decoder.{name}.proj_out")

    def _position(self, places: np.ndarray) -> np.ndarray:
        frequencies = self._weight("shared_image_embedding.positional_embedding")
        angles = 2 * np.pi * (2 * places - 1) @ frequencies
        return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)

    def _linear(self, tokens: np.ndarray, name: str) -> np.ndarray:
        return tokens @ self._weight(name + ".weight").T + self._weight(name + ".bias")

    def _norm(self, tokens: np.ndarray, name: str) -> np.ndarray:
        centred = tokens - tokens.mean(axis=-1, keepdims=True)
        standard = centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5)
        return standard * self._weight(name + ".weight") + self._weight(name + ".bias")


def _gelu(values: np.ndarray) -> np.ndarray:
    """In its tanh form."""
    return 0.5 * values * (1 + np.tanh(0.7978846 * values * (1 + 0.044715 * values * values)))
