"""Labelled scans as the networks learn from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from clutter_perception.backbone.dinov2 import Dinov2
from clutter_perception.backbone.patch_tokens import PatchTokens
from clutter_perception.backbone.picture import Picture
from clutter_perception.classifier.input_window import InputWindow, find_window
from clutter_perception.classifier.semantic_head import class_logits, hidden_units
from clutter_perception.classifier.semantic_map import SemanticMap, picture_coordinates
from clutter_perception.classifier.tabletop import Tabletop, view_tabletop
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label
from clutter_perception.semantics import UNLABELLED
from clutter_perception.surfaces import detect_planes

CLEAR = 4
"""In a truth image."""
CAUTION = 1.25
"""How much more than a cell of surface one of clutter weighs."""
RARE_WEIGHT = 4.0
"""And one of a thin or clear thing, which are faint."""
ON_SURFACE_WEIGHT = 0.3
"""Of the second answer. Clutter taken for background is still not bare."""
GLASS_WEIGHT = 0.7


@dataclass(frozen=True)
class Sample:
    inputs: InputWindow
    wanted: np.ndarray
    """(rows, columns, 3): the U-Net's right answers."""
    weights: np.ndarray
    """The same shape; 0 with no label."""

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sample":
        return Sample(self.inputs.changed(change), change(self.wanted), change(self.weights))


@dataclass(frozen=True)
class Example:
    """All of a labelled scan that does not depend on the weights being learned."""

    tokens: np.ndarray | None
    """float16, from `PatchTokens`; None for a scan with no colour."""
    sample: Sample | None
    """With no semantics yet. None if no surface is found where the labels have one."""
    coordinates: np.ndarray | None
    """Where the sample's cells show in the picture."""

    def sample_for(self, head: Sequence[np.ndarray]) -> Sample | None:
        """The sample, with what this head makes of the picture."""
        if self.sample is None or self.tokens is None or self.coordinates is None:
            return self.sample
        tokens = self.tokens.astype(np.float32)
        logits = class_logits(head[1], hidden_units(head[0], tokens))
        evidence = SemanticMap(tokens, logits, self.coordinates).evidence(self.sample.inputs.core)
        inputs = replace(self.sample.inputs, semantics=evidence.astype(np.float16))
        return replace(self.sample, inputs=inputs)


def prepare_example(frame: Frame, truth: np.ndarray, backbone: Dinov2) -> Example:
    """`truth` has the frame's shape: 0 background, 1 bare surface, 4 clear, 255 unlabelled, and any
    other value clutter."""
    picture = Picture.of(frame) if frame.colors is not None and frame.colors.any() else None
    tokens = PatchTokens(backbone, picture.image).tokens.astype(np.float16) if picture else None
    top = _labelled_tabletop(frame, truth)
    sample = _sample(frame, top, truth.ravel()) if top else None
    if top is None or sample is None or picture is None:
        return Example(tokens, sample, None)
    coordinates = picture_coordinates(picture, top.range_image)[find_window(top)]
    return Example(tokens, sample, coordinates.copy())


def _labelled_tabletop(frame: Frame, truth: np.ndarray) -> Tabletop | None:
    """Of the plane on which most of the points that are labelled as surface lie, if there is one.
    If hardly any are, the table is covered, and the lowest of its clutter marks it."""
    detection = detect_planes(frame)
    is_read = np.isfinite(frame.points[..., 0])
    table = frame.points[is_read & (truth == Label.SURFACE)]
    flat = frame.points[is_read & (truth == 3)]
    table = table if len(table) > len(flat) / 10 else flat
    shares = [
        np.count_nonzero(np.abs(level.plane.heights(table)) < 0.02) for level in detection.levels
    ]
    if max(shares, default=0) <= len(table) / 2:
        return None
    return view_tabletop(frame, detection.range_image, detection.levels[int(np.argmax(shares))])


def _sample(frame: Frame, top: Tabletop, truth: np.ndarray) -> Sample | None:
    cells = top.range_image.cell_of_point
    gates = top.gates.ravel()[cells]
    labelled = (cells >= 0) & (truth != UNLABELLED) & (top.point_heights >= -gates)

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(cells[chosen], minlength=top.near.size).reshape(top.near.shape)

    near = labelled & (top.point_heights <= gates)
    other = labelled & (truth != Label.SURFACE)
    near_count = np.maximum(count(near), 0.1)
    other_count = np.maximum(count(other), 0.1)
    share = count(near & (truth == Label.SURFACE)) / near_count
    kernel = np.ones((3, 3), np.uint8)
    thin = cv2.morphologyEx((share < 0.85).view(np.uint8), cv2.MORPH_TOPHAT, kernel) > 0
    thin &= count(near & other & (truth != Label.BACKGROUND)) > 0
    bare = np.clip(np.where(thin, 4 * share - 2.7, 2 * share - 0.8), 0, 1)
    rare = thin | (count(near & (truth == CLEAR)) > near_count / 2)
    bare_weight = np.select([rare, bare < 0.5], [RARE_WEIGHT, CAUTION], 1.0)
    bare_weight *= top.could_be_bare * (near_count >= 1)
    if not len(top.point_colors):
        # With no colour, paper cannot be seen: to learn it would be to doubt every cell.
        is_paper = (bare < 0.5) & (np.abs(top.height) < 0.003 + top.noise / 2) & (top.inside > 0)
        bare_weight[is_paper] = 0
    if not (bare_weight * top.zone).any():
        return None
    on_surface = count(other & (truth != Label.BACKGROUND)) / other_count
    on_surface[other_count < 1] = 1
    on_surface_weight = top.could_stand * np.where(other_count >= 1, 1, 0.1 * (near_count >= 1))
    glass, has_rays = _glass(frame, top, truth)
    window = find_window(top)
    wanted = np.dstack([bare, on_surface, glass])
    weights = np.dstack(
        [bare_weight, ON_SURFACE_WEIGHT * on_surface_weight, GLASS_WEIGHT * has_rays]
    )
    inputs = InputWindow.of(top, window, np.zeros((*top.near.shape, 0), np.float16))
    sample = Sample(inputs, wanted[window].astype(np.float32), weights[window].astype(np.float32))
    return sample.changed(np.copy)


def _glass(frame: Frame, top: Tabletop, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much of each cell shows glass, and whether that is known. A depth camera's holes count
    too: some are glass, and the rest are shadows and dark things."""
    cells = top.range_image.cell_of_point
    if frame.photo is not None and frame.pixels is None:
        cells = top.range_image.grid.locate(frame.photo.camera.rays().copy().reshape(-1, 3))
    rays, clear = (
        np.bincount(cells[chosen], minlength=top.near.size).reshape(top.near.shape)
        for chosen in (cells >= 0, (cells >= 0) & (truth == CLEAR))
    )
    return np.minimum(1.5 * clear / np.maximum(rays, 1), 1), rays > 0
