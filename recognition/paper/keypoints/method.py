"""The keypoint methods: a detector, over the whole photo or the segments alone, then voting and some checks."""

from collections.abc import Sequence

import numpy as np

from recognition.detection import Finding
from recognition.paper.keypoints.checks import Check, Evidence, to_model, verify
from recognition.paper.keypoints.features import Detector, Keypoints, lie_on
from recognition.paper.keypoints.matching import Gallery
from recognition.paper.keypoints.voting import Hypothesis, vote
from recognition.proposals.frame_context import Look
from recognition.proposals.segments import FEWEST_POINTS

MOST_LEFT_OVER = 0.4
"""A model that leaves no more than this share of a segment uncovered takes all of it."""


class KeypointMethod:
    def __init__(self, gallery: Gallery, detector: Detector, segmented: bool, checks: Sequence[Check]) -> None:
        self.gallery, self.detector, self.segmented, self.checks = gallery, detector, segmented, checks

    def __call__(self, look: Look) -> list[Finding]:
        """The named objects, and as unknown ones whatever is left of the segments."""
        hypotheses, evidence = look.stage(_vote, self.gallery, self.detector, self.segmented)
        free = np.ones(len(look.points), bool)
        findings = []
        for hypothesis in sorted(verify(hypotheses, evidence, self.checks), key=lambda h: -len(h.members)):
            indices = self._claim(look, hypothesis, evidence, free)
            if len(indices):
                free[indices] = False
                findings.append(Finding(indices, self.gallery.models[hypothesis.model].name, hypothesis.probability))
        left = [segment[free[segment]] for segment in look.segments]
        return findings + [Finding(indices) for indices in left if len(indices)]

    def _claim(self, look: Look, hypothesis: Hypothesis, evidence: Evidence, free: np.ndarray) -> np.ndarray:
        """The points that the hypothesis explains; none if a stronger one has most of them."""
        mask = self.gallery.models[hypothesis.model].mask
        _, spots = evidence.pairs(hypothesis.members)
        segment = _segment_under(look, spots)
        if segment is not None and free[segment].any():
            covered = segment[lie_on(mask, to_model(hypothesis, look.pixels(segment)))]
        elif segment is not None or self.segmented or look.labels is not None:
            return np.zeros(0, int)
        else:
            readings, pixels = look.stage(_coarse_readings)
            covered = readings[lie_on(mask, to_model(hypothesis, pixels))]
        if len(covered) < FEWEST_POINTS or free[covered].mean() < 0.5:
            return np.zeros(0, int)
        if segment is not None:
            rest = segment[free[segment]]
            if look.labels is not None or len(rest) - free[covered].sum() <= MOST_LEFT_OVER * len(rest):
                return rest
        return covered[free[covered]]


def _vote(look: Look, gallery: Gallery, detector: Detector, segmented: bool) -> tuple[list[Hypothesis], Evidence]:
    if segmented:
        views = [view for view in look.views if view is not None]
        parts = [detector.on_object(view).shifted(*look.corner_of(view)) for view in views]
        keypoints = Keypoints.joined([gallery.keypoints.select(np.zeros(0, int)), *parts])
    else:
        keypoints = detector.detect(look.grey)
    matches = gallery.match(keypoints)
    return vote(matches, gallery), Evidence(gallery, look.grey, keypoints, matches)


def _segment_under(look: Look, spots: np.ndarray) -> np.ndarray | None:
    """The segment that most of these pixels lie on, if a third of them do."""
    columns, rows = np.rint(spots).astype(int).T
    counts = np.bincount(look.stage(_segment_numbers)[rows, columns], minlength=2)[1:]
    return look.segments[int(counts.argmax())] if 3 * counts.max() >= len(spots) else None


def _segment_numbers(look: Look) -> np.ndarray:
    """For each pixel of the photo, 0 or 1 + the index of its segment."""
    numbers = np.zeros(look.grey.shape, np.uint16)
    for number, view in enumerate(look.views, start=1):
        if view is not None:
            left, top = look.corner_of(view)
            numbers[top : top + view.camera.height, left : left + view.camera.width][view.mask] = number
    return numbers


def _coarse_readings(look: Look) -> tuple[np.ndarray, np.ndarray]:
    """Some of the points with their pixels: enough to locate an object that is on no segment."""
    readings = np.flatnonzero(np.isfinite(look.points[:, 2]))[:: 1 + len(look.points) // 50_000]
    return readings, look.pixels(readings)
