"""The default rules: the paper's three made robust, and those that its failed trials called for."""

import cv2
import numpy as np

from placement_planner.cells.candidate_set import CandidateSet
from placement_planner.cells.entry import Entry, lying, require_way_in
from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.shapes import (
    clearances,
    fingers_outline,
    footprint_outline,
    shrunk,
)
from placement_planner.plan import CELL, TableMap
from placement_planner.request import Footprint, PlacementRequest

AMPLE = 0.08
"""Metres of clearance, past which more is no safer."""
DOUBTFUL = 0.03
"""The mean probability of clutter around a spot at which its score is halved. A faint sheet shows
as no more."""


def apply_rules(
    candidate_set: CandidateSet,
    table_map: TableMap,
    request: PlacementRequest,
    robot: np.ndarray,
    settings: PlannerSettings,
) -> None:
    """Keeps the cells and yaws at which the object is safe.

    They get the measures `clearance` and `room` for each yaw, and `quality`.

    Args:
        candidate_set: The cells to try.
        table_map: The surface's cells.
        request: The object.
        robot: Where the arm comes from, in metres in the grid's frame.
        settings: The margins.
    """
    outline = footprint_outline(request.footprint, candidate_set.yaws)
    entry = Entry.of(table_map, request, robot, settings)

    def keep_clear(blocked: np.ndarray, margin: float, ample: float, rule: str) -> np.ndarray:
        candidate_set.measures["gaps"] = clearances(
            blocked, candidate_set.cells, outline, margin + ample
        )
        candidate_set.require(candidate_set.measures["gaps"] >= margin, rule)
        return candidate_set.measures.pop("gaps")

    unsure = ~table_map.bare | (table_map.certainty < settings.min_certainty)
    edge_rule = (
        f"edge: the footprint does not fit {100 * settings.edge_margin:g} cm inside the table's edge; "
        "see edge_margin"
    )
    if entry.roof < request.height + entry.headroom:
        candidate_set.require(np.zeros(1, bool), _ceiling_rule(entry.roof, request, entry))
    candidate_set.measures["edge"] = keep_clear(
        ~shrunk(table_map.table, 1), settings.edge_margin, AMPLE, edge_rule
    )
    over = table_map.overhead - table_map.level
    ceiling = (over < request.height + entry.headroom) & table_map.bare
    clutter = lying(table_map) | (over < request.height + entry.headroom)
    keep_clear(
        clutter & ~ceiling,
        settings.clutter_margin,
        0,
        "clutter: something is on or over every place that is large enough; see clutter_margin",
    )
    if ceiling.any():
        rule = _ceiling_rule(float(np.median(over[ceiling])), request, entry)
        keep_clear(ceiling, settings.clutter_margin, 0, rule)
    candidate_set.measures["clearance"] = keep_clear(
        clutter | unsure,
        settings.clutter_margin,
        np.inf,
        "unseen: every gap that is large enough is partly hidden, uncertain, over-exposed or too "
        "sparsely scanned; see min_certainty, or look from elsewhere",
    )
    if not request.is_way_checked:
        keep_clear(
            table_map.bare & (table_map.free_to - table_map.level <= request.height),
            0,
            0,
            "air: the sensor did not see that the air is empty up to the object's height; look from elsewhere",
        )
    flat = _unevenness(table_map, request.footprint) <= settings.max_unevenness
    candidate_set.require(
        candidate_set.at(flat),
        "flatness: the surface is too uneven under the footprint; see max_unevenness",
    )

    if not (request.is_way_checked and request.max_drop):
        heights = np.maximum(
            entry.obstacle_heights(table_map), table_map.seen_air - table_map.level
        )
        blocked = heights > settings.finger_height + request.max_drop
        _require_finger_room(candidate_set, blocked, request, settings)
    if not request.is_way_checked:
        require_way_in(candidate_set, table_map, entry, request, robot, settings)

    measures = candidate_set.measures
    room = np.minimum(
        measures["clearance"], measures["edge"] - settings.edge_margin + settings.clutter_margin
    )
    fingers = measures.get("fingers", np.full((len(room), len(candidate_set.yaws)), AMPLE))
    measures["room"] = np.minimum(room, AMPLE) + 0.25 * np.minimum(fingers, AMPLE / 2)
    best = (measures["room"] * candidate_set.allowed).max(axis=1) / (1.125 * AMPLE)
    side = 2 * round(request.footprint.diameter / (2 * CELL)) + 3
    doubt = 1 - candidate_set.at(cv2.blur(table_map.certainty, (side, side)))
    measures["quality"] = (0.2 + 0.8 * best) / (1 + (doubt / DOUBTFUL) ** 2)


def _ceiling_rule(height: float, request: PlacementRequest, entry: Entry) -> str:
    needed = 100 * (request.height + entry.headroom)
    remedy = "choose another shelf" if entry.is_from_side else "see headroom"
    return (
        f"ceiling: something hangs {100 * height:.0f} cm over the surface, "
        f"and the object needs {needed:.0f} cm; {remedy}"
    )


def _unevenness(table_map: TableMap, footprint: Footprint) -> np.ndarray:
    """Highest minus lowest of the smoothed surface. Of the raw readings, as in the paper, it would
    be the noise."""
    window = np.ones((2 * round(footprint.diameter / (2 * CELL)) + 1,) * 2, np.uint8)
    highest = cv2.dilate(np.where(table_map.bare, table_map.level, np.float32(-1)), window)
    return highest - cv2.erode(np.where(table_map.bare, table_map.level, np.float32(1)), window)


def _require_finger_room(
    candidate_set: CandidateSet,
    blocked: np.ndarray,
    request: PlacementRequest,
    settings: PlannerSettings,
) -> None:
    grasp_width = request.grasp_width or 2 * request.footprint.half_sizes[1]
    fingers = fingers_outline(
        grasp_width, settings.finger_width, settings.finger_room, candidate_set.yaws
    )
    candidate_set.measures["fingers"] = clearances(blocked, candidate_set.cells, fingers, AMPLE / 2)
    candidate_set.require(
        candidate_set.measures["fingers"] >= 0,
        "gripper: the object fits, but the fingers have no room to open; see finger_room, or let it fall with max_drop",
    )
