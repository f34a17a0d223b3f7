"""What a part of a picture can be, as far as setting something down on it goes."""

from enum import IntEnum

UNLABELLED = 255


class Semantic(IntEnum):
    SURFACE = 0
    """The bare top of a table, a desk, a counter or a shelf, or a cloth that covers all of one."""
    FLAT = 1
    """Paper, mats, trays, hobs, cables and cutlery."""
    STANDING = 2
    CLEAR = 3
    FLOOR = 4
    UPRIGHT = 5
    """Walls, doors, and the sides and legs of furniture."""
    SOFT = 6
    """Seats and beds."""


BARE_CLASSES = [Semantic.SURFACE, Semantic.FLOOR, Semantic.SOFT]
"""What a level plane with nothing on it may be taken for."""
THING_CLASSES = [Semantic.FLAT, Semantic.STANDING, Semantic.CLEAR]
