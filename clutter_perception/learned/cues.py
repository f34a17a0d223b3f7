"""What a scan says of each cell before anything is known of which cells are bare.

Nearly every cue is relative to this scan: to its noise, its commonest colour, its usual texture. That is what lets
weights learned on simulated tables carry over to real ones.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.learned.flow import Flow
from clutter_perception.learned.palette import Palette
from clutter_perception.learned.patches import Patches
from clutter_perception.learned.sheet import Sheet, Zone

PATCH_EDGES, FLOW_EDGES = (2.2, 5.5), (2.0, 5.0)
"""What counts as an edge, in multiples of the table's usual texture. Each is tried."""
RIM_WIDTH = 0.05
"""Metres. Whatever covers the middle of a table, its rim tends to be bare."""


@dataclass(frozen=True)
class Cues:
    zone: Zone
    fixed: np.ndarray
    """float32 (cues, cells)."""
    traits: np.ndarray
    """float32 (6, cells): the sheet's four, log texture and log intensity."""
    patches: tuple[Patches, ...]
    flows: tuple[Flow, ...]
    palette: Palette
    likes: np.ndarray
    """The palette's counts."""
    first_guess: np.ndarray
    """How bare each cell seems from its height alone."""


def soften(values: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """Linear within the scale, and growing only slowly past it."""
    ratio = values / np.asarray(scale, np.float32)
    return ratio / np.sqrt(np.sqrt(1 + ratio * ratio))


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, from a sample."""
    return np.median(values[..., :: 1 + values.shape[-1] // 1000], axis=-1)


def read_cues(sheet: Sheet) -> Cues:
    top, look = sheet.top, np.ascontiguousarray(sheet.pick(sheet.look))
    filled = _filled(sheet)
    slopes = np.abs(cv2.Sobel(filled, -1, 1, 0, scale=1 / 8)) + np.abs(cv2.Sobel(filled, -1, 0, 1, scale=1 / 8))
    light_edge, hue_edge, step = slopes[..., 0], slopes[..., 1] + 0.7 * slopes[..., 2], slopes[..., 3]
    edge = 0.7 * light_edge + hue_edge
    usual_edge, usual_step = float(median(sheet.pick(edge))) + 0.003, float(median(sheet.pick(step))) + 1e-4
    grain = sheet.cut(top.grain) / np.exp(look[0]) + np.float32(0.004)
    intensity = np.zeros_like(grain) if top.intensity is None else np.log(np.maximum(sheet.cut(top.intensity), 1e-6))
    traits = np.vstack([look, np.log(grain), intensity])
    middle = median(traits)
    rim = (sheet.cut(top.inside) < RIM_WIDTH).astype(np.float32)

    likeness = filled * np.array([1, 1, 1, 20], np.float32)
    cuts = [(edge > level * usual_edge) | (step > 2 * level * usual_step) for level in PATCH_EDGES]
    patches = tuple(Patches.between(sheet, cut, likeness) for cut in (*cuts, step > 2.8 * usual_step))
    zone = Zone(sheet.mask, sheet.cells)
    contrast = filled * np.array([0.7 / usual_edge, 1 / usual_edge, 0.7 / usual_edge, 0.4 / usual_step], np.float32)
    flows = tuple(Flow.over(zone, contrast / np.float32(level)) for level in FLOW_EDGES)
    palette = Palette.of(look, middle)
    likes = palette.totals(None)
    sharpness = sheet.pick(filled - cv2.blur(filled, (5, 5)))
    tint = look[1:3] / (np.hypot(look[1], look[2]) + np.float32(0.05))
    darkest = sheet.pick(cv2.erode(np.where(sheet.mask > 0, filled[..., 0], np.float32(9)), np.ones((5, 5), np.uint8)))
    is_print = (look[0] - darkest > 0.25) & (sheet.pick(cv2.dilate(step, None)) < 3 * usual_step)
    borders = np.array(
        [
            soften(sharpness[0], 0.02) * 0.02 / usual_edge,
            soften(sharpness[1], 0.02) * 0.02 / usual_edge,
            (sharpness[1:3] * tint).sum(axis=0) / usual_edge,
            sharpness[3] / (0.0003 + top.noise / 4),
            is_print,
            sheet.around(top.above[sheet.window] + top.below[sheet.window], 3) > 0.5,
        ],
        np.float32,
    )
    fixed = [
        *_shape_cues(sheet, filled[..., 3], step, usual_step),
        *_surroundings(sheet),
        *_look_cues(sheet, traits, middle, sharpness),
        *(soften(sheet.around(image, side), usual_edge) for image in (light_edge, hue_edge) for side in (1, 5, 15)),
        np.full_like(grain, np.log(usual_edge)),
        *(sheet.around(sheet.spread(is_print), side) for side in (7, 25)),
        *_palette_cues(sheet, palette, likes, rim),
        *(cue for cut in patches for cue in _patch_cues(sheet, cut, rim, borders)),
        *(cue for flow in flows for cue in _flow_cues(flow, rim, borders)),
    ]
    first_guess = 1 / (1 + (np.maximum(look[3], -look[3] / 2) / np.float32(0.003 + top.noise)) ** 2)
    return Cues(zone, np.array(fixed, np.float32), traits, patches, flows, palette, likes, first_guess)


def _filled(sheet: Sheet) -> np.ndarray:
    """The look, carried one cell past the zone so that its border is no edge."""
    mask = sheet.mask[..., None]
    nearby = cv2.blur(sheet.look * mask, (3, 3)) / np.maximum(cv2.blur(sheet.mask, (3, 3)), 0.01)[..., None]
    return np.where(mask > 0, sheet.look, nearby)


def _shape_cues(sheet: Sheet, height: np.ndarray, step: np.ndarray, usual_step: float) -> list[np.ndarray]:
    """Height and slope (the paper's normal), in metres and in this scan's noise."""
    top = sheet.top
    own, ranges = sheet.pick(height), sheet.cut(top.raster.ranges)
    side = ranges * np.float32(top.raster.angle)
    smooth = cv2.blur(height, (3, 3))
    lowest = [
        cv2.erode(np.where(sheet.mask > 0, smooth, np.float32(1)), np.ones((size, size), np.uint8)) for size in (7, 21)
    ]
    roughness = sheet.cut(top.roughness)
    return [
        soften(own, 0.003),
        soften(own, top.noise),
        soften(sheet.pick(smooth), 0.001 + top.noise / 2),
        *(soften(sheet.pick(smooth - floor), 0.001 + top.noise) for floor in lowest),
        soften(roughness, top.noise),
        soften(roughness, side / 4),
        soften(sheet.pick(step), usual_step),
        soften(sheet.pick(step), side / 4),
        soften(sheet.around(step, 5), usual_step),
        np.log(side),
        np.minimum(top.eye_height / ranges, 1),
        np.full_like(own, np.log(top.noise)),
        np.full_like(own, np.log(usual_step)),
    ]


def _surroundings(sheet: Sheet) -> list[np.ndarray]:
    """What is beside the cell: things that stand, the drop past an edge, or the holes that glass leaves in depth."""
    top, window = sheet.top, sheet.window
    counts = top.raster.counts[window]
    full = np.float32(median(sheet.pick(counts)))
    above, below = top.above[window] / np.maximum(counts, 1), top.below[window] / np.maximum(counts, 1)
    missing = (
        np.clip(1.4 - 2 * counts / full, 0, 1)
        * cv2.morphologyEx(
            np.pad((top.raster.counts > 0).view(np.uint8), 20), cv2.MORPH_CLOSE, np.ones((31, 31), np.uint8)
        )[20:-20, 20:-20][window]
    )
    return [
        *(np.sqrt(np.abs(sheet.around(above, side))) for side in (1, 3, 11)),
        *(np.sqrt(np.abs(sheet.around(below, side))) for side in (3, 11)),
        *(np.sqrt(np.abs(sheet.around(missing, side))) for side in (3, 9, 21)),
        soften(np.maximum(sheet.cut(top.inside), -0.05), 0.04),
        sheet.around(top.support[window].astype(np.float32), 3),
    ]


def _look_cues(sheet: Sheet, traits: np.ndarray, middle: np.ndarray, sharpness: np.ndarray) -> list[np.ndarray]:
    """Paper is bright and colourless, and glare clips the brightest channel."""
    red, green, blue = sheet.cut(sheet.top.color)
    return [
        traits[0],
        soften(np.hypot(traits[1], traits[2]), 0.1),
        np.clip(np.maximum(np.maximum(red, green), blue) - 235, 0, 20),
        np.clip(np.minimum(np.minimum(red, green), blue) - 235, 0, 20),
        traits[4],
        soften(sharpness[0], 0.03),
        soften(np.hypot(sharpness[1], sharpness[2]), 0.02),
        np.full_like(red, np.hypot(middle[1], middle[2])),
        np.full_like(red, len(sheet.top.point_colors) > 0),
        np.full_like(red, sheet.top.intensity is not None),
    ]


def _palette_cues(sheet: Sheet, palette: Palette, likes: np.ndarray, rim: np.ndarray) -> list[np.ndarray]:
    """A table's colour is common, is found along its rim, and is spread wide (the paper's slice eigenvalues)."""
    x, y, _ = sheet.cut(sheet.top.places)
    x, y = np.clip(x - median(x), -3, 3), np.clip(y - median(y), -3, 3)
    mean_x, mean_y, mean_square = (palette.totals(values) / likes for values in (x, y, x * x + y * y))
    spread = np.maximum(mean_square - mean_x**2 - mean_y**2, 0) / (x.var() + y.var() + 1e-4)
    return [
        *np.sqrt(likes / len(x)),
        *np.sqrt(np.abs(palette.totals(rim)) / (rim.sum() + 1)),
        *np.minimum(np.sqrt(spread), 2),
    ]


def _flow_cues(flow: Flow, rim: np.ndarray, borders: np.ndarray) -> list[np.ndarray]:
    on_rim, *along, log_reach = flow.means(np.vstack([rim, borders]))
    return [on_rim, log_reach, *soften(np.array(along) * np.exp(log_reach / 2), 2)]


def _patch_cues(sheet: Sheet, patches: Patches, rim: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """Each patch's size and shape, its share of the rim, and what `borders` sums to along its outline."""
    x, y, _ = np.clip(sheet.cut(sheet.top.places), -9, 9)
    ranges = sheet.cut(sheet.top.raster.ranges)
    area = ranges**3 * np.float32(sheet.top.raster.angle**2 / sheet.top.eye_height)
    on_rim, area, x, y, xx, xy, yy = patches.means(np.array([rim, area, x, y, x * x, x * y, y * y]))
    sizes = patches.sizes
    box = 12 * np.sqrt(np.maximum((xx - x * x) * (yy - y * y) - (xy - x * y) ** 2, 0)) + area + 1e-7
    return patches.to_cells(
        np.array(
            [
                np.sqrt(sizes / len(rim)),
                np.log(area * sizes + 1e-4),
                np.sqrt(on_rim * sizes / (rim.sum() + 1)),
                np.minimum(area * sizes / box, 1.3),
                *soften(patches.means(borders) * np.sqrt(sizes), 4),
            ]
        )
    )
