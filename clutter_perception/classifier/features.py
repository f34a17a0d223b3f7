"""The network's input: each cell's measurements, brought to a common scale.

Most are relative to this scan: to its noise, its commonest colour, its usual texture. That is what
lets weights learned on simulated tables carry over to real ones.
"""

import cv2
import numpy as np

from clutter_perception.classifier.input_window import InputWindow
from clutter_perception.classifier.network import FEATURES, SCAN_FEATURES
from clutter_perception.classifier.palette import RIM_WIDTH, Palette, log_colors
from clutter_perception.classifier.scaling import median
from clutter_perception.semantics import Semantic


def input_features(inputs: InputWindow) -> np.ndarray:
    """float32 (FEATURES, rows, columns): the scan's own measurements, and then the backbone's."""
    zone = inputs.zone.astype(np.float32)
    core = np.flatnonzero(inputs.core)
    sample = core[:: 1 + len(core) // 1000]
    look = log_colors(inputs.color)
    near = [
        *_look(inputs, look, zone, sample),
        *_palette(inputs, look, core[:: 1 + len(core) // 3000]),
        *_relief(inputs, zone),
    ]
    features = np.array(
        [zone, *near, *_surroundings(inputs), *_semantic(inputs, sample)], np.float32
    )
    features[1 : 1 + len(near)] *= zone
    return features


def _semantic(inputs: InputWindow, sample: np.ndarray) -> list[np.ndarray]:
    """What the head takes each cell for, and how unlike the bare table its tokens are.

    Seen from close by, a table and a floor look alike, so both count as bare here: geometry has
    already chosen between them.
    """
    if not inputs.semantics.size:
        return [np.zeros_like(inputs.height)] * (FEATURES - SCAN_FEATURES)
    evidence = np.ascontiguousarray(np.moveaxis(inputs.semantics, 2, 0), np.float32)
    odds = np.exp(evidence[: len(Semantic)] - evidence[: len(Semantic)].max(axis=0))
    chances = odds / odds.sum(axis=0) + np.float32(1e-4)
    surface, flat, standing, clear, floor, upright, soft = chances
    bareness = np.log((surface + floor + soft) / (flat + standing + clear))
    return [
        clear,
        _squash(np.log(clear) + 4, 2.0),
        _squash(bareness, 2.5),
        _squash(bareness - median(bareness.take(sample)), 2.0),
        2 * flat,
        2 * standing,
        floor,
        2 * upright,
        2 * soft,
        *_squash(evidence[len(Semantic) :], 2.0),
        np.ones_like(bareness),
    ]


def _squash(values: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """1 at the scale, and never past 3, so that nothing real is far outside what was learned."""
    return 3 * values / (np.abs(values) + 2 * np.asarray(scale, np.float32))


def _sharp(image: np.ndarray, zone: np.ndarray, side: int) -> np.ndarray:
    """What is left without the mean of the zone around each cell: edges, but not shade or glare."""
    return image - cv2.blur(image * zone, (side, side)) / (
        cv2.blur(zone, (side, side)) + np.float32(1e-6)
    )


def _look(
    inputs: InputWindow, look: np.ndarray, zone: np.ndarray, sample: np.ndarray
) -> list[np.ndarray]:
    """Of log brightness and two log chromaticities. Paper is bright and colourless, wood is warm,
    and glare clips."""
    middle = median(look.reshape(3, -1)[:, sample])
    sharp = np.array([_sharp(plane, zone, 5) for plane in look])
    usual = median(np.abs(sharp.reshape(3, -1)[:, sample])) + np.float32(0.002)
    grain = np.log(inputs.grain / np.exp(look[0]) + np.float32(0.004))
    intensity = np.log(np.maximum(inputs.intensity, np.float32(1e-6)))
    red, green, blue = cv2.split(inputs.color)
    return [
        2 * look[0] - 10,
        *_squash(look[1:], 0.2),
        *_squash(look - middle[:, None, None], np.array([0.15, 0.06, 0.06])[:, None, None]),
        *_squash(sharp, 3 * usual[:, None, None]),
        np.maximum(np.maximum(np.maximum(red, green), blue) - 240, 0) / 10,
        np.maximum(np.minimum(np.minimum(red, green), blue) - 240, 0) / 10,
        _squash(grain - median(grain.take(sample)), 0.7),
        _squash(intensity - median(intensity.take(sample)), 0.1),
        np.full_like(zone, np.log(usual[0] / 0.01) if red.any() else -3),
    ]


def _palette(inputs: InputWindow, look: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """A table's colour is common, is found along its rim, and is spread wide (the paper's slice
    histograms and eigenvalues)."""
    bins = Palette.of(look, median(look.reshape(3, -1)[:, cells])).bins
    palette = Palette(bins.take(cells))
    rim = (inputs.inside.take(cells) < RIM_WIDTH).astype(np.float32)
    places = inputs.places.reshape(-1, 3).take(cells, axis=0).T[:2]
    x, y = np.clip(places - median(places)[:, None], -3, 3)
    likes, on_rim, sum_x, sum_y, squares = palette.alike(
        np.array([np.ones_like(x), rim, x, y, x * x + y * y])
    )
    likes += np.float32(1e-9)
    spread = (squares - (sum_x * sum_x + sum_y * sum_y) / likes) / (
        likes * (x.var() + y.var() + np.float32(1e-4))
    )
    table = (
        np.sqrt(np.clip([4 * likes / len(cells), 4 * on_rim / (rim.sum() + 1), spread], 0, 4)) - 1
    )
    return table.take(bins, axis=1)


def _relief(inputs: InputWindow, zone: np.ndarray) -> list[np.ndarray]:
    return [
        _squash(inputs.height, 0.004),
        _squash(_sharp(inputs.height, zone, 9), 0.0005 + inputs.noise),
        _squash(inputs.roughness - np.float32(inputs.noise), 0.0005 + inputs.noise),
        np.full_like(zone, np.log(inputs.noise / 0.002) / 1.5),
        inputs.support.astype(np.float32),
    ]


def _surroundings(inputs: InputWindow) -> list[np.ndarray]:
    """Things that stand, the drop past an edge, holes in the depth, and how far and how slanted the
    view is."""
    seen = inputs.ranges > 0
    ranges = np.where(seen, inputs.ranges, np.float32(0.005 / inputs.angle))
    nearest = cv2.erode(np.where(seen, ranges, np.float32(np.inf)), np.ones((3, 3), np.uint8))
    return [
        inputs.above,
        inputs.below,
        np.minimum(inputs.filled, 1.5),
        _squash(inputs.inside, 0.03),
        _squash(inputs.inside, 0.25),
        _squash(inputs.places[..., 2], 0.08),
        _squash(np.maximum(inputs.ranges - nearest, 0) / ranges, 5 * inputs.angle),
        np.log(ranges * np.float32(inputs.angle / 0.005)),
        np.minimum(np.float32(2 * inputs.eye_height) / ranges, 2) * seen,
    ]
