"""The default method."""

from functools import partial

import numpy as np

from recognition.clouds import diameter
from recognition.detection import Finding
from recognition.fused.cues import Sighting, describe_library, load_network, sightings
from recognition.fused.fusion import (
    SHIPPED_FOR_MESHES,
    SHIPPED_FOR_PHOTOGRAPHS,
    Fusion,
    chances_from,
)
from recognition.fused.instances import canonical_crop_of, find_instances, join_fragments
from recognition.fused.metric import Metric
from recognition.fused.templates import RENDERED, TO_SCALE, Templates
from recognition.library import Library
from recognition.proposals.frame_context import FrameContext
from recognition.proposals.segments import FEWEST_POINTS

OVERSIZE = 1.5
"""What is this many times as large as the largest enrolled object is not looked at."""
LARGEST_UNSIZED = 0.4
"""Metres across that an object of unknown size is taken to be, for that."""


class FusedMethod:
    def __init__(self, library: Library, weights_folder: str, min_score: float) -> None:
        self.network = load_network(weights_folder)
        names = [enrolment.name for enrolment in library.enrolments]
        self.templates = Templates(names, describe_library(library, self.network), Metric.load())
        self.fusion = Fusion.load()
        self.fusion_for_meshes = Fusion.load(SHIPPED_FOR_MESHES)
        self.fusion_for_photographs = Fusion.load(SHIPPED_FOR_PHOTOGRAPHS)
        self.min_score = min_score

    def __call__(self, context: FrameContext) -> list[Finding]:
        findings = find_instances(context, partial(self._judge, context), self.min_score)
        return (
            findings
            if context.labels is not None
            else join_fragments(context, findings, self.templates.diameters)
        )

    def chances(
        self, seen: list[Sighting], leaving_out: str | None = None
    ) -> list[dict[str, float]]:
        """For each sighting, the probability of its likeliest names, other than the one left out."""
        found = []
        for compared in self.templates.compare(seen, leaving_out=leaving_out):
            features = np.array(list(compared.values()))
            log_odds = np.select(
                [features[:, TO_SCALE] == 0, features[:, RENDERED] > 0],
                [
                    self.fusion_for_photographs.log_odds(features),
                    self.fusion_for_meshes.log_odds(features),
                ],
                self.fusion.log_odds(features),
            )
            found.append(dict(zip(compared, chances_from(log_odds).tolist(), strict=True)))
        return found

    def _judge(self, context: FrameContext, segments: list[np.ndarray]) -> list[Finding]:
        largest = OVERSIZE * max(
            each or LARGEST_UNSIZED for each in self.templates.diameters.values()
        )
        canonical_crops = {
            number: canonical_crop
            for number, indices in enumerate(segments)
            if len(indices) >= FEWEST_POINTS
            and (context.labels is not None or diameter(context.points[indices]) <= largest)
            and (canonical_crop := canonical_crop_of(context, indices))
        }
        findings = [Finding(indices) for indices in segments]
        seen = sightings(self.network, list(canonical_crops.values()))
        for number, chances in zip(canonical_crops, self.chances(seen), strict=True):
            best = max(chances, key=chances.__getitem__)
            name = best if chances[best] >= self.min_score else None
            findings[number] = Finding(segments[number], name, chances[best], chances)
        return findings
