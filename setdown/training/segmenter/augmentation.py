"""A sample is a little different each time, so that no table can be learned by heart."""

from dataclasses import replace

import cv2
import numpy as np

from clutter_perception.classifier.input_window import InputWindow
from clutter_perception.semantics import Semantic
from setdown.simulation.noise import log_uniform, smooth_noise
from setdown.training.segmenter.samples import CAUTION, Sample
from setdown.training.segmenter.table_augmentation import blemished

PATTERNED = 0.04
PAPERED = 0.08
RELIT = 0.6
GLARED = 0.17
BLEMISHED = 0.5
MISJUDGED = 0.7
"""The chance of each change."""


def vary(sample: Sample, largest: tuple[int, int], rng: np.random.Generator) -> Sample:
    """A part of the sample of at most `largest` cells, changed at random. The backbone does not see
    the changes of colour, so the U-Net also learns to go by its own eyes."""
    sample = _reframed(sample, largest, rng)
    if not sample.inputs.color.any():
        return sample
    if rng.random() < PATTERNED:
        sample = replace(sample, inputs=_patterned(sample.inputs, sample.wanted[..., 0], rng))
    if rng.random() < PAPERED:
        sample = _papered(sample, rng)
    inputs = sample.inputs
    bare = sample.wanted[..., 0]
    if rng.random() < RELIT:
        inputs = _relit(inputs, bare, rng)
    if rng.random() < MISJUDGED:
        inputs = _misjudged(inputs, bare, rng)
    if rng.random() < BLEMISHED:
        inputs = blemished(inputs, bare, rng)
    return _excused(sample, inputs)


def _misjudged(inputs: InputWindow, bare: np.ndarray, rng: np.random.Generator) -> InputWindow:
    """The head is surer of simulated scenes than of real ones. This makes it less sure, and wrong
    in patches, and at times has it take the whole table for something else."""
    evidence = inputs.semantics.astype(np.float32)
    logits = evidence[..., : len(Semantic)]
    logits *= np.float32(rng.uniform(0.6, 1))
    logits += rng.normal(0, 0.6, len(Semantic)).astype(np.float32)
    for kind in (Semantic.SURFACE, Semantic.FLAT, Semantic.STANDING):
        swell = smooth_noise(rng, bare.shape, log_uniform(rng, 4, 40))
        logits[..., kind] += np.float32(rng.uniform(0, 1)) * swell
    if rng.random() < 0.2:
        mistaken = rng.choice([Semantic.FLOOR, Semantic.SOFT, Semantic.UPRIGHT], p=[0.6, 0.3, 0.1])
        likewise = logits[..., Semantic.SURFACE] + rng.uniform(-1, 2)
        logits[..., mistaken] = np.maximum(logits[..., mistaken], likewise)
    return replace(inputs, semantics=evidence)


def _excused(sample: Sample, inputs: InputWindow) -> Sample:
    """Flat things that the new light blew out together with the table do not count: nothing shows
    them any more."""
    before, after = ((each.color > 250).sum(axis=2) >= 2 for each in (sample.inputs, inputs))
    bare = sample.wanted[..., 0] > 0.5
    weights = sample.weights.copy()
    if np.count_nonzero(bare & after & ~before) > 0.15 * np.count_nonzero(bare):
        weights[after & ~bare & (np.abs(inputs.height) < 0.002 + inputs.noise), 0] = 0
    return Sample(inputs, sample.wanted, weights)


def _reframed(sample: Sample, largest: tuple[int, int], rng: np.random.Generator) -> Sample:
    """Turned, cropped about some of the table, and mirrored."""
    if rng.random() < 0.35:
        sample = sample.changed(lambda image: image.swapaxes(0, 1))
    core = sample.inputs.core
    size = np.minimum(core.shape, largest)
    cells = np.argwhere(core)
    corner = cells[rng.integers(len(cells))] - rng.integers(size)
    upper, left = np.clip(corner, 0, core.shape - size)
    window = np.s_[upper : upper + size[0], left : left + size[1]]
    down, across = rng.choice([-1, 1], 2)
    return sample.changed(lambda image: image[window][::down, ::across].copy())


def _on_table(inputs: InputWindow, middle: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each cell's place (2, rows, columns) along two random axes."""
    heading = np.exp(1j * rng.uniform(0, np.pi))
    turned = (
        inputs.places[..., 0] - middle[0] + 1j * (inputs.places[..., 1] - middle[1])
    ) * heading
    return np.array([turned.real, turned.imag], np.float32)


def _patterned(inputs: InputWindow, bare: np.ndarray, rng: np.random.Generator) -> InputWindow:
    """A motif that repeats all over the table, as on a cloth or tiles."""
    side = rng.integers(3, 12)
    motif = cv2.resize(
        rng.standard_normal((side, side), np.float32), (32, 32), interpolation=cv2.INTER_CUBIC
    )
    motif = np.clip((motif + motif.T) * rng.uniform(1, 4) - rng.uniform(0, 3), 0, 1).astype(
        np.float32
    )
    if rng.random() < 0.5:
        motif[: rng.integers(1, 4)] = motif[:, : rng.integers(1, 4)] = 1
    places = _on_table(inputs, np.zeros(2), rng) * np.float32(32 / rng.uniform(0.03, 0.16))
    x, y = (cv2.resize(axis, None, fx=2, fy=2) for axis in places)
    fine = cv2.remap(motif, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    ink, square = (
        cv2.resize(image, bare.shape[::-1], interpolation=cv2.INTER_AREA)
        for image in (fine, fine * fine)
    )
    depth = (rng.uniform(0.1, 0.7) * rng.uniform(0.3, 1, 3)).astype(np.float32)
    speckle = np.sqrt(np.abs(square - ink * ink)) * bare * (inputs.color @ depth) / 3
    color = inputs.color * (1 - (ink * bare)[..., None] * depth)
    return replace(inputs, color=color, grain=np.hypot(inputs.grain, speckle))


def _papered(sample: Sample, rng: np.random.Generator) -> Sample:
    """A blank sheet of nearly the table's colour, up to a poster's size. It hides the texture but
    not the shade."""
    inputs = sample.inputs
    bare = sample.wanted[..., 0] * sample.inputs.zone
    spots = inputs.places[bare > 0.9]
    if len(spots) < 300 or np.mean(inputs.color[bare > 0.9] > 245) > 0.3:
        return sample
    is_poster = rng.random() < 0.3
    middle = spots.mean(axis=0) if is_poster else spots[rng.integers(len(spots))]
    halves = (
        rng.uniform(0.15, 0.4, 2) if is_poster else np.array([0.105, 0.15]) * rng.uniform(0.4, 1.3)
    )
    within = np.minimum(
        *(halves.astype(np.float32)[:, None, None] - np.abs(_on_table(inputs, middle, rng)))
    )
    cover = np.clip(0.5 + within / (1.3 * inputs.angle * inputs.ranges + 1e-6), 0, 1) * bare
    if cover.sum() > 0.75 * bare.sum():
        return sample
    contrast = rng.choice([-1, 1], p=[0.3, 0.7]) * np.exp(rng.uniform(-4, -1.5))
    gain = np.exp(contrast + rng.normal(0, 0.008 + abs(contrast) / 5, 3)).astype(np.float32)
    grain = min(np.median(inputs.grain[bare > 0.9]), rng.uniform(1, 4))
    shade = cv2.blur(inputs.color * bare[..., None], (9, 9)) / (
        cv2.blur(bare, (9, 9))[..., None] + 1e-6
    )
    texture = inputs.color - shade
    kept = min(1, grain / 2 / (np.median(np.abs(texture[bare > 0.9])) + 1e-3))
    color = inputs.color + cover[..., None] * (
        np.minimum((shade + kept * texture) * gain, 255) - inputs.color
    )
    wanted = sample.wanted.copy()
    weights = sample.weights.copy()
    wanted[..., 0] *= np.clip(1.2 - 2 * cover, 0, 1)
    weights[cover > 0.5, 0] *= CAUTION
    even = cover * (cover > 0.95)
    inputs = replace(
        inputs,
        color=color,
        grain=inputs.grain
        + even * np.minimum(kept * (inputs.grain - grain) + grain - inputs.grain, 0),
        intensity=inputs.intensity * (1 + cover * (gain.max() ** 0.66 - 1)),
    )
    return Sample(inputs, wanted, weights)


def _relit(inputs: InputWindow, bare: np.ndarray, rng: np.random.Generator) -> InputWindow:
    """Another camera in other light. White stays white, since what was blown out cannot come
    back."""
    color = inputs.color / 255
    if rng.random() < 0.08:
        color = color[..., rng.permutation(3)]
    thirds = np.full(3, 1 / 3, np.float32)
    grey = color @ thirds
    saturation = rng.uniform(0.65, 1.3)
    color = np.maximum(cv2.transform(color, saturation * np.eye(3) + (1 - saturation) / 3), 1e-3)
    power = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, 3)).astype(np.float32)
    color = np.exp(
        np.log(color) * power + np.float32(rng.exponential(0.06) + np.abs(rng.normal(0, 0.02, 3)))
    )
    grain = inputs.grain * power.mean() * (color @ thirds) / (grey + np.float32(0.01))
    if rng.random() < GLARED:
        down, across = (_bump(size, rng) for size in bare.shape)
        sheen = np.outer(down, across) * (bare + (1 - bare) * np.float32(rng.uniform(0.05, 1)))
        sky = np.exp(rng.uniform(-2, 0.7) + rng.uniform(-0.05, 0.3) * np.array([-0.8, -0.4, 1.0]))
        color = np.sqrt(color * color + sheen[..., None] * sky.astype(np.float32))
    unclipped = np.clip((1.03 - color) / 0.05, 0, 1) @ thirds
    return replace(inputs, color=255 * np.minimum(color, 1), grain=grain * unclipped)


def _bump(size: int, rng: np.random.Generator) -> np.ndarray:
    return np.exp(
        -(((np.linspace(0, 1, size) - rng.random()) / rng.uniform(0.1, 0.5)) ** 2)
    ).astype(np.float32)
