"""The default method."""

from functools import partial

import numpy as np

from recognition.clouds import diameter
from recognition.detection import Finding
from recognition.fused.cues import describe_library, load_network, sightings
from recognition.fused.fusion import Fusion
from recognition.fused.instances import find_instances, join_fragments, portrait_of
from recognition.fused.metric import Metric
from recognition.fused.templates import Templates
from recognition.library import Library
from recognition.proposals.frame_context import Look
from recognition.proposals.segments import FEWEST_POINTS

OVERSIZE = 1.5
"""What is this many times as large as the largest enrolled object is not looked at."""


class FusedMethod:
    def __init__(self, library: Library, weights_folder: str, min_score: float) -> None:
        self.network = load_network(weights_folder)
        names = [enrolment.name for enrolment in library.enrolments]
        self.templates = Templates(names, describe_library(library, self.network), Metric.load())
        self.fusion = Fusion.load()
        self.min_score = min_score

    def __call__(self, look: Look) -> list[Finding]:
        findings = find_instances(look, partial(self._judge, look))
        return findings if look.labels is not None else join_fragments(look, findings, self.templates.diameters)

    def _judge(self, look: Look, segments: list[np.ndarray]) -> list[Finding]:
        largest = OVERSIZE * max(self.templates.diameters.values())
        portraits = {
            number: portrait
            for number, indices in enumerate(segments)
            if len(indices) >= FEWEST_POINTS
            and (look.labels is not None or diameter(look.points[indices]) <= largest)
            and (portrait := portrait_of(look, indices))
        }
        findings = [Finding(indices) for indices in segments]
        compared = self.templates.compare(sightings(self.network, list(portraits.values())))
        for number, features in zip(portraits, compared, strict=True):
            chances = dict(zip(features, self.fusion.chances(np.array(list(features.values()))).tolist(), strict=True))
            best = max(chances, key=chances.__getitem__)
            name = best if chances[best] >= self.min_score else None
            findings[number] = Finding(segments[number], name, chances[best], chances)
        return findings
