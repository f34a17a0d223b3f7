"""The learned cue: DINOv2's summary of a canonical crop, and its tokens for the canonical crop's
patches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import PATCH, WIDTH
from recognition.fused.canonical_crop import CanonicalCrop
from recognition.fused.crop_encoder import CropEncoder

GRID = 8
SIDE = GRID * PATCH
BACKDROP = 118
TOKEN_WIDTH = 128


@dataclass(frozen=True)
class Appearance:
    summary: np.ndarray
    """The class token, of unit length."""
    tokens: np.ndarray
    """int8 (patches, `TOKEN_WIDTH`), each of length 255."""
    patches: np.ndarray
    """(patches, 5): x and y in metres across the line of sight, then the mean R, G and B."""

    @property
    def descriptor(self) -> np.ndarray:
        return descriptors(self.summary[None], self.tokens, np.zeros(1, int))[0]


def descriptors(summaries: np.ndarray, tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each class token, beside the mean direction of the patch tokens from its start to the
    next."""
    pooled = np.add.reduceat(tokens, starts, dtype=np.float32)
    return np.hstack([summaries, pooled / np.linalg.norm(pooled, axis=1, keepdims=True)])


def appearances(
    network: CropEncoder, canonical_crops: Sequence[tuple[CanonicalCrop, int]]
) -> list[Appearance]:
    """Of each canonical crop, after so many quarter turns."""
    crops = [_crop(canonical_crop, turns) for canonical_crop, turns in canonical_crops]
    covers = [cv2.resize(mask, (GRID, GRID), interpolation=cv2.INTER_AREA) for _, mask, _ in crops]
    shown = [cover >= min(0.05, cover.max()) for cover in covers]
    embedded = network.embed([image for image, _, _ in crops], shown)
    found = []
    for (image, mask, metres), cover, wanted, (summary, tokens) in zip(
        crops, covers, shown, embedded, strict=True
    ):
        solid = cover >= min(0.4, cover.max())
        tokens = tokens[solid[wanted]] @ _projection()
        tokens = np.clip(
            np.rint(255 * tokens / np.linalg.norm(tokens, axis=1, keepdims=True)), -127, 127
        )
        colors = cv2.resize(image * mask[..., None], (GRID, GRID), interpolation=cv2.INTER_AREA)[
            solid
        ]
        patches = np.column_stack(
            [np.argwhere(solid)[:, ::-1] * metres / GRID, colors / cover[solid, None]]
        )
        found.append(
            Appearance(
                summary / np.linalg.norm(summary),
                tokens.astype(np.int8),
                patches.astype(np.float32),
            )
        )
    return found


@cache
def _projection() -> np.ndarray:
    """A random projection keeps cosines nearly as they are, in a third of the memory. It is not
    made on import, when BLAS still has all its threads: on a busy machine they take seconds over
    it."""
    return np.linalg.qr(np.random.RandomState(0).normal(size=(WIDTH, TOKEN_WIDTH)))[0].astype(
        np.float32
    )


def _crop(canonical_crop: CanonicalCrop, turns: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The object alone, evenly exposed and filling a square; its soft mask; and the square's side
    in metres."""
    left, top, width, height = cv2.boundingRect(canonical_crop.mask.astype(np.uint8))
    scale = (SIDE - 4) / max(width, height)
    shift = (SIDE - 1) / 2 - scale * np.array([left + (width - 1) / 2, top + (height - 1) / 2])
    warp = np.column_stack([scale * np.eye(2), shift])
    mask = cv2.warpAffine(
        cv2.GaussianBlur(canonical_crop.mask.astype(np.float32), (0, 0), 1.0), warp, (SIDE, SIDE)
    )
    image = cv2.warpAffine(canonical_crop.image, warp, (SIDE, SIDE)).astype(np.float32)
    brightest = np.quantile(canonical_crop.image[canonical_crop.mask][::5].max(axis=1), 0.95)
    image = np.minimum(image * np.float32(min(220 / max(brightest, 1), 3.0)), 255)
    image = BACKDROP + mask[..., None] * (image - BACKDROP)
    turned = [np.ascontiguousarray(np.rot90(each, turns)) for each in (image, mask)]
    return turned[0], turned[1], SIDE / scale * canonical_crop.pixel_size


def compare_patches(
    ours: np.ndarray, templates: Sequence[np.ndarray], cosines: Sequence[np.ndarray]
) -> np.ndarray:
    """A row for each template: how well each side's patches are found in the other; whether the
    pairs lie alike, at true scale; by what ratio their scales differ; how far their colours do,
    once the light's colour is taken out; and how well the colours vary together from patch to
    patch, which tells one print from another in any light."""
    matches = [
        patches[pairs.argmax(axis=1)] for patches, pairs in zip(templates, cosines, strict=True)
    ]
    measures = np.ascontiguousarray(np.moveaxis(np.array([ours, *matches], np.float32), 2, 0))
    (x, y) = measures[:2]
    colors = measures[2:]
    spans = np.sqrt((x[..., None] - x[:, None]) ** 2 + (y[..., None] - y[:, None]) ** 2).reshape(
        len(x), -1
    )
    layout = np.exp(-(((spans[0] - spans[1:]) / (0.15 * spans[0].max() + 1e-3)) ** 2)).mean(axis=1)
    sizes = np.log(spans.mean(axis=1) + 1e-3)
    logs = np.log(colors + 12)
    ratios = logs[:, :1] - logs[:, 1:]
    ratios -= ratios.mean(axis=0)
    tints = np.clip(ratios.mean(axis=2, keepdims=True), -0.08, 0.08)
    found = [(pairs.max(axis=1).mean(), pairs.max(axis=0).mean()) for pairs in cosines]
    off_color = np.abs(ratios - tints).mean(axis=(0, 2))
    return np.column_stack([found, layout, sizes[0] - sizes[1:], off_color, _covariation(logs)])


def _covariation(logs: np.ndarray) -> np.ndarray:
    """Of log colours (3, lists, patches): the first list's correlation with each other one, drawn
    toward 0 where they hardly vary. Shading counts little."""
    changes = logs - logs.mean(axis=2, keepdims=True)
    changes -= 0.7 * changes.mean(axis=0)
    powers = (changes**2).mean(axis=(0, 2)) + 1e-3
    return (changes[:, :1] * changes[:, 1:]).mean(axis=(0, 2)) / np.sqrt(powers[0] * powers[1:])
