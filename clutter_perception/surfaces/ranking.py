"""Which level surface is the floor, and which is the one to work on."""

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.surfaces.evidence import Appearance
from clutter_perception.surfaces.outlines import depth_inside
from clutter_perception.surfaces.range_image import RangeImage
from clutter_perception.surfaces.support_planes import SupportPlane

LOWEST_TABLE = 0.25
"""Metres above the floor."""
SMALLEST_TABLE = 0.06
"""Square metres."""
TALLEST_BOX = 0.55
"""Metres."""
SURE_OF_TABLE = 0.85
"""How much a plane must look like a table to be one, though it is farther down than the next."""
HIGHEST_VIEW = 1.1
"""Metres. A sensor is seldom this far above a table and yet sees nothing lower."""


def is_raised(level: SupportPlane, frame: Frame, range_image: RangeImage) -> bool:
    """Whether it is above the floor: by TF, or else since the sensor saw well beneath it."""
    if frame.up is not None and frame.floor_level is not None:
        return bool(level.plane.center @ frame.up - frame.floor_level >= LOWEST_TABLE / 2)
    offsets = range_image.sample - range_image.origin
    ranges = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    beneath = level.local(range_image.sample)[2] < -0.12 - 0.06 * ranges
    return bool(np.count_nonzero(beneath) > 0.005 * len(ranges))


def is_laden(level: SupportPlane, range_image: RangeImage) -> bool:
    """Whether something of an object's height stands well inside its outline."""
    x, y, heights = level.local(range_image.sample)
    standing = (heights > 0.03) & (heights < 0.3) & (depth_inside(level.hull, x, y) > 0.02)
    return bool(np.count_nonzero(standing) >= 5)


def is_floor(
    level: SupportPlane,
    levels: list[SupportPlane],
    frame: Frame,
    range_image: RangeImage,
    appearance: Appearance | None,
) -> bool:
    """By TF. Without it: by what lies beneath and above the plane, how far below the sensor it is,
    and how it looks."""
    if frame.up is not None and frame.floor_level is not None:
        return not is_raised(level, frame, range_image)
    eye = level.plane.heights(range_image.origin)
    looks_so = appearance is not None and appearance.floor > max(0.5, 5 * appearance.table)
    if is_raised(level, frame, range_image):
        # A polished floor mirrors the room, which then seems to lie beneath it.
        is_lowest = all(level.plane.heights(other.plane.center) > -0.12 for other in levels)
        return bool(looks_so and is_lowest and eye > HIGHEST_VIEW)
    if looks_so or (eye > 0.7 and any(_is_table_over(other, level) for other in levels)):
        return True
    leans_so = appearance is not None and appearance.floor > appearance.table
    if leans_so and any(_is_high_over(other, level) for other in levels):
        return True
    return bool(eye > HIGHEST_VIEW and (appearance is None or appearance.table < SURE_OF_TABLE))


def is_furniture(level: SupportPlane, floor: SupportPlane) -> bool:
    """Whether it is too wide or too high to be the top of something left on the floor."""
    rise = floor.plane.heights(level.plane.center)
    return bool(
        rise > LOWEST_TABLE / 2
        and level.extent > (SMALLEST_TABLE if rise < 0.4 else SMALLEST_TABLE / 2)
    )


def _is_table_over(upper: SupportPlane, lower: SupportPlane) -> bool:
    """A table, and not the top of a box that stands on one: wider than any box, or with air beneath
    it."""
    rise = lower.plane.heights(upper.plane.center)
    if rise < LOWEST_TABLE or upper.extent < SMALLEST_TABLE:
        return False
    beneath = depth_inside(upper.hull, *upper.local(lower.plane.surfels.points)[:2]) > 0.02
    return bool(upper.extent > 0.25 or np.count_nonzero(beneath) >= 3)


def _is_high_over(upper: SupportPlane, lower: SupportPlane) -> bool:
    """A table that is so near that it hides what is beneath it still stands higher than a box."""
    return bool(lower.plane.heights(upper.plane.center) > TALLEST_BOX) and is_furniture(
        upper, lower
    )


def merit(level: SupportPlane, range_image: RangeImage) -> float:
    """A work surface fills the view, with what is on it, and is roomy."""
    x, y, heights = level.local(range_image.sample)
    over = (heights > -0.02) & (heights < 0.3) & (depth_inside(level.hull, x, y) > -0.02)
    return float(np.count_nonzero(over) * np.sqrt(min(level.extent, 1.0)))


def lies_on(upper: SupportPlane, lower: SupportPlane) -> bool:
    """Whether it may be the top of a thing that stands on the lower one."""
    rise = lower.plane.heights(upper.plane.center)
    inside = depth_inside(lower.hull, *lower.local(upper.plane.surfels.points)[:2]) > -0.03
    return bool(0 < rise < 0.45 and lower.extent > 0.8 * upper.extent and inside.mean() > 0.5)
