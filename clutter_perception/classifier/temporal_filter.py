"""Carrying doubt from frame to frame of a stream. Time never makes a cell look freer."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.classifier.verdict import Verdict
from clutter_perception.surfaces.range_image import RangeImage

HALF_LIFE = 0.07
"""Seconds in which the doubt about a cell that now looks bare is halved."""
OLDEST = 0.5
"""Seconds after which an earlier frame counts for nothing."""
SHIFT = 0.03
"""Metres within which a cell shows the same place as before."""


@dataclass(frozen=True)
class Belief:
    range_image: RangeImage
    bare: np.ndarray
    """The probability that each of its cells is bare surface."""
    stamp_ns: int
    verdicts: tuple[Verdict, ...] = ()
    """On each board that it was formed from; none for the top of a thing."""


def filter_over_time(now: Belief, earlier: Belief | None) -> Belief:
    """A cell that looks less bare than before is believed at once. One that looks more so, in the
    same place, regains its probability over a few frames."""
    age = np.inf if earlier is None else (now.stamp_ns - earlier.stamp_ns) / 1e9
    if earlier is None or not 0 < age < OLDEST:
        return now
    points = now.range_image.points.reshape(-1, 3)
    cells = earlier.range_image.grid.locate(points)
    offsets = points - earlier.range_image.points.reshape(-1, 3).take(cells, axis=0)
    is_same_place = (cells >= 0) & (np.einsum("ij,ij->i", offsets, offsets) < SHIFT**2)
    gained = np.maximum(now.bare.ravel() - earlier.bare.take(cells), 0) * is_same_place
    doubt = np.float32(0.5 ** (age / HALF_LIFE)) * gained.reshape(now.bare.shape)
    return Belief(now.range_image, now.bare - doubt, now.stamp_ns)
