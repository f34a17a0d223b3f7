"""The backbone's tokens for a whole picture, kept up to date as the picture changes.

In a stream only the changed patches go through the transformer again. They attend to the keys and
values that the other patches had, so each still sees the whole picture.
"""

from copy import copy
from functools import lru_cache

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import PATCH, WIDTH, Dinov2
from clutter_perception.backbone.weights import load_weights

BLOCKS_READ = (4, 8, 12)
"""Early tokens tell texture and colour, and late ones what a thing is."""
DEPTH = len(BLOCKS_READ) * WIDTH
PATCHES = 768
"""In a picture of any shape. A 4:3 one is brought to 448 x 336 pixels."""
THREADS = 2
"""Even in a node that keeps to one core: the others wait while a whole picture is encoded."""


@lru_cache(maxsize=1)
def load_backbone(weights_folder: str) -> Dinov2:
    """One for the process. The weights are from the folder, or else from the hub or its cache."""
    return Dinov2(load_weights(weights_folder), BLOCKS_READ, THREADS)


def fit_to_patches(image: np.ndarray) -> np.ndarray:
    """The image, resized to a whole number of patches: about `PATCHES`, of about its own shape."""
    height, width = image.shape[:2]
    rows = int(np.clip(round((PATCHES * height / width) ** 0.5), 4, PATCHES // 4))
    size = (round(PATCHES / rows) * PATCH, rows * PATCH)
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if width > size[0] else cv2.INTER_CUBIC
    )


class PatchTokens:
    """`tokens` is (rows, columns, DEPTH): for each patch, its tokens from `BLOCKS_READ` in a row."""

    def __init__(self, backbone: Dinov2, picture: np.ndarray) -> None:
        """Encodes all of a picture from `fit_to_patches`."""
        self._backbone = backbone
        shape = (picture.shape[0] // PATCH, picture.shape[1] // PATCH)
        embedded = backbone.embed(picture, np.ones(shape, bool))
        tokens, self._cache = backbone.encode(embedded, np.zeros((1, len(embedded)), np.float32))
        self.tokens = np.hstack(tokens)[1:].reshape(*shape, DEPTH)

    def update(self, picture: np.ndarray, patches: np.ndarray) -> None:
        """Encodes some `patches`, bool (rows, columns), of a newer picture of the same size."""
        embedded = self._backbone.embed(picture, patches)
        renewed = np.flatnonzero(np.append(True, patches))
        barrier = np.zeros((1, 1 + patches.size + len(embedded)), np.float32)
        barrier[0, renewed] = -1e4
        tokens, cache = self._backbone.encode(embedded, barrier, self._cache)
        self.tokens[patches] = np.hstack(tokens)[1:]
        self._store(renewed, cache[::2], cache[1::2])

    def copy(self) -> "PatchTokens":
        twin = copy(self)
        twin.tokens = self.tokens.copy()
        twin._cache = [part.copy() for part in self._cache]
        return twin

    def take_from(self, other: "PatchTokens", patches: np.ndarray) -> None:
        """Gives some `patches` the tokens that they have in a copy."""
        taken = 1 + np.flatnonzero(patches)
        self.tokens[patches] = other.tokens[patches]
        keys = [part[:, :, taken] for part in other._cache[::2]]
        self._store(taken, keys, [part[:, taken] for part in other._cache[1::2]])

    def _store(self, places: np.ndarray, keys: list[np.ndarray], values: list[np.ndarray]) -> None:
        for old, new in zip(self._cache[::2], keys, strict=True):
            old[:, :, places] = new
        for old, new in zip(self._cache[1::2], values, strict=True):
            old[:, places] = new
