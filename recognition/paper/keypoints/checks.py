"""The nine checks of the L&R system, and the one of obj_rec_surf. Each takes hypotheses and keeps
the sound ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import cKDTree
from scipy.special import bdtrc

from recognition.paper.keypoints.features import Keypoints, lie_on
from recognition.paper.keypoints.matching import Gallery, Matches
from recognition.paper.keypoints.voting import (
    ANGLE_BINS,
    FEWEST_VOTES,
    LOCATION_BIN,
    Hypothesis,
    distinct,
    similarities,
)

MOST_COLLINEAR = 0.99
LEAST_FAST_PROBABILITY = 0.9
MOST_STRETCH = 2.0
LEAST_PROBABILITY = 0.95
PRIOR = 0.01
"""That a given view is at a given pose, before looking. Lowe's value."""
INLIER_DISTANCE = 0.05
"""Of the model's size in the scene, and at least 3 pixels."""
FUSING_DISTANCE = 0.25
SEMI_LOCAL_NEIGHBOURS = 4
SEMI_LOCAL_ANGLE = np.radians(25)
LEAST_PIXEL_CORRELATION = 0.5
LEAST_SIMPLE_PROBABILITY = 0.9998


@dataclass(frozen=True)
class Evidence:
    """What hypotheses are checked against."""

    gallery: Gallery
    grey: np.ndarray
    keypoints: Keypoints
    """The scene's, matched or not."""
    matches: Matches

    def pairs(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The members' (column, row) in the model and in the scene."""
        return self.matches.in_model[members, :2], self.matches.in_scene[members, :2]

    def size(self, hypothesis: Hypothesis) -> float:
        """The model's size in the scene, in pixels."""
        return self.gallery.models[hypothesis.model].size * hypothesis.scale


Check = Callable[[list[Hypothesis], Evidence], list[Hypothesis]]


def verify(
    hypotheses: list[Hypothesis], evidence: Evidence, checks: Sequence[Check]
) -> list[Hypothesis]:
    for check in checks:
        hypotheses = check(hypotheses, evidence)
    return hypotheses


def non_maximal_suppression(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Drops a bin that has fewer votes than one next to it."""
    kept = []
    for rivals in _by_model(hypotheses):
        cells = np.concatenate([rival.cells for rival in rivals]).astype(float)
        owner = np.repeat(np.arange(len(rivals)), [len(rival.cells) for rival in rivals])
        votes = np.array([len(rival.members) for rival in rivals])[owner]
        turn = np.abs(cells[:, None, 0] - cells[:, 0])
        places = cells[:, 2:] * 2 ** cells[:, 1:2]
        widths = 2 ** np.maximum(cells[:, None, 1], cells[:, 1])
        beside = (np.minimum(turn, ANGLE_BINS - turn) <= 1) & (
            np.abs(cells[:, None, 1] - cells[:, 1]) <= 1
        )
        beside &= np.abs(places[:, None] - places).max(axis=2) <= widths
        beaten = set(owner[(beside & (votes > votes[:, None])).any(axis=1)].tolist())
        kept += [rival for number, rival in enumerate(rivals) if number not in beaten]
    return kept


def linear_correlation(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Drops matches that lie along a line in either image: they leave the transform across it
    undefined."""

    def correlation(xy: np.ndarray) -> float:
        """The correlation coefficient of x and y, with the axes turned to make it greatest."""
        offsets = xy @ (1, 1j)
        offsets -= offsets.sum() / len(offsets)
        return abs(offsets @ offsets) / abs(offsets @ offsets.conj())

    return [
        h for h in hypotheses if max(map(correlation, evidence.pairs(h.members))) <= MOST_COLLINEAR
    ]


def fast_probability(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Drops a bin that the view's matches could well have filled by chance. It needs no fitted
    transform."""
    return [
        h
        for h in _with_bin_probability(hypotheses, evidence)
        if h.probability >= LEAST_FAST_PROBABILITY
    ]


def affine_distortion(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Fits an affine transform, and drops one that mirrors the model or stretches it as no change
    of view would."""
    fitted = [_fitted(hypothesis, hypothesis.members, evidence) for hypothesis in hypotheses]
    return [
        h
        for h in fitted
        if np.linalg.det(h.transform[:, :2]) > 0
        and np.linalg.cond(h.transform[:, :2]) <= MOST_STRETCH
    ]


def lowe_probability(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Gathers every match that agrees with the transform, then asks whether so many could arise by
    chance among all the keypoints inside the model's outline (Lowe, 2001)."""
    kept = []
    turns = similarities(evidence.matches)
    for hypothesis in hypotheses:
        model = evidence.gallery.models[hypothesis.model]
        members = _agreeing(hypothesis, evidence, turns)
        inside = lie_on(model.mask, to_model(hypothesis, evidence.keypoints.xy)).sum()
        share = len(model.keypoints) / len(evidence.gallery.keypoints)
        # The chance that a keypoint matches this view, and then in location, angle and scale.
        chance = share * 0.2**2 * (1 / ANGLE_BINS) * 0.5
        probability = _posterior(len(members), max(inside, len(members)), chance)
        if len(members) >= FEWEST_VOTES and probability >= LEAST_PROBABILITY:
            kept.append(replace(hypothesis, members=members, probability=probability))
    return kept


def ransac(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Keeps the matches that one affine transform fits closely. Any three fit, so it takes a
    fourth."""
    kept = []
    for hypothesis in hypotheses:
        if len(hypothesis.members) > 3:
            tolerance = max(INLIER_DISTANCE * evidence.size(hypothesis), 3.0)
            source, target = (xy.astype(np.float32) for xy in evidence.pairs(hypothesis.members))
            transform, inliers = cv2.estimateAffine2D(
                source, target, ransacReprojThreshold=tolerance, maxIters=200
            )
            if transform is not None and inliers.sum() > 3 and np.linalg.det(transform[:, :2]) != 0:
                kept.append(
                    replace(
                        hypothesis,
                        members=hypothesis.members[inliers.ravel() > 0],
                        transform=transform,
                    )
                )
    return kept


def transform_fusing(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Makes one of the hypotheses that put a view in the same place."""
    kept = []
    for rivals in _by_model(hypotheses):
        model = evidence.gallery.models[rivals[0].model]
        corners = model.center + model.size / 2 * np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
        fused: list[Hypothesis] = []
        for rival in sorted(rivals, key=lambda h: -len(h.members)):
            for index, first in enumerate(fused):
                apart = np.linalg.norm(
                    first.project(corners) - rival.project(corners), axis=1
                ).max()
                if apart <= FUSING_DISTANCE * evidence.size(first):
                    members = distinct(evidence.matches, np.union1d(first.members, rival.members))
                    fused[index] = _fitted(first, members, evidence)
                    break
            else:
                fused.append(rival)
        kept += fused
    return kept


def semi_local_constraints(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Keeps a match if at least half of its nearest fellows lie at the same bearing from it in both
    images, measured from the keypoint's own angle (after Schmid and Mohr, 1997)."""
    kept = []
    for hypothesis in hypotheses:
        model = evidence.matches.in_model[hypothesis.members]
        scene = evidence.matches.in_scene[hypothesis.members]
        nearest = np.argsort(np.linalg.norm(model[:, None, :2] - model[:, :2], axis=2))[
            :, 1 : SEMI_LOCAL_NEIGHBOURS + 1
        ]
        bearings = []
        for places in (model, scene):
            offsets = places[nearest, :2] - places[:, None, :2]
            bearings.append(np.arctan2(offsets[..., 1], offsets[..., 0]) - places[:, 3:])
        sound = (np.cos(bearings[0] - bearings[1]) >= np.cos(SEMI_LOCAL_ANGLE)).mean(axis=1) >= 0.5
        if sound.sum() >= FEWEST_VOTES:
            kept.append(replace(hypothesis, members=hypothesis.members[sound]))
    return kept


def pixel_correlation(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Drops a transform that maps the model's pixels to unlike ones. Only the part that the matches
    span is compared, since the rest may be hidden."""
    kept = []
    for hypothesis in hypotheses:
        model = evidence.gallery.models[hypothesis.model]
        places = evidence.matches.in_model[hypothesis.members]
        spanned = np.zeros(model.mask.shape, np.uint8)
        hull = cv2.convexHull(np.rint(places[:, :2]).astype(np.int32))
        cv2.fillConvexPoly(spanned, hull, (1,))
        cv2.polylines(spanned, [hull], True, (1,), thickness=max(int(0.2 * model.size), 1))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(
            evidence.grey, hypothesis.transform, model.grey.shape[::-1], flags=flags
        )
        ours, theirs = (
            cv2.GaussianBlur(grey, (0, 0), 1.5)[spanned > 0] for grey in (model.grey, seen)
        )
        ours = ours - ours.mean()
        theirs = theirs - theirs.mean()
        if ours @ theirs > LEAST_PIXEL_CORRELATION * np.sqrt((ours @ ours) * (theirs @ theirs)):
            kept.append(hypothesis)
    return kept


def simple_probability(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """The only test of obj_rec_surf: whether the bin holds more votes than chance would give it."""
    return [
        h
        for h in _with_bin_probability(hypotheses, evidence)
        if h.probability >= LEAST_SIMPLE_PROBABILITY
    ]


LR_CHECKS: tuple[Check, ...] = (
    non_maximal_suppression,
    linear_correlation,
    fast_probability,
    affine_distortion,
    lowe_probability,
    ransac,
    transform_fusing,
    semi_local_constraints,
    pixel_correlation,
)
OBJ_REC_CHECKS: tuple[Check, ...] = (simple_probability,)


def to_model(hypothesis: Hypothesis, scene_xy: np.ndarray) -> np.ndarray:
    back = cv2.invertAffineTransform(hypothesis.transform)
    return scene_xy @ back[:, :2].T + back[:, 2]


def _by_model(hypotheses: list[Hypothesis]) -> list[list[Hypothesis]]:
    found: dict[int, list[Hypothesis]] = {}
    for hypothesis in hypotheses:
        found.setdefault(hypothesis.model, []).append(hypothesis)
    return list(found.values())


def _fitted(hypothesis: Hypothesis, members: np.ndarray, evidence: Evidence) -> Hypothesis:
    source, target = evidence.pairs(members)
    transform = np.linalg.lstsq(
        np.column_stack([source, np.ones(len(source))]), target, rcond=None
    )[0].T
    return replace(hypothesis, members=members, transform=np.ascontiguousarray(transform))


def _agreeing(hypothesis: Hypothesis, evidence: Evidence, turns: np.ndarray) -> np.ndarray:
    """The view's matches that agree with the transform in location, angle and scale."""
    members = np.flatnonzero(evidence.matches.model == hypothesis.model)
    source, target = evidence.pairs(members)
    (a, b, _), (c, d, _) = hypothesis.transform
    change = turns[members] * 2 / complex(a + d, c - b)
    near = np.linalg.norm(hypothesis.project(source) - target, axis=1) <= 0.2 * evidence.size(
        hypothesis
    )
    alike = (np.abs(np.angle(change)) <= np.radians(40)) & (np.abs(np.log2(np.abs(change))) <= 1)
    return distinct(evidence.matches, members[near & alike])


def _with_bin_probability(hypotheses: list[Hypothesis], evidence: Evidence) -> list[Hypothesis]:
    """Chance matches arise where the keypoints are, which on a plain table is nowhere but on the
    objects."""
    if not hypotheses:
        return []
    centers = [h.project(evidence.gallery.models[h.model].center) for h in hypotheses]
    radii = np.array([evidence.size(h) for h in hypotheses]) / np.sqrt(np.pi)
    nearby = cKDTree(evidence.keypoints.xy).query_ball_point(centers, radii, return_length=True)
    # A bin takes votes from twice its width in each dimension. Half of all chance matches fit a
    # given scale.
    chances = nearby / len(evidence.keypoints) * (2 * LOCATION_BIN) ** 2 * (2 / ANGLE_BINS) * 0.5
    totals = np.bincount(evidence.matches.model)
    # The first vote only picks the bin.
    return [
        replace(h, probability=_posterior(len(h.members) - 1, totals[h.model] - 1, chance))
        for h, chance in zip(hypotheses, chances.tolist(), strict=True)
    ]


def _posterior(hits: int, tries: int, chance: float) -> float:
    """The probability that the model is there, given that at least `hits` of `tries` agreed."""
    return PRIOR / (PRIOR + float(bdtrc(hits - 1, int(tries), chance)))
