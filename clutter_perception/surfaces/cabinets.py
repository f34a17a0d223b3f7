"""Which level surfaces are boards of one cabinet or rack."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from scipy.sparse.csgraph import connected_components

from clutter_perception.surfaces.evidence import Appearance
from clutter_perception.surfaces.outlines import depth_inside
from clutter_perception.surfaces.support_planes import SupportPlane

LEAST_SPACING, MOST_SPACING = 0.12, 0.9
"""Metres from a board up to another. One between them may be too full to show."""
SMALLEST_BOARD = 0.025
"""Square metres inside the outline of what was seen of it."""
LARGEST_RATIO = 5.0
"""Between those areas of two boards. A floor is larger than what stands on it by far more."""
COVERED = 0.4
"""The share of the smaller outline in which the lower board must be seen beneath the upper."""
LEAST_LIKE_A_BOARD = 0.4
"""How much each must look like a table's top, if there is a picture."""


def group_boards(
    levels: Sequence[SupportPlane], appearances: Sequence[Appearance | None]
) -> list[int]:
    """A number for each level, which the boards of one cabinet share."""
    may_be_board = [
        index
        for index, (level, appearance) in enumerate(zip(levels, appearances, strict=True))
        if level.extent > SMALLEST_BOARD and _looks_like_a_board(appearance)
    ]
    is_stacked = np.zeros((len(levels), len(levels)), bool)
    for upper, lower in permutations(may_be_board, 2):
        is_stacked[upper, lower] = _is_board_over(levels[upper], levels[lower])
    if not is_stacked.any():
        return list(range(len(levels)))
    return connected_components(is_stacked, directed=False)[1].tolist()


def _looks_like_a_board(appearance: Appearance | None) -> bool:
    if appearance is None:
        return True
    # Inside a cabinet, a strip of board is easily taken for a part of the sides around it.
    return appearance.table + appearance.upright > LEAST_LIKE_A_BOARD


def _is_board_over(upper: SupportPlane, lower: SupportPlane) -> bool:
    """The sensor sees the lower one beneath it. It cannot see beneath the top of a box."""
    rise = lower.plane.heights(upper.plane.center)
    smaller, larger = sorted((upper.extent, lower.extent))
    if not LEAST_SPACING < rise < MOST_SPACING or larger > LARGEST_RATIO * smaller:
        return False
    x, y, _ = upper.local(lower.plane.surfels.points)
    is_beneath = depth_inside(upper.hull, x, y) > -0.01
    share_of_lower = np.average(is_beneath, weights=lower.plane.surfels.areas)
    return bool(share_of_lower * lower.extent > COVERED * smaller)
