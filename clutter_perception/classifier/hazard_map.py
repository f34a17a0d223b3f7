"""A slower and warier look at a scan, for just before an arm moves.

It is the segmenter's network with other weights, which also say where glass is, averaged over the
scan's eight mirror images. Its doubts about the surface only rank spots, so it can afford to doubt
faint things more readily.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from clutter_perception.classifier.features import input_features
from clutter_perception.classifier.input_window import InputWindow, find_window
from clutter_perception.classifier.model import answers, read_layers
from clutter_perception.classifier.network import Layers, Pass
from clutter_perception.classifier.tabletop import labelled_tabletop
from clutter_perception.files.arrays import ArrayFormat
from clutter_perception.frame import Frame
from clutter_perception.surfaces.range_image import RangeImage

FORMAT = ArrayFormat("setdown-second-look", 1, "the weights of the second look")
SHIPPED = Path(__file__).with_name("second_look.npz")


@dataclass(frozen=True)
class HazardMap:
    range_image: RangeImage
    chances: np.ndarray
    """For each of its cells, (2, rows, columns): that something lies on the surface, and that glass
    is in view."""

    @classmethod
    def at(cls, frame: Frame, labels: np.ndarray) -> "HazardMap | None":
        """None for a scan with no colour, in which neither shows."""
        top = None if frame.colors is None else labelled_tabletop(frame, labels)
        if top is None or not top.zone.any():
            return None
        window = find_window(top)
        chances = np.zeros((2, *top.range_image.shape), np.float32)
        features = input_features(InputWindow.of(top, window))
        views = list(product((0, 1), (1, -1), (1, -1)))
        for turned, down, across in views:
            odds = Pass(_layers()).forward(
                np.ascontiguousarray(features[::down, ::across].swapaxes(0, turned))
            )
            chances[:, *window] += answers(
                odds.swapaxes(0, turned)[::down, ::across], top.zone[window].shape
            )
        bare, glass = chances / len(views)
        return cls(top.range_image, np.array([(1 - bare) * top.could_be_bare, glass]))

    def toward(self, points: np.ndarray) -> np.ndarray:
        """Both chances (2, ...) along the rays to cloud points (..., 3); 0 out of view."""
        cells = self.range_image.locate(np.ascontiguousarray(points, np.float32).reshape(-1, 3))
        return (self.chances.reshape(2, -1).take(cells, axis=1) * (cells >= 0)).reshape(
            2, *points.shape[:-1]
        )


@cache
def _layers() -> Layers:
    with FORMAT.reading(SHIPPED) as arrays:
        return read_layers(arrays)
