"""Which of a cell's old and new evidence stands.

Whatever speaks against a free cell is believed at once. So is a bare cell, from a sensor that has
not moved. From anywhere else the pose may be 3 cm off, so what blocked a cell is gone only if all
around it is surely bare too.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from clutter_perception.mapping.cell_evidence import CellReadings, Visibility

AROUND = (9, 9)
"""The cells that must be bare for the middle one to be cleared from another viewpoint."""
BARE_SHARE, SURE = 0.92, 0.9
"""Of those cells, and the probability of bare surface that the middle one needs."""
UNLABELLED = 0.02
"""Metres. Background that is no higher is table that a view did not label: not free, but no thing."""
FEWEST_CONFLICTS = 20


class Cells(NamedTuple):
    """A surface's evidence, in grids of one shape. The first nine are as in `CellReadings`."""

    is_read: np.ndarray
    bare: np.ndarray
    low_obstacle: np.ndarray
    clutter: np.ndarray
    seen_through: np.ndarray
    certainty: np.ndarray
    level: np.ndarray
    top: np.ndarray
    bottom: np.ndarray
    hidden: np.ndarray
    glassy: np.ndarray
    """What blocks it may be glass, which another view may well look through."""
    tick: np.ndarray
    """When all of the above was seen; 0 for never."""
    viewpoint: np.ndarray
    """From where. The number changes whenever the sensor has moved."""
    cleared_at: np.ndarray
    """The tick at which it was last cleared from another viewpoint."""
    disputed_at: np.ndarray
    """The tick at which it was last bare from one viewpoint and glassy from another."""

    @classmethod
    def unseen(cls, shape: tuple[int, int]) -> "Cells":
        marks = np.zeros((7, *shape), bool)
        certainty, level = np.zeros((2, *shape), np.float32)
        top, bottom = (np.full(shape, value, np.float32) for value in (-np.inf, np.inf))
        ticks = np.zeros((4, *shape), np.int32)
        return cls._make([*marks[:5], certainty, level, top, bottom, *marks[5:], *ticks])

    def window(self, where: tuple[slice, slice]) -> "Cells":
        """It shares their memory."""
        return Cells._make(grid[where] for grid in self)


class Moment(NamedTuple):
    """Of the view that is being fused."""

    tick: int
    since: int
    """Evidence from before this tick has expired."""
    viewpoint: int
    frees: bool
    """False for a view that may only block."""


def fuse_cells(cells: Cells, new: CellReadings, sight: Visibility, now: Moment) -> None:
    """Writes a view that labels this surface into its cells."""
    is_live = cells.tick >= now.since
    was_bare = is_live & cells.bare
    stands = cells.low_obstacle & (cells.top - cells.level > UNLABELLED)
    was_blocked = is_live & (cells.clutter | cells.seen_through | stands)
    was_glassy = is_live & cells.glassy
    has_moved = cells.viewpoint != now.viewpoint
    blocked = new.low_obstacle | new.seen_through
    glassy = sight.glassy & ~new.bare
    taken = blocked | was_bare & sight.behind_newcomer
    level = new.level
    if now.frees:
        is_held = (was_blocked | was_glassy) & has_moved
        is_gap = sight.exposed & ~new.bare
        if (is_live & has_moved).any():
            share = cv2.blur(new.bare.astype(np.float32), AROUND)
            is_gap &= ~has_moved | sight.hole | (share > 0.5)
            is_apart = cv2.dilate(blocked.view(np.uint8), np.ones(AROUND, np.uint8)) == 0
            is_cleared = is_held & ~was_glassy & new.bare & is_apart
            is_cleared &= (share > BARE_SHARE) & (new.certainty > SURE)
            if _takes_clutter_for_table(new.bare, was_bare, was_blocked & has_moved):
                is_held = np.ones_like(is_held)
                is_cleared[:] = False
            is_held &= ~is_cleared
            cells.cleared_at[is_cleared] = now.tick
            is_disputed = has_moved & (was_glassy & new.bare | was_bare & glassy)
            cells.disputed_at[is_disputed] = now.tick
            level = np.where(was_bare & has_moved, (level + cells.level) / 2, level)
        taken |= new.bare & ~is_held | is_gap & ~(was_blocked | was_glassy)
        taken |= ~(was_bare | was_blocked | was_glassy | new.bare) & (~is_live | new.is_read)
    taken &= cells.tick <= now.tick
    values: tuple[Any, ...] = (
        *new._replace(level=level)[:9],
        sight.hidden,
        glassy,
        now.tick,
        now.viewpoint,
    )
    for grid, value in zip(cells, values, strict=False):
        np.copyto(grid, value, where=taken)


def withdraw_cells(cells: Cells, sight: Visibility, now: Moment) -> None:
    """For a view that does not label this surface: no cell that it shows stays free, since nothing
    tells that it still is."""
    is_shown = (sight.exposed | sight.reached) & now.frees | sight.behind_newcomer
    cells.bare[is_shown] = False


def _takes_clutter_for_table(
    bare: np.ndarray, was_bare: np.ndarray, was_blocked: np.ndarray
) -> bool:
    """From close by, a mat or a book fills the view and passes for the table."""
    conflicts = np.count_nonzero(bare & was_blocked)
    return bool(conflicts > max(int(np.count_nonzero(bare & was_bare)), FEWEST_CONFLICTS))
