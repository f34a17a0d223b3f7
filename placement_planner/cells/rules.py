"""The default rules: the paper's three made robust, and those that its failed trials called for."""

import cv2
import numpy as np

from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.shapes import clearances, corridor_widths, distance_to, footprint_discs
from placement_planner.cells.sieve import YAWS, Sieve
from placement_planner.plan import CELL, TableMap
from placement_planner.request import Footprint, PlacementRequest

AMPLE = 0.08
"""Metres of clearance, past which more is no safer."""


def apply_rules(table_map: TableMap, request: PlacementRequest, robot: np.ndarray, settings: PlannerSettings) -> Sieve:
    """Leaves the measures `clearance`, `room` (both for each yaw) and `quality`. `robot` is in the grid's frame."""
    discs = footprint_discs(request.footprint)
    yaws = YAWS[:1] if request.footprint.is_round else YAWS
    sieve = Sieve.of(
        table_map.bare, "unseen: no part of the surface was seen to be bare, or its readings are too sparse"
    )

    def keep_clear(blocked: np.ndarray, margin: float, rule: str) -> np.ndarray:
        sieve.measures["gaps"] = clearances(distance_to(blocked), sieve.cells, discs, yaws)
        sieve.require(sieve.measures["gaps"] >= margin, rule)
        return sieve.measures.pop("gaps")

    clutter = table_map.table & (table_map.overhead - table_map.level < request.height + settings.headroom)
    unsure = ~table_map.bare | (table_map.certainty < settings.min_certainty)
    edge_rule = f"edge: the footprint does not fit {100 * settings.edge_margin:g} cm inside the table's edge"
    sieve.measures["edge"] = keep_clear(~table_map.table, settings.edge_margin, edge_rule)
    keep_clear(clutter, settings.clutter_margin, "clutter: something is on or over every place that is large enough")
    sieve.measures["clearance"] = keep_clear(
        clutter | unsure,
        settings.clutter_margin,
        "unseen: every gap that is large enough is partly hidden or uncertain",
    )
    flat = _unevenness(table_map, request.footprint) <= settings.max_unevenness
    sieve.require(sieve.at(flat), "flatness: the surface is too uneven under the footprint")

    # What hangs higher than the carried object and the hand is in nobody's way.
    hanging = table_map.overhead - table_map.level > settings.approach_height + request.height + settings.headroom
    filled = np.where(hanging, table_map.seen_air, np.maximum(table_map.top, table_map.seen_air)) - table_map.level
    _require_finger_room(sieve, filled > settings.finger_height, request, settings)
    _require_way_in(sieve, filled > settings.approach_height, table_map.table, request.footprint, robot, settings)

    measures = sieve.measures
    room = np.minimum(measures["clearance"], measures["edge"] - settings.edge_margin + settings.clutter_margin)
    measures["room"] = np.minimum(room, AMPLE) + 0.25 * np.minimum(measures["fingers"], AMPLE / 2)
    best = np.where(sieve.allowed, measures["room"], 0).max(axis=1) / (1.125 * AMPLE)
    side = 2 * round(request.footprint.diameter / (2 * CELL)) + 3
    measures["quality"] = (0.2 + 0.8 * best) * sieve.at(cv2.blur(table_map.certainty, (side, side))) ** 4
    return sieve


def _unevenness(table_map: TableMap, footprint: Footprint) -> np.ndarray:
    """Highest minus lowest of the smoothed surface. Of the raw readings, as in the paper, it would be the noise."""
    window = np.ones((2 * round(footprint.diameter / (3 * CELL)) + 1,) * 2, np.uint8)
    highest = cv2.dilate(np.where(table_map.bare, table_map.level, np.float32(-1)), window)
    return highest - cv2.erode(np.where(table_map.bare, table_map.level, np.float32(1)), window)


def _require_finger_room(
    sieve: Sieve, blocked: np.ndarray, request: PlacementRequest, settings: PlannerSettings
) -> None:
    grasp = request.footprint.half_sizes[1] if request.grasp_width is None else request.grasp_width / 2
    radius = settings.finger_width / 2
    reaches = np.linspace(
        grasp, max(grasp + settings.finger_room - radius, grasp), 2 + int(settings.finger_room / radius / 2)
    )
    discs = np.array([(0.0, side * reach, radius) for reach in reaches[::-1] for side in (-1, 1)])
    sieve.measures["fingers"] = clearances(distance_to(blocked), sieve.cells, discs, YAWS)
    sieve.require(sieve.measures["fingers"] >= 0, "gripper: the object fits, but the fingers have no room to open")


def _require_way_in(
    sieve: Sieve,
    blocked: np.ndarray,
    table: np.ndarray,
    footprint: Footprint,
    robot: np.ndarray,
    settings: PlannerSettings,
) -> None:
    """All the way over the table, and for a short way anywhere: farther off, the robot itself is in the scan."""
    widest = footprint.diameter / 2
    width = np.minimum(
        corridor_widths(distance_to(blocked & table), sieve.cells, robot, np.inf, 2 * widest),
        corridor_widths(distance_to(blocked), sieve.cells, robot, settings.approach_length, 2 * widest),
    )
    sieve.require(
        width[:, None] >= half_breadth(footprint, sieve.places - robot[:2]),
        "approach: something tall, or air that was not seen, is in the way from the robot",
    )


def half_breadth(footprint: Footprint, directions: np.ndarray) -> np.ndarray:
    """Half the footprint's extent across each direction of travel (n, 2), at each yaw."""
    if footprint.is_round:
        return np.full((len(directions), 1), footprint.diameter / 2)
    turns = YAWS - np.arctan2(directions[:, 1], directions[:, 0])[:, None]
    return footprint.half_sizes[0] * np.abs(np.sin(turns)) + footprint.half_sizes[1] * np.abs(np.cos(turns))
