"""Labelled scans as the network learns from them."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.classifier.input_window import InputWindow, find_window
from clutter_perception.classifier.tabletop import Tabletop, labelled_tabletop
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label

CLEAR = 4
UNLABELLED = 255
CAUTION, RARE_WEIGHT = 1.25, 4.0
"""How much more than a cell of surface one of clutter weighs, and one of a thin or clear thing,
which are faint."""
STANDING_WEIGHT = 0.3
"""Of the second answer. Clutter taken for background is still not bare."""
GLASS_WEIGHT = 2.0


@dataclass(frozen=True)
class Sample:
    inputs: InputWindow
    wanted: np.ndarray
    """(rows, columns, 2): how bare each cell is, and how much of the rest is on the surface."""
    weights: np.ndarray
    """The same shape; 0 with no label."""

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sample":
        return Sample(self.inputs.changed(change), change(self.wanted), change(self.weights))


def prepare_training_sample(frame: Frame, truth: np.ndarray) -> Sample | None:
    """None if no surface is found where the labels have one."""
    top = labelled_tabletop(frame, truth)
    return None if top is None else _training_sample(top, truth)


def prepare_glass_training_sample(frame: Frame, truth: np.ndarray) -> Sample | None:
    """For the second look, whose second answer is the share of a cell in which glass is in view. A
    depth camera's holes count too: some are glass, and the rest are shadows and dark things."""
    top = labelled_tabletop(frame, truth)
    if top is None or (training_sample := _training_sample(top, truth)) is None:
        return None
    cells = top.range_image.cell_of_point
    if frame.photo is not None and frame.pixels is None:
        cells = top.range_image.locate(frame.photo.camera.rays().astype(np.float32).reshape(-1, 3))
    seen, clear = (
        np.bincount(cells[chosen], minlength=top.near.size).reshape(top.near.shape)[
            find_window(top)
        ]
        for chosen in (cells >= 0, (cells >= 0) & (truth.ravel() == CLEAR))
    )
    training_sample.wanted[..., 1] = np.minimum(1.5 * clear / np.maximum(seen, 1), 1)
    training_sample.weights[..., 1] = GLASS_WEIGHT * (seen > 0)
    return training_sample


def _training_sample(top: Tabletop, truth: np.ndarray) -> Sample | None:
    cells = top.range_image.cell_of_point
    truth = truth.ravel()
    gates = top.gates.ravel()[cells]
    labelled = (cells >= 0) & (truth != UNLABELLED) & (top.point_heights >= -gates)

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(cells[chosen], minlength=top.near.size).reshape(top.near.shape)

    near = labelled & (top.point_heights <= gates)
    other = labelled & (truth != Label.SURFACE)
    near_count = np.maximum(count(near), 0.1)
    other_count = np.maximum(count(other), 0.1)
    share = count(near & (truth == Label.SURFACE)) / near_count
    thin = (
        cv2.morphologyEx((share < 0.85).view(np.uint8), cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
        > 0
    )
    thin &= count(near & other & (truth != Label.BACKGROUND)) > 0
    bare = np.clip(np.where(thin, 4 * share - 2.7, 2 * share - 0.8), 0, 1)
    rare = thin | (count(near & (truth == CLEAR)) > near_count / 2)
    weights = (
        top.could_be_bare
        * (near_count >= 1)
        * np.select([rare, bare < 0.5], [RARE_WEIGHT, CAUTION], 1.0)
    )
    if not len(
        top.point_colors
    ):  # with no colour, paper cannot be seen: to learn it would be to doubt every cell
        weights[(bare < 0.5) & (np.abs(top.height) < 0.003 + top.noise / 2) & (top.inside > 0)] = 0
    if not (weights * top.zone).any():
        return None
    on_surface = count(other & (truth != Label.BACKGROUND)) / other_count
    on_surface[other_count < 1] = 1
    judged = top.could_stand * np.where(
        other_count >= 1, STANDING_WEIGHT, 0.1 * STANDING_WEIGHT * (near_count >= 1)
    )
    window = find_window(top)
    wanted, weights = (
        np.dstack(pair).astype(np.float32)[window]
        for pair in ((bare, on_surface), (weights, judged))
    )
    return Sample(InputWindow.of(top, window), wanted, weights).changed(np.copy)
