"""Deciding which points are one object, by asking what each candidate grouping would be."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from clutter_perception.geometry import transform_points
from recognition.clouds import diameter
from recognition.detection import Finding
from recognition.fused.canonical_crop import CanonicalCrop, portray
from recognition.fused.parts import Group, Neighbourhood, split
from recognition.fused.stacks import split_stack
from recognition.proposals.frame_context import FrameContext

SURE = 0.95
"""A blob that is named with this probability is not taken apart."""
MOST_PROPOSALS = 24
"""In one frame, beyond the blobs themselves."""
MOST_STACKS = 3
LARGEST_STACK = 0.45
"""So many strangers, of at most so many metres across, are tried as one thing on another."""
MOST_DISPUTED = 0.1
"""The share of its points that a grouping may lose to a better one, and still stand."""
CARVED_ODDS = (0.1, 0.3)
"""The least and the most that is left of a name's odds if it is for the lesser part of a blob whose
rest has no name. The larger a stranger, the more parts it has that may be a little like something."""

Judge = Callable[[list[np.ndarray]], list[Finding]]
"""Says what each set of points is."""


def find_instances(context: FrameContext, judge: Judge, min_score: float) -> list[Finding]:
    """Each object, with a name if that has at least `min_score`."""
    wholes = judge(context.segments)
    if context.labels is not None:
        return wholes
    doubtful = [whole for whole in wholes if whole.score < SURE]
    parts: list[np.ndarray] = []
    judged: dict[Group, Finding] = {}
    for whole in doubtful:
        pieces = split(context.points[whole.indices] - context.frame.origin)
        judged[frozenset(range(len(parts), len(parts) + len(pieces)))] = whole
        parts += [whole.indices[piece] for piece in pieces]

    blobs = list(judged)

    def indices_of(group: Group) -> np.ndarray:
        return np.concatenate([parts[part] for part in sorted(group)])

    near = Neighbourhood(
        [context.points[part] for part in parts], [_colors(context, part) for part in parts]
    )
    singles = [frozenset([part]) for part in np.argsort([-len(part) for part in parts]).tolist()]
    half = MOST_PROPOSALS // 2
    singles = [group for group in singles if group not in judged]
    proposals = [
        group for group in singles[:half] + near.proposals() + singles[half:] if group not in judged
    ]
    proposals = proposals[:MOST_PROPOSALS]
    judged.update(zip(proposals, judge([indices_of(group) for group in proposals]), strict=True))

    left = set(range(len(parts)))
    chosen: dict[Group, Finding] = {}
    # A name is worth more the surer it is, and the more points it explains.
    for group, finding in sorted(
        judged.items(), key=lambda item: -(item[1].score ** 3) * len(item[1].indices) ** 0.5
    ):
        taken = sum(len(parts[part]) for part in group - left)
        if finding.name is not None and taken <= MOST_DISPUTED * len(finding.indices):
            chosen[group & left] = replace(finding, indices=indices_of(group & left))
            left -= group
    unnamed = frozenset(left)
    for group, finding in list(chosen.items()):
        rest = [part for blob in blobs if blob & group for part in blob & unnamed]
        if (others := sum(len(parts[part]) for part in rest)) > len(finding.indices):
            odds = float(np.clip(len(finding.indices) / others, *CARVED_ODDS))
            chosen[group] = _doubted(finding, odds, min_score)
    strangers = [judged.get(group) or Finding(indices_of(group)) for group in near.strangers(left)]
    sure = [whole for whole in wholes if whole.score >= SURE]
    return [*sure, *chosen.values(), *_unstacked(context, strangers, judge)]


def _unstacked(context: FrameContext, strangers: list[Finding], judge: Judge) -> list[Finding]:
    """The strangers, with any that turns out to be one thing on another taken apart."""
    found = []
    tries = 0
    for whole in sorted(strangers, key=lambda each: -len(each.indices)):
        halves = []
        if tries < MOST_STACKS and diameter(context.points[whole.indices]) <= LARGEST_STACK:
            pieces = split_stack(context.points[whole.indices], context.up)
            halves = judge([whole.indices[piece] for piece in pieces])
            tries += bool(pieces)
        # Half of a stranger is often a little like something, so the cut needs a sure name.
        found += halves if any(half.score >= SURE for half in halves) else [whole]
    return found


def _doubted(finding: Finding, odds: float, min_score: float) -> Finding:
    """With that share of its odds against a stranger."""
    share = odds / (1 - (1 - odds) * sum(finding.chances.values()))
    score = share * finding.score
    chances = {name: share * chance for name, chance in finding.chances.items()}
    return Finding(finding.indices, finding.name if score >= min_score else None, score, chances)


def join_fragments(
    context: FrameContext, findings: list[Finding], diameters: dict[str, float]
) -> list[Finding]:
    """Pieces with one name that together are no larger than that object are one: something hides
    its middle."""
    joined: list[Finding] = []
    for finding in sorted(findings, key=lambda each: -each.score):
        for number, other in enumerate(joined):
            if finding.name is not None and finding.name == other.name:
                indices = np.concatenate([other.indices, finding.indices])
                if diameter(context.points[indices]) <= 1.1 * diameters[finding.name]:
                    joined[number] = replace(other, indices=indices)
                    break
        else:
            joined.append(finding)
    return joined


def canonical_crop_of(context: FrameContext, indices: np.ndarray) -> CanonicalCrop | None:
    """Of these points among the other segments; None if the camera saw none of them."""
    view = context.cut_out(indices)
    if view is None:
        return None
    standing, points, pixels = context.stage(_standing)
    own = np.zeros(len(context.points), bool)
    own[indices] = True
    left, top = context.corner_of(view)
    x, y = (pixels - (left, top)).T
    beside = (
        (x >= 0) & (y >= 0) & (x < view.camera.width) & (y < view.camera.height) & ~own[standing]
    )
    unread = None
    if context.frame.pixels is None:
        unread = np.isnan(
            context.frame.points[top : top + view.camera.height, left : left + view.camera.width, 2]
        )
        if context.labels is not None:
            unread &= view.mask
    return portray(view, points[beside], unread)


def _standing(context: FrameContext) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All segments' indices, with their points in the camera's frame and their pixels."""
    indices = np.concatenate(context.segments)
    return (
        indices,
        transform_points(context.photo.transform_cloud_to_camera, context.points[indices]),
        context.pixels(indices),
    )


def _colors(context: FrameContext, indices: np.ndarray) -> np.ndarray:
    columns, rows = context.seen_pixels(indices[:: 1 + len(indices) // 500]).T
    return context.photo.image[rows, columns]
