"""How the object gets to a cell when no arm is described: level over a table, level under a
shelf, or from above into a bin."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.compiled import side_by_side
from clutter_perception.mapping.columns import BLURRED
from clutter_perception.mapping.statistics import LOW
from clutter_perception.surfaces.outlines import convex_outline, grow
from placement_planner.cells.candidate_set import CandidateSet
from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.shapes import (
    clearances,
    corridor_widths,
    footprint_outline,
    half_breadth,
    shrunk,
)
from placement_planner.plan import CELL, TableMap
from placement_planner.request import Footprint, PlacementRequest, Side

SIDE_ROOM, SIDE_LIFT = 0.04, 0.03
"""Metres of air over an object that goes in from the side, and how high it is carried then."""
ROOFED = 0.75
"""The share of a surface that is under a ceiling, if the surface is a shelf."""
LANE = 3
"""Cells."""


@dataclass(frozen=True)
class Entry:
    """All in metres."""

    headroom: float
    """Of air over the object where it stands."""
    lift: float
    """From the surface to the object, as it is carried in."""
    ceiling: float
    """From the surface to what hangs too high to be in the way."""
    is_from_side: bool = False
    roof: float = np.inf
    """From the surface to the board above, if it is a shelf."""

    @classmethod
    def of(
        cls,
        table_map: TableMap,
        request: PlacementRequest,
        robot: np.ndarray,
        settings: PlannerSettings,
    ) -> "Entry":
        """Under a ceiling the hand comes from the side, and needs no room on top. An arm that checks
        its own way knows its hand, so it is offered all that might do."""
        ceiling = settings.approach_height + request.height + settings.headroom
        roof = roof_height(table_map, ceiling, robot)
        if request.is_way_checked or roof < np.inf:
            room = min(SIDE_ROOM, settings.headroom)
            lift = min(SIDE_LIFT, settings.approach_height)
            return cls(room, lift, request.height + room, is_from_side=True, roof=roof)
        return cls(settings.headroom, settings.approach_height, ceiling)

    def obstacle_heights(self, table_map: TableMap) -> np.ndarray:
        """Of what was seen in each cell. What hangs above the ceiling is in nobody's way, and nor is
        a bare cell's noise."""
        ceiling = table_map.level + self.ceiling
        hanging = (table_map.bare | (table_map.top > ceiling)) & (table_map.overhead > ceiling)
        low = LOW * ~table_map.bare
        if self.is_from_side:  # Every cell is under something, so the air tells what lies in it.
            is_clear = table_map.free_to - table_map.level > LOW
            low = np.where(is_clear, BLURRED, LOW) * lying(table_map)
        return np.where(hanging, low, table_map.top - table_map.level)


def lying(table_map: TableMap) -> np.ndarray:
    """bool: the cells with clutter that reaches down to the surface."""
    return table_map.clutter & ~table_map.bare & (table_map.bottom - table_map.level < LOW)


def require_way_in(
    candidate_set: CandidateSet,
    table_map: TableMap,
    entry: Entry,
    request: PlacementRequest,
    robot: np.ndarray,
    settings: PlannerSettings,
) -> None:
    """A level corridor from the robot. Over a rim, or over the thing that it is to stand behind, the
    object may come down from above instead."""
    tall = entry.obstacle_heights(table_map) > entry.lift
    dark = table_map.seen_air - table_map.level > settings.approach_height
    over_table = tall & convex_outline(table_map.bare | lying(table_map))
    over_table |= dark & shrunk(convex_outline(table_map.bare), 2)
    widths = _corridors(candidate_set, tall | dark, over_table, request.footprint, robot, settings)
    breadths = half_breadth(request.footprint, candidate_set.places - robot[:2], candidate_set.yaws)
    has_way = widths[:, None] >= breadths
    is_enclosed = request.on is not None or request.side == Side.BEHIND
    if not entry.is_from_side and (is_enclosed):
        has_way = has_way | _is_open_above(candidate_set, table_map, request)
    candidate_set.require(
        has_way,
        "approach: something tall, or air that was not seen, is in the way from the robot; "
        "see approach_height, or name a bin with on",
    )


def _corridors(
    candidate_set: CandidateSet,
    blocked: np.ndarray,
    blocked_over_table: np.ndarray,
    footprint: Footprint,
    robot: np.ndarray,
    settings: PlannerSettings,
) -> np.ndarray:
    """Half the width of each cell's: for a short way anywhere, and over the table all the way to
    the robot, which may stand on it."""
    widest = footprint.diameter / 2 + 0.001
    cells = candidate_set.cells
    short = settings.robot_radius + widest
    far, near = side_by_side(
        lambda: corridor_widths(blocked_over_table, cells, robot, np.inf, short, widest),
        lambda: corridor_widths(blocked, cells, robot, settings.approach_length, 0.0, widest),
    )
    return np.minimum(far, near)


def _is_open_above(
    candidate_set: CandidateSet, table_map: TableMap, request: PlacementRequest
) -> np.ndarray:
    """For each cell and yaw: nothing was seen over the footprint, and the air was seen to be empty
    for as high again as the object is carried."""
    is_covered = np.isfinite(table_map.overhead)
    is_covered |= table_map.free_to - table_map.level <= request.height + SIDE_LIFT
    outline = footprint_outline(request.footprint, candidate_set.yaws)
    return clearances(is_covered, candidate_set.cells, outline, 0) >= 0


def roof_height(table_map: TableMap, ceiling: float, robot: np.ndarray) -> float:
    """Metres up to what the robot must reach under for most of the surface, if that is lower than
    `ceiling`; else infinite. Of the board above, only the front edge may show."""
    heights = table_map.overhead - table_map.level
    roof = (table_map.overhead > table_map.seen_air + 2 * LOW) & (heights < ceiling + CELL)
    if not roof.any() or not table_map.bare.any():
        return np.inf
    roof &= grow(convex_outline(table_map.bare), 11)
    start = complex(*robot[:2]) / CELL
    floor, edges = (_cell_places(mask) - start for mask in (table_map.bare, roof))
    # In lanes that fan out from the robot: where the roof begins, and which cells lie behind that.
    across = np.angle(np.append(floor, edges) * np.conj(floor.mean())) * np.abs(floor).mean()
    lanes = np.floor(across / LANE).astype(int)
    lanes -= lanes.min()
    fronts = np.full(lanes.max() + 1, np.inf)
    np.minimum.at(fronts, lanes[len(floor) :], np.abs(edges))
    is_under = np.abs(floor) > fronts[lanes[: len(floor)]] - LANE
    return float(np.median(heights[roof])) if is_under.mean() > ROOFED else np.inf


def _cell_places(mask: np.ndarray) -> np.ndarray:
    """Row + i column, for each true cell."""
    cells = np.flatnonzero(mask)
    rows = cells // mask.shape[1]
    places = rows.astype(complex)
    places.imag = cells - rows * mask.shape[1]
    return places
