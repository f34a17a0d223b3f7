"""What was measured in each cell on and around a surface: all that the network is told of a
scan."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from clutter_perception.classifier.scaling import median
from clutter_perception.classifier.tabletop import Tabletop

MARGIN = 4
"""Cells."""
Window = tuple[slice, slice]


@dataclass(frozen=True)
class InputWindow:
    """Images of a window on the range image, as in `Tabletop`, but 0 where there is no reading."""

    zone: np.ndarray
    """The cells that could be bare, judging by their height."""
    core: np.ndarray
    """Those within the outline of the support. The scan's usual colour and texture are theirs."""
    support: np.ndarray
    color: np.ndarray
    grain: np.ndarray
    intensity: np.ndarray
    height: np.ndarray
    roughness: np.ndarray
    places: np.ndarray
    inside: np.ndarray
    ranges: np.ndarray
    above: np.ndarray
    below: np.ndarray
    """Shares of the cell's points."""
    filled: np.ndarray
    """The cell's points, as a share of the usual number."""
    semantics: np.ndarray
    """(rows, columns, k), from `SemanticMap.evidence`; k is 0 for a scan with no colour."""
    noise: float
    angle: float
    eye_height: float

    @classmethod
    def of(cls, top: Tabletop, window: Window, semantics: np.ndarray) -> "InputWindow":
        counts = top.range_image.counts[window]
        core = top.zone[window]
        return cls(
            zone=top.could_be_bare[window],
            core=core,
            support=top.support[window],
            color=top.color[window],
            grain=top.grain[window],
            intensity=np.zeros_like(counts) if top.intensity is None else top.intensity[window],
            height=top.height[window],
            roughness=top.roughness[window],
            places=cv2.patchNaNs(top.places[window].copy()),
            inside=cv2.patchNaNs(top.inside[window].copy()),
            ranges=cv2.patchNaNs(top.range_image.ranges[window].copy()),
            above=top.above[window] / np.maximum(counts, 1),
            below=top.below[window] / np.maximum(counts, 1),
            filled=counts / np.float32(median(counts[core])),
            semantics=semantics[window],
            noise=top.noise,
            angle=top.range_image.angle,
            eye_height=top.eye_height,
        )

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> "InputWindow":
        """With every image changed alike."""
        images: dict[str, Any] = {
            name: change(each) for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        return replace(self, **images)


def find_window(top: Tabletop) -> Window:
    """The part of the range image that holds the surface and all that could be on it."""
    return window_around(top.could_be_bare | top.could_stand)


def window_around(mask: np.ndarray) -> Window:
    left, upper, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[
        max(upper - MARGIN, 0) : upper + height + MARGIN,
        max(left - MARGIN, 0) : left + width + MARGIN,
    ]
