"""The network's word on a surface, and how much of it holds for a frame that follows soon."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from clutter_perception.classifier.certainty import UNSURE
from clutter_perception.classifier.network import BARE, ON_SURFACE
from clutter_perception.classifier.picture_encoder import LEAST_CHANGE, MOST_NOISE, exposure_gain
from clutter_perception.classifier.scaling import median
from clutter_perception.classifier.tabletop import Tabletop
from clutter_perception.surfaces.outlines import grow
from clutter_perception.surfaces.support_planes import SupportPlane

LEAST_RISE, MOST_RISE = 0.002, 0.008
"""Metres, in the mean of 3 x 3 cells, that count as a change: in quiet depth, and in the noisiest."""
NOISE_MARGIN = 7
"""Times the median difference between two frames, which noise seldom exceeds."""
THIN = 3
"""Times the colour's threshold, by which a single cell counts as changed. A cable is that thin."""
MOST_SHIFT = 0.002
"""Metres by which the whole surface may seem to have risen or sunk."""
MOST_RESORTED, MOST_CHANGED = 0.2, 0.5
"""Shares of the view that may have come to or left the surface's height, and of the surface that
may look different. Past either, the sensor has moved or the light has changed."""


@dataclass(frozen=True)
class Verdict:
    level: SupportPlane
    top: Tabletop
    answers: np.ndarray
    """As `classify` gives them."""

    def carried_to(self, top: Tabletop) -> "Verdict | None":
        """For a later frame's `Tabletop.of_next`; None if too little has stayed as it was.

        A cell whose colour or height has changed is no longer free. One that has only now come into
        view is neither bare nor clutter.
        """
        before = self.top
        was_near, is_near = before.near > 0, top.near > 0
        shared = was_near & is_near
        cells = np.flatnonzero(shared & before.zone)
        resorted = np.count_nonzero(was_near ^ is_near)
        if not len(cells) or resorted > MOST_RESORTED * np.count_nonzero(top.range_image.counts):
            return None
        sample = cells[:: 1 + len(cells) // 1000]
        rises = _smoothed(top.height - before.height, shared)
        if abs(median(rises.take(sample))) > MOST_SHIFT:
            return None
        changed = _stands_out(np.abs(rises), sample, LEAST_RISE, MOST_RISE)
        changed |= _recolored(top.color + 1, before.color + 1, shared, sample)
        if changed.take(cells).mean() > MOST_CHANGED:
            return None
        is_new = is_near & ~was_near
        answers = self.answers.copy()
        np.minimum(answers[BARE], UNSURE, out=answers[BARE], where=grow(changed | is_new, 3))
        answers[BARE] *= shared
        is_unjudged = is_new & (top.above == 0)
        answers[ON_SURFACE][is_unjudged] = 0
        inside = np.where(is_unjudged, np.float32(-np.inf), top.inside)
        return Verdict(self.level, replace(top, inside=inside), answers)


def _recolored(
    now: np.ndarray, before: np.ndarray, shared: np.ndarray, sample: np.ndarray
) -> np.ndarray:
    gain = exposure_gain(*(image.reshape(-1, 3).take(sample, axis=0) for image in (now, before)))
    pairs = zip(cv2.split(now), cv2.split(before), gain, strict=True)
    differences = [(new - old * factor) * shared for new, old, factor in pairs]
    wide = np.max([np.abs(_smoothed(one, shared)) for one in differences], axis=0)
    thin = np.abs(differences).max(axis=0) / THIN
    return _stands_out(np.maximum(wide, thin), sample, LEAST_CHANGE, MOST_NOISE)


def _smoothed(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean of the known among each 3 x 3 cells."""
    weights = known.astype(np.float32)
    return cv2.blur(image * weights, (3, 3)) / np.maximum(cv2.blur(weights, (3, 3)), 0.1)


def _stands_out(sizes: np.ndarray, sample: np.ndarray, least: float, most: float) -> np.ndarray:
    return sizes > min(max(NOISE_MARGIN * float(median(sizes.take(sample))), least), most)
