"""The default method, for whichever surfaces of one scan are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.classifier.certainty import classify
from clutter_perception.classifier.model import Model
from clutter_perception.classifier.network import BARE
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.classifier.surface_labels import SurfaceLabels, label_surface, merge_boards
from clutter_perception.classifier.tabletop import Tabletop, view_tabletop
from clutter_perception.classifier.temporal_filter import Belief, filter_over_time
from clutter_perception.classifier.verdict import Verdict
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label
from clutter_perception.surfaces.object_tops import ObjectTop, find_object_top
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import SupportPlane

AT_POINT = 0.025
"""Metres from a point to the cells that tell what it is on."""
WIDEST_RIM, HIGHEST_RIM = 0.05, 0.25
"""Metres outside and above a thing's level part in which its rim or its walls stand."""


@dataclass(frozen=True)
class ScanLabeller:
    model: Model
    frame: Frame
    range_image: RangeImage
    semantics: SemanticMap | None
    earlier: Belief | None
    """What the stream's last frame showed."""

    def label_boards(self, levels: Sequence[SupportPlane]) -> tuple[SurfaceLabels, Belief]:
        """A table, or the boards of one cabinet."""
        tops = [view_tabletop(self.frame, self.range_image, level) for level in levels]
        verdicts = tuple(
            Verdict(level, top, self._classify(top, self.semantics))
            for level, top in zip(levels, tops, strict=True)
        )
        bare = np.max([verdict.answers[BARE] for verdict in verdicts], axis=0)
        belief = replace(self._belief(bare), verdicts=verdicts)
        return label_verdicts(verdicts, self.semantics), belief

    def label_object(self, thing: ObjectTop) -> tuple[SurfaceLabels, Belief]:
        """The level part of a thing is the surface. Its rim and what is on it are clutter."""
        top = view_tabletop(self.frame, self.range_image, thing.level, thing.cells)
        semantics = self.semantics
        if semantics is not None and top.support.any():
            semantics = semantics.taken_as_bare(top.support)
        answers = self._classify(top, semantics)
        answers[BARE] *= thing.own
        found = label_surface(top, thing.level, answers, semantics)
        cells = self.range_image.cell_of_point
        gates = top.gates.take(cells)
        found.labels[(top.point_heights > gates) & (top.point_heights < HIGHEST_RIM)] = (
            Label.CLUTTER
        )
        is_apart = ~(top.inside > -WIDEST_RIM).take(cells) | (top.point_heights < -gates)
        found.labels[is_apart] = Label.BACKGROUND
        return found, self._belief(answers[BARE])

    def bare_cells(self, level: SupportPlane) -> np.ndarray:
        """bool: the cells that show this surface bare, by this scan alone."""
        top = view_tabletop(self.frame, self.range_image, level)
        return classify(self.model, top, self.semantics)[BARE] > 0.5

    def is_among(self, point: np.ndarray, cells: np.ndarray) -> bool:
        """Whether most of the cells at a point are in this mask."""
        is_at_point = np.linalg.norm(self.range_image.points - point, axis=-1) < AT_POINT
        return bool(is_at_point.any() and cells[is_at_point].mean() > 0.5)

    def object_at(
        self, point: np.ndarray, up: np.ndarray, is_table: np.ndarray
    ) -> ObjectTop | None:
        """As `find_object_top`."""
        colors = None if self.frame.colors is None else self.range_image.means(self.frame.colors)
        return find_object_top(self.range_image, point, up, is_table, colors)

    def _classify(self, top: Tabletop, semantics: SemanticMap | None) -> np.ndarray:
        answers = classify(self.model, top, semantics)
        answers[BARE] = filter_over_time(self._belief(answers[BARE]), self.earlier).bare
        return answers

    def _belief(self, bare: np.ndarray) -> Belief:
        return Belief(self.range_image, bare, self.frame.stamp_ns)


def label_verdicts(verdicts: Sequence[Verdict], semantics: SemanticMap | None) -> SurfaceLabels:
    """The points' labels, for a table or for the boards of one cabinet."""
    boards = [label_surface(one.top, one.level, one.answers, semantics) for one in verdicts]
    return merge_boards(boards, [one.top for one in verdicts], semantics)
