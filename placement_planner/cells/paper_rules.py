"""The three rules of Schuster et al., section VII-A, as they stand. A cell with no reading breaks
none of them."""

import cv2
import numpy as np

from placement_planner.cells.candidate_set import YAWS, CandidateSet
from placement_planner.cells.shapes import (
    clearances,
    corridor_widths,
    footprint_outline,
    half_breadth,
)
from placement_planner.plan import CELL, TableMap
from placement_planner.request import Footprint

FLAT, UNEVEN, APPROACH = 0.02, 0.04, 0.08
"""Metres."""


def apply_paper_rules(table_map: TableMap, footprint: Footprint, robot: np.ndarray) -> CandidateSet:
    """Leaves the same measures as the default rules. The paper does not turn the object, so its yaw
    is 0."""
    candidate_set = CandidateSet.of(
        table_map.table & np.isfinite(table_map.top), "unseen: no reading is on the table"
    )
    candidate_set.allowed = candidate_set.allowed & np.equal(YAWS, 0)
    window = _window(footprint)
    spread = cv2.dilate(np.maximum(table_map.top, -9), window) - cv2.erode(
        np.minimum(table_map.bottom, 9), window
    )
    candidate_set.require(
        candidate_set.at(spread) <= UNEVEN,
        "flatness: the readings under the footprint differ by over 4 cm",
    )
    covered = cv2.dilate(table_map.clutter.view(np.uint8), window)
    candidate_set.require(
        candidate_set.at(covered) == 0, "clutter: there is clutter under the footprint"
    )

    width = np.empty(len(candidate_set.cells))
    heights = np.round(candidate_set.at(table_map.top), 3)
    for height in np.unique(heights):
        blocked = table_map.top > height + APPROACH
        here = heights == height
        width[here] = corridor_widths(
            blocked, candidate_set.cells[here], robot, np.inf, 0.0, footprint.diameter
        )
    candidate_set.require(
        width[:, None] >= half_breadth(footprint, candidate_set.places - robot[:2]),
        "approach: something on the way from the robot is over 8 cm higher",
    )
    clearance = np.maximum(
        clearances(~table_map.bare, candidate_set.cells, footprint_outline(footprint)), 0
    )
    candidate_set.measures.update(
        clearance=clearance,
        room=clearance,
        quality=np.where(candidate_set.at(spread) < FLAT, 1.0, 0.5),
    )
    return candidate_set


def _window(footprint: Footprint) -> np.ndarray:
    """The cells whose middles are in the footprint."""
    half_x, half_y = (size / CELL + 1e-6 for size in footprint.half_sizes)
    x, y = np.ogrid[-int(half_x) : int(half_x) + 1, -int(half_y) : int(half_y) + 1]
    return (np.hypot(x, y) <= (half_x if footprint.is_round else np.inf)).astype(np.uint8)
