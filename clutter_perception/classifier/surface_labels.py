"""The default method's labels for one surface, and for all the boards of a cabinet together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clutter_perception.classifier.labelling import find_mirroring, label_points
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.classifier.tabletop import RIM, Tabletop
from clutter_perception.segmentation import THICKEST_BOARD, Label
from clutter_perception.semantics import Semantic
from clutter_perception.surfaces.support_planes import SupportPlane

LOWEST_CARCASS = 0.04
"""Metres over a board. Anything lower, well inside its rim, is left to the network, which knows flat things."""


class SurfaceLabels(NamedTuple):
    labels: np.ndarray
    probability: np.ndarray
    """Both (n,), as in `Segmentation`."""
    hazards: np.ndarray | None
    """The chances of a `HazardMap`."""


def label_surface(
    top: Tabletop, level: SupportPlane, answers: np.ndarray, semantics: SemanticMap | None
) -> SurfaceLabels:
    """From the network's `answers` for each cell, as `classify` gives them."""
    bare, on_surface, glass = answers
    standing = (on_surface > 0.5) | top.over_surface
    if semantics is None:
        return SurfaceLabels(*label_points(top, bare, standing, np.zeros_like(standing)), None)
    is_thing = semantics.is_thing
    standing |= is_thing & top.beside_surface
    mirroring = find_mirroring(top, level, is_thing)
    hazards = np.array([(1 - bare) * top.could_be_bare, glass])
    return SurfaceLabels(*label_points(top, bare, standing, mirroring), hazards)


def merge_boards(
    boards: Sequence[SurfaceLabels], tops: Sequence[Tabletop], semantics: SemanticMap | None
) -> SurfaceLabels:
    """Each point takes its label from the board next beneath it.

    The cabinet itself is background, though it is over a board: its sides, its back and the edges
    of its boards. The planner keeps clear of every reading, whatever its label.
    """
    if len(boards) == 1:
        return boards[0]
    labels = np.zeros_like(boards[0].labels)
    probability = np.zeros_like(boards[0].probability)
    is_carcass = _looks_like_furniture(tops[0], semantics)
    lowest_first = sorted(zip(boards, tops, strict=True), key=lambda pair: -pair[1].eye_height)
    for board, top in lowest_first:
        is_owned = top.point_heights > -THICKEST_BOARD
        np.copyto(labels, board.labels, where=is_owned)
        np.copyto(probability, board.probability, where=is_owned)
        is_at_rim = (top.inside < RIM).take(top.range_image.cell_of_point)
        is_off_board = is_at_rim | (top.point_heights > LOWEST_CARCASS)
        labels[is_carcass & is_owned & is_off_board & (labels == Label.CLUTTER)] = Label.BACKGROUND
    hazards = [board.hazards for board in boards if board.hazards is not None]
    return SurfaceLabels(labels, probability, np.max(hazards, axis=0) if hazards else None)


def _looks_like_furniture(top: Tabletop, semantics: SemanticMap | None) -> np.ndarray:
    """bool (n,), for each point."""
    if semantics is None:
        return np.zeros(len(top.point_heights), bool)
    chances = semantics.chances[..., Semantic.SURFACE] + semantics.chances[..., Semantic.UPRIGHT]
    return (chances > 0.5).take(top.range_image.cell_of_point)
