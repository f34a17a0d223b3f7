"""Which of the spots to take: the best ranked, unless a later one is clearly less risky."""

from collections.abc import Callable, Sequence
from math import inf
from typing import TypeVar

T = TypeVar("T")

RANK_SHARE, RANK_RISK = 0.05, 0.0002
"""For each place by which a spot ranks lower, its risk counts as larger by this share, and by this
much."""
SLIGHT, SAFER = 0.008, 0.4
"""A motion with more risk of glass than the first is sought again, with at most the second share of
that risk. All lesser risks count alike, since even plain air has one."""
COMPARED = 25
"""The most spots that are tried after the first that can be reached."""


def least_risky(
    covers: Sequence[float], most: float, seek: Callable[[int, float], tuple[T, float] | None]
) -> T | None:
    """`covers` are the risks that something lies on each spot. `seek` is given a spot's rank and a
    limit on the risk of glass, and finds a motion within it, and its risk. Unless `most` is 1,
    the two add up to no more."""
    best = None
    least = inf
    compared = 0
    most = most if most < 1 else inf
    ranks = [rank for rank, cover in enumerate(covers) if cover < most]
    for rank in sorted(ranks, key=lambda rank: _cost(covers[rank] + SLIGHT, rank)):
        compared = compared + (best is not None)
        if _cost(covers[rank] + SLIGHT, rank) >= least or compared > COMPARED:
            break
        limit = min(most - covers[rank], max(least - _cost(covers[rank], rank), SLIGHT))
        while found := seek(rank, limit):
            motion_plan, glass = found
            if (cost := _cost(covers[rank] + max(glass, SLIGHT), rank)) < least:
                best = motion_plan
                least = cost
            if min(glass, limit) <= SLIGHT:
                break
            limit = SAFER * min(glass, limit)
    return best


def _cost(risk: float, rank: int) -> float:
    return risk * (1 + RANK_SHARE * rank) + RANK_RISK * rank
