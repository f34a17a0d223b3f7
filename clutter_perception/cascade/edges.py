"""Where colour and height change, against how much they usually do on this table."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.cascade.flow import Flow
from clutter_perception.cascade.patches import Patches
from clutter_perception.cascade.sheet import Sheet, Zone
from clutter_perception.learned.scaling import median

PATCH_EDGES, FLOW_EDGES = (2.4, 6.0), (2.2, 5.5)
"""What counts as an edge, in multiples of the usual change. Each is tried."""
STEP_EDGE = 2.8
SMOOTH, CENTER = np.array([0.25, 0.5, 0.25], np.float32), np.array([0, 0.5, 0.5], np.float32)
CLIPPED = 250
"""Of the dimmest channel. Blown-out white may hide an edge, so the finer patches and flow stop at it."""


@dataclass(frozen=True)
class Edges:
    """Images of the sheet's window. Changes are per cell."""

    look: np.ndarray
    """The sheet's, carried one cell past the zone so that its border is no edge."""
    jumps: tuple[np.ndarray, np.ndarray]
    """From the cell above and from the one to the left, less the steady slope that shade and glare have."""
    light: np.ndarray
    hue: np.ndarray
    step: np.ndarray
    usual_color: float
    usual_step: float
    clipped: np.ndarray

    @classmethod
    def of(cls, sheet: Sheet) -> "Edges":
        mask = sheet.mask[..., None]
        nearby = cv2.blur(sheet.look * mask, (3, 3)) / np.maximum(cv2.blur(sheet.mask, (3, 3)), 0.01)[..., None]
        look = np.where(mask > 0, sheet.look, nearby)
        down, across = (cv2.filter2D(look, -1, np.array(taps, np.float32)) for taps in ([[-1], [1]], [[-1, 1]]))
        down, across = down - cv2.medianBlur(down, 5), across - cv2.medianBlur(across, 5)
        sharp = np.abs(cv2.sepFilter2D(down, -1, SMOOTH, CENTER)) + np.abs(cv2.sepFilter2D(across, -1, CENTER, SMOOTH))
        light, warmth, green, _ = cv2.split(sharp)
        hue, height = warmth + 0.7 * green, look[..., 3]
        step = np.abs(cv2.Sobel(height, -1, 1, 0, scale=1 / 8)) + np.abs(cv2.Sobel(height, -1, 0, 1, scale=1 / 8))
        usual_color = 1.4 * float(np.percentile(sheet.pick(0.7 * light + hue)[::7], 35)) + 0.003
        clipped = cv2.inRange(sheet.top.color[sheet.window], (CLIPPED,) * 3, (255,) * 3)
        return cls(look, (down, across), light, hue, step, usual_color, float(median(sheet.pick(step))) + 1e-4, clipped)

    def patches(self, sheet: Sheet) -> tuple[Patches, ...]:
        color, step = (0.7 * self.light + self.hue) / self.usual_color, self.step / self.usual_step
        fine, coarse = ((color > level) | (step > 2 * level) for level in PATCH_EDGES)
        fine |= cv2.morphologyEx(self.clipped, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        likeness = self.look * np.array([1, 1, 1, 20], np.float32)
        return tuple(Patches.between(sheet, cut, likeness) for cut in (fine, coarse, step > STEP_EDGE))

    def flows(self, zone: Zone) -> tuple[Flow, ...]:
        gains = np.array([0.7, 1, 0.7, 0.4]) / (self.usual_color, self.usual_color, self.usual_color, self.usual_step)
        changes = np.array([np.square(jump) @ np.square(gains, dtype=np.float32) for jump in self.jumps])
        fine, coarse = (changes / np.float32(level**2) for level in FLOW_EDGES)
        fine[0, 1:][self.clipped[1:] != self.clipped[:-1]] = 25
        fine[1, :, 1:][self.clipped[:, 1:] != self.clipped[:, :-1]] = 25
        return Flow.over(zone, fine), Flow.over(zone, coarse)
