"""The learned cue: DINOv2's summary of a portrait, and its tokens for the portrait's patches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from recognition.fused.dinov2 import PATCH, WIDTH, Dinov2
from recognition.fused.portrait import Portrait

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
    def gist(self) -> np.ndarray:
        return gists(self.summary[None], self.tokens, np.zeros(1, int))[0]


def gists(summaries: np.ndarray, tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each class token, beside the mean direction of the patch tokens from its start to the next."""
    pooled = np.add.reduceat(tokens, starts, dtype=np.float32)
    return np.hstack([summaries, pooled / np.linalg.norm(pooled, axis=1, keepdims=True)])


def appearances(network: Dinov2, portraits: Sequence[tuple[Portrait, int]]) -> list[Appearance]:
    """Of each portrait, after so many quarter turns."""
    crops = [_crop(portrait, turns) for portrait, turns in portraits]
    covers = [cv2.resize(mask, (GRID, GRID), interpolation=cv2.INTER_AREA) for _, mask, _ in crops]
    shown = [cover >= min(0.05, cover.max()) for cover in covers]
    embedded = network.embed([image for image, _, _ in crops], shown)
    found = []
    for (image, mask, metres), cover, wanted, (summary, tokens) in zip(crops, covers, shown, embedded, strict=True):
        solid = cover >= min(0.4, cover.max())
        tokens = tokens[solid[wanted]] @ _projection()
        tokens = np.clip(np.rint(255 * tokens / np.linalg.norm(tokens, axis=1, keepdims=True)), -127, 127)
        colors = cv2.resize(image * mask[..., None], (GRID, GRID), interpolation=cv2.INTER_AREA)[solid]
        patches = np.column_stack([np.argwhere(solid)[:, ::-1] * metres / GRID, colors / cover[solid, None]])
        found.append(Appearance(summary / np.linalg.norm(summary), tokens.astype(np.int8), patches.astype(np.float32)))
    return found


@cache
def _projection() -> np.ndarray:
    """A random projection keeps cosines nearly as they are, in a third of the memory. It is not made on import, when
    BLAS still has all its threads: on a busy machine they take seconds over it."""
    return np.linalg.qr(np.random.RandomState(0).normal(size=(WIDTH, TOKEN_WIDTH)))[0].astype(np.float32)


def _crop(portrait: Portrait, turns: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The object alone, evenly exposed and filling a square; its soft mask; and the square's side in metres."""
    left, top, width, height = cv2.boundingRect(portrait.mask.astype(np.uint8))
    scale = (SIDE - 4) / max(width, height)
    shift = (SIDE - 1) / 2 - scale * np.array([left + (width - 1) / 2, top + (height - 1) / 2])
    warp = np.column_stack([scale * np.eye(2), shift])
    mask = cv2.warpAffine(cv2.GaussianBlur(portrait.mask.astype(np.float32), (0, 0), 1.0), warp, (SIDE, SIDE))
    image = cv2.warpAffine(portrait.image, warp, (SIDE, SIDE)).astype(np.float32)
    brightest = np.quantile(portrait.image[portrait.mask][::5].max(axis=1), 0.95)
    image = np.minimum(image * np.float32(min(220 / max(brightest, 1), 3.0)), 255)
    image = BACKDROP + mask[..., None] * (image - BACKDROP)
    turned = [np.ascontiguousarray(np.rot90(each, turns)) for each in (image, mask)]
    return turned[0], turned[1], SIDE / scale * portrait.pixel_size


def compare_patches(ours: np.ndarray, patches: np.ndarray, cosines: np.ndarray) -> list[float]:
    """How well each side's patches are found in the other; whether the pairs lie alike, at true scale; by what
    ratio their scales differ; how far their colours do, once the light's colour is taken out; and how well the
    colours vary together from patch to patch, which tells one print from another in any light."""
    theirs = patches[cosines.argmax(axis=1)].astype(np.float32)
    spans = [np.abs((z := each[:, 0] + 1j * each[:, 1])[:, None] - z) for each in (ours, theirs)]
    layout = np.exp(-(((spans[0] - spans[1]) / (0.15 * spans[0].max() + 1e-3)) ** 2)).mean()
    scale = np.log((spans[0].mean() + 1e-3) / (spans[1].mean() + 1e-3))
    ratios = np.log((ours[:, 2:] + 12) / (theirs[:, 2:] + 12))
    ratios -= ratios.mean(axis=1, keepdims=True)
    tint = np.clip(ratios.mean(axis=0), -0.08, 0.08)
    found = [cosines.max(axis=1).mean(), cosines.max(axis=0).mean(), layout, scale, np.abs(ratios - tint).mean()]
    return [*found, _covariation(ours[:, 2:], theirs[:, 2:])]


def _covariation(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The correlation of two lists of colours, drawn toward 0 where they hardly vary. Shading counts little."""
    logs = np.log(np.array([ours, theirs]) + 12)
    logs -= logs.mean(axis=1, keepdims=True)
    first, second = logs - 0.7 * logs.mean(axis=2, keepdims=True)
    return float((first * second).mean() / np.sqrt(((first**2).mean() + 1e-3) * ((second**2).mean() + 1e-3)))
