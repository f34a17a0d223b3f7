"""The default rules: the paper's three made robust, and those that its failed trials called for."""

import cv2
import numpy as np

from clutter_perception.compiled import side_by_side
from clutter_perception.mapping.statistics import LOW
from clutter_perception.surfaces.outlines import convex_outline
from placement_planner.cells.candidate_set import YAWS, CandidateSet
from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.shapes import (
    clearances,
    corridor_widths,
    fingers_outline,
    footprint_outline,
)
from placement_planner.plan import CELL, TableMap
from placement_planner.request import Footprint, PlacementRequest

AMPLE = 0.08
"""Metres of clearance, past which more is no safer."""
DOUBTFUL = 0.03
"""The mean probability of clutter around a spot at which its score is halved. A faint sheet shows
as no more."""


def apply_rules(
    table_map: TableMap,
    request: PlacementRequest,
    robot: np.ndarray,
    settings: PlannerSettings,
) -> CandidateSet:
    """The cells and yaws at which the object is safe.

    Args:
        table_map: The surface's cells.
        request: The object.
        robot: Where the arm comes from, in metres in the grid's frame.
        settings: The margins.

    Returns:
        Those cells, with the measures `clearance` and `room` for each yaw, and `quality`.
    """
    outline = footprint_outline(request.footprint)
    candidate_set = CandidateSet.of(table_map.table, "unseen: none of the surface was seen")

    def keep_clear(blocked: np.ndarray, margin: float, ample: float, rule: str) -> np.ndarray:
        candidate_set.measures["gaps"] = clearances(
            blocked, candidate_set.cells, outline, margin + ample
        )
        candidate_set.require(candidate_set.measures["gaps"] >= margin, rule)
        return candidate_set.measures.pop("gaps")

    lying = table_map.clutter & ~table_map.bare & (table_map.bottom - table_map.level < LOW)
    clutter = lying | (table_map.overhead - table_map.level < request.height + settings.headroom)
    unsure = ~table_map.bare | (table_map.certainty < settings.min_certainty)
    edge_rule = f"edge: the footprint does not fit {100 * settings.edge_margin:g} cm inside the table's edge"
    candidate_set.measures["edge"] = keep_clear(
        ~_shrunk(table_map.table, 1), settings.edge_margin, AMPLE, edge_rule
    )
    keep_clear(
        clutter,
        settings.clutter_margin,
        0,
        "clutter: something is on or over every place that is large enough",
    )
    candidate_set.measures["clearance"] = keep_clear(
        clutter | unsure,
        settings.clutter_margin,
        np.inf,
        "unseen: every gap that is large enough is partly hidden, uncertain or too sparsely scanned",
    )
    if not request.is_way_checked:
        keep_clear(
            table_map.bare & (table_map.free_to - table_map.level <= request.height),
            0,
            0,
            "air: the sensor did not see that the air is empty up to the object's height",
        )
    flat = _unevenness(table_map, request.footprint) <= settings.max_unevenness
    candidate_set.require(
        candidate_set.at(flat), "flatness: the surface is too uneven under the footprint"
    )

    # What hangs higher than the carried object and the hand is in nobody's way, and nor is a bare
    # cell's noise.
    ceiling = table_map.level + settings.approach_height + request.height + settings.headroom
    hanging = (table_map.bare | (table_map.top > ceiling)) & (table_map.overhead > ceiling)
    seen = np.where(hanging, LOW * ~table_map.bare, table_map.top - table_map.level)
    unseen = table_map.seen_air - table_map.level
    _require_finger_room(
        candidate_set, np.maximum(seen, unseen) > settings.finger_height, request, settings
    )
    if not request.is_way_checked:
        tall = seen > settings.approach_height
        dark = unseen > settings.approach_height
        over_table = tall & convex_outline(table_map.bare | lying) | dark & _shrunk(
            convex_outline(table_map.bare), 2
        )
        _require_way_in(candidate_set, tall | dark, over_table, request.footprint, robot, settings)

    measures = candidate_set.measures
    room = np.minimum(
        measures["clearance"], measures["edge"] - settings.edge_margin + settings.clutter_margin
    )
    measures["room"] = np.minimum(room, AMPLE) + 0.25 * np.minimum(measures["fingers"], AMPLE / 2)
    best = (measures["room"] * candidate_set.allowed).max(axis=1) / (1.125 * AMPLE)
    side = 2 * round(request.footprint.diameter / (2 * CELL)) + 3
    doubt = 1 - candidate_set.at(cv2.blur(table_map.certainty, (side, side)))
    measures["quality"] = (0.2 + 0.8 * best) / (1 + (doubt / DOUBTFUL) ** 2)
    return candidate_set


def _shrunk(mask: np.ndarray, cells: int) -> np.ndarray:
    """Without its border cells, in which the table or the sensor's view ends somewhere."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return cv2.erode(mask.view(np.uint8), cross, iterations=cells).view(bool)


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
    fingers = fingers_outline(grasp_width, settings.finger_width, settings.finger_room)
    candidate_set.measures["fingers"] = clearances(blocked, candidate_set.cells, fingers, AMPLE / 2)
    candidate_set.require(
        candidate_set.measures["fingers"] >= 0,
        "gripper: the object fits, but the fingers have no room to open",
    )


def _require_way_in(
    candidate_set: CandidateSet,
    blocked: np.ndarray,
    blocked_over_table: np.ndarray,
    footprint: Footprint,
    robot: np.ndarray,
    settings: PlannerSettings,
) -> None:
    """For a short way anywhere, and over the table all the way to the robot, which may stand on
    it."""
    widest = footprint.diameter / 2 + 0.001
    far, near = side_by_side(
        lambda: corridor_widths(
            blocked_over_table,
            candidate_set.cells,
            robot,
            np.inf,
            settings.robot_radius + widest,
            widest,
        ),
        lambda: corridor_widths(
            blocked, candidate_set.cells, robot, settings.approach_length, 0.0, widest
        ),
    )
    candidate_set.require(
        np.minimum(far, near)[:, None] >= half_breadth(footprint, candidate_set.places - robot[:2]),
        "approach: something tall, or air that was not seen, is in the way from the robot",
    )


def half_breadth(footprint: Footprint, directions: np.ndarray) -> np.ndarray:
    """Half the footprint's extent across each direction of travel (n, 2), at each yaw."""
    if footprint.is_round:
        return np.full((len(directions), 1), footprint.diameter / 2)
    turns = YAWS - np.arctan2(directions[:, 1], directions[:, 0])[:, None]
    return footprint.half_sizes[0] * np.abs(np.sin(turns)) + footprint.half_sizes[1] * np.abs(
        np.cos(turns)
    )
