"""From a segmented frame to ranked safe spots."""

from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.segmentation import Segmentation
from placement_planner.cells.paper_rules import apply_paper_rules
from placement_planner.cells.rules import apply_rules
from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.sieve import YAWS, Sieve
from placement_planner.cells.table_map import map_table
from placement_planner.plan import CELL, Candidate, Plan, TableMap
from placement_planner.request import PlacementRequest, Region

__all__ = ["PlannerSettings", "plan_placement"]

EASY_REACH = 0.8
"""Metres from the robot at which a spot's score is halved."""
NEAR = 0.08
"""Metres from a preferred place at which a spot's score is halved."""


def plan_placement(
    frame: Frame, segmentation: Segmentation, request: PlacementRequest, settings: PlannerSettings
) -> Plan:
    if segmentation.refusal or not segmentation.surfaces:
        return Plan((), segmentation.refusal or "surface: no level surface was found")
    table_map = map_table(frame, segmentation)
    to_grid = inverse(table_map.transform_grid_to_cloud)
    for region in request.taken:
        table_map = _occupy(table_map, transform_points(to_grid, region.center), region, request.height)
    robot = transform_points(to_grid, frame.origin if request.robot is None else request.robot).astype(float)

    if settings.policy == "paper":
        sieve = apply_paper_rules(table_map, request.footprint, robot)
        pull = 1 - 0.1 * (1 - _nearness(sieve, robot, EASY_REACH))  # only to break ties
    else:
        sieve = apply_rules(table_map, request, robot, settings)
        pull = _nearness(sieve, robot, EASY_REACH)
    sieve.measures["score"] = sieve.measures["quality"] * pull
    if request.preferred is not None:
        _prefer(sieve, transform_points(to_grid, request.preferred.center), request.preferred.radius)

    scores = np.zeros(table_map.bare.shape, np.float32)
    scores[tuple(sieve.cells.T)] = sieve.measures["score"]
    chosen = _spread_out(sieve, request.footprint.diameter, settings.max_candidates)
    return Plan(tuple(_candidate(sieve, index, table_map, robot) for index in chosen), sieve.reason, table_map, scores)


def _occupy(table_map: TableMap, center: np.ndarray, region: Region, height: float) -> TableMap:
    """The map with an object standing in the region, taken to be as tall as the one now held."""
    x, y = np.ogrid[: table_map.bare.shape[0], : table_map.bare.shape[1]]
    inside = np.hypot((x + 0.5) * CELL - center[0], (y + 0.5) * CELL - center[1]) <= (region.radius or 0) + CELL / 2
    return replace(
        table_map,
        bare=table_map.bare & ~inside,
        clutter=table_map.clutter | inside,
        overhead=np.where(inside, np.minimum(table_map.overhead, table_map.level + height), table_map.overhead),
        top=np.where(inside, np.maximum(table_map.top, table_map.level + height), table_map.top),
    )


def _nearness(sieve: Sieve, point: np.ndarray, scale: float) -> np.ndarray:
    return 1 / (1 + (np.hypot(*(sieve.places - point[:2]).T) / scale) ** 2)


def _prefer(sieve: Sieve, center: np.ndarray, radius: float | None) -> None:
    if radius is None:
        sieve.measures["score"] = sieve.measures["quality"] * _nearness(sieve, center, NEAR)
    else:
        sieve.require(
            np.hypot(*(sieve.places - center[:2]).T) <= radius, "region: no safe spot is in the region asked for"
        )


def _spread_out(sieve: Sieve, spacing: float, most: int) -> list[int]:
    """The best cell, then the best that is a footprint away from it, and so on."""
    scores, (x, y) = sieve.measures["score"].copy(), sieve.places.T.copy()
    chosen: list[int] = []
    while len(chosen) < most and len(scores) and scores[best := int(scores.argmax())] >= 0:
        chosen.append(best)
        scores[(x - x[best]) ** 2 + (y - y[best]) ** 2 < (spacing + 1e-6) ** 2] = -1
    return chosen


def _candidate(sieve: Sieve, index: int, table_map: TableMap, robot: np.ndarray) -> Candidate:
    """The best yaw is the roomiest, and of equals the one that points away from the robot."""
    row, column = sieve.cells[index]
    position = np.array([(row + 0.5) * CELL, (column + 0.5) * CELL, table_map.level[row, column]])
    alignment = np.cos(YAWS - np.arctan2(position[1] - robot[1], position[0] - robot[0]))
    merit = sieve.measures["room"][index] + 0.002 * np.abs(alignment)
    order = np.argsort(-merit)
    order = order[sieve.allowed[index, order]]
    yaw = YAWS[order[0]] + (np.pi if alignment[order[0]] < 0 else 0)
    turn = [[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]]
    return Candidate(
        table_map.transform_grid_to_cloud @ rigid(turn, position),
        float(sieve.measures["score"][index]),
        float(np.broadcast_to(sieve.measures["clearance"][index], YAWS.shape)[order[0]]),
        tuple(((YAWS[order] - YAWS[order[0]] + np.pi / 2) % np.pi - np.pi / 2).tolist()),
    )
