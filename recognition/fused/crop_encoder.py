"""DINOv2's tokens for crops of objects.

Only the patches that show the object become tokens, which halves the work and keeps the background
out. NumPy's idle BLAS threads spin on the cores that it needs, so a program that runs it calls
`stop_blas_spinning`.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import BLOCKS, Dinov2
from clutter_perception.backbone.weights import Weights

PATCH_BLOCK = 9
"""Patch tokens are read after this block, where they still tell one part of an object from another."""
TOKENS_PER_RUN = 200
MOST_THREADS = 4


class CropEncoder:
    def __init__(self, weights: Weights) -> None:
        self._backbone = Dinov2(weights, (BLOCKS, PATCH_BLOCK))

    def embed(
        self, images: Sequence[np.ndarray], wanted: Sequence[np.ndarray]
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each RGB image and its bool grid of patches: the class token, and those patches'."""
        batches: list[list[np.ndarray]] = []
        for image, patches in zip(images, wanted, strict=True):
            if not batches or sum(map(len, batches[-1])) >= TOKENS_PER_RUN:
                batches.append([])
            batches[-1].append(self._backbone.embed(image, patches))
        # Batches side by side take a quarter less time than each batch shared between the cores.
        with ThreadPoolExecutor(min(cv2.getNumThreads(), MOST_THREADS)) as threads:
            return [result for results in threads.map(self._run, batches) for result in results]

    def _run(self, batch: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """The sequences go through as one, in which a token attends only to its own image."""
        lengths = [len(sequence) for sequence in batch]
        image = np.repeat(np.arange(len(batch)), lengths)
        barrier = np.where(image[:, None] == image, np.float32(0), np.float32(-1e4))
        last, middle = self._backbone.encode(np.concatenate(batch), barrier).tokens
        ends = np.cumsum(lengths)
        return [
            (last[end - n], middle[end - n + 1 : end]) for n, end in zip(lengths, ends, strict=True)
        ]
