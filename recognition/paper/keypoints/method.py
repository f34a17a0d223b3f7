"""The keypoint methods: a detector, over the whole photo or the segments alone, then voting and
some checks."""

from collections.abc import Sequence

import numpy as np

from recognition.detection import Finding
from recognition.paper.keypoints.checks import Check, Evidence, to_model, verify
from recognition.paper.keypoints.features import Detector, Keypoints, lie_on
from recognition.paper.keypoints.matching import Gallery
from recognition.paper.keypoints.voting import Hypothesis, vote
from recognition.proposals.frame_context import FrameContext
from recognition.proposals.segments import FEWEST_POINTS

MOST_LEFT_OVER = 0.4
"""A model that leaves no more than this share of a segment uncovered takes all of it."""


class KeypointMethod:
    def __init__(
        self, gallery: Gallery, detector: Detector, segmented: bool, checks: Sequence[Check]
    ) -> None:
        self.gallery = gallery
        self.detector = detector
        self.segmented = segmented
        self.checks = checks

    def __call__(self, context: FrameContext) -> list[Finding]:
        """The named objects, and as unknown ones whatever is left of the segments."""
        hypotheses, evidence = context.stage(_vote, self.gallery, self.detector, self.segmented)
        free = np.ones(len(context.points), bool)
        findings = []
        for hypothesis in sorted(
            verify(hypotheses, evidence, self.checks), key=lambda h: -len(h.members)
        ):
            indices = self._claim(context, hypothesis, evidence, free)
            if len(indices):
                free[indices] = False
                findings.append(
                    Finding(
                        indices, self.gallery.models[hypothesis.model].name, hypothesis.probability
                    )
                )
        left = [segment[free[segment]] for segment in context.segments]
        return findings + [Finding(indices) for indices in left if len(indices)]

    def _claim(
        self, context: FrameContext, hypothesis: Hypothesis, evidence: Evidence, free: np.ndarray
    ) -> np.ndarray:
        """The points that the hypothesis explains; none if a stronger one has most of them."""
        mask = self.gallery.models[hypothesis.model].mask
        _, spots = evidence.pairs(hypothesis.members)
        segment = _segment_under(context, spots)
        if segment is not None and free[segment].any():
            covered = segment[lie_on(mask, to_model(hypothesis, context.pixels(segment)))]
        elif segment is not None or self.segmented or context.labels is not None:
            return np.zeros(0, int)
        else:
            readings, pixels = context.stage(_coarse_readings)
            covered = readings[lie_on(mask, to_model(hypothesis, pixels))]
        if len(covered) < FEWEST_POINTS or free[covered].mean() < 0.5:
            return np.zeros(0, int)
        if segment is not None:
            rest = segment[free[segment]]
            if context.labels is not None or len(rest) - free[
                covered
            ].sum() <= MOST_LEFT_OVER * len(rest):
                return rest
        return covered[free[covered]]


def _vote(
    context: FrameContext, gallery: Gallery, detector: Detector, segmented: bool
) -> tuple[list[Hypothesis], Evidence]:
    if segmented:
        views = [view for view in context.views if view is not None]
        parts = [detector.on_object(view).shifted(*context.corner_of(view)) for view in views]
        keypoints = Keypoints.joined([gallery.keypoints.select(np.zeros(0, int)), *parts])
    else:
        keypoints = detector.detect(context.grey)
    matches = gallery.match(keypoints)
    return vote(matches, gallery), Evidence(gallery, context.grey, keypoints, matches)


def _segment_under(context: FrameContext, spots: np.ndarray) -> np.ndarray | None:
    """The segment that most of these pixels lie on, if a third of them do."""
    columns, rows = np.rint(spots).astype(int).T
    counts = np.bincount(context.stage(_segment_numbers)[rows, columns], minlength=2)[1:]
    return context.segments[int(counts.argmax())] if 3 * counts.max() >= len(spots) else None


def _segment_numbers(context: FrameContext) -> np.ndarray:
    """For each pixel of the photo, 0 or 1 + the index of its segment."""
    numbers = np.zeros(context.grey.shape, np.uint16)
    for number, view in enumerate(context.views, start=1):
        if view is not None:
            left, top = context.corner_of(view)
            numbers[top : top + view.camera.height, left : left + view.camera.width][view.mask] = (
                number
            )
    return numbers


def _coarse_readings(context: FrameContext) -> tuple[np.ndarray, np.ndarray]:
    """Some of the points with their pixels: enough to locate an object that is on no segment."""
    readings = np.flatnonzero(np.isfinite(context.points[:, 2]))[
        :: 1 + len(context.points) // 50_000
    ]
    return readings, context.pixels(readings)
