"""From a segmented frame to ranked safe spots."""

from dataclasses import replace

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, transform_points
from clutter_perception.segmentation import Segmentation
from placement_planner.cells.air import unseen_air
from placement_planner.cells.candidate_set import YAWS, CandidateSet
from placement_planner.cells.paper_rules import apply_paper_rules
from placement_planner.cells.rules import apply_rules
from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.table_map import map_table
from placement_planner.plan import CELL, Candidate, Plan, TableMap
from placement_planner.request import PlacementRequest, Region

__all__ = ["PlannerSettings", "plan_placement"]

EASY_REACH = 0.8
"""Metres from the robot at which a spot's score is halved."""
SPARE_CELLS = 200
"""The most that follow the spots, for an arm that fits at none of those."""
TIPPING_SHARE = 0.5
"""Of the object's tipping angle, by which a surface may slope. Its weight may sit high in it."""
LEAST_FLOOR = 0.3
"""Square metres of floor that show what is level."""
FLOOR_ERROR = np.radians(3)
"""By which real depth tilts a far floor against a near table."""
NEAR = 0.08
"""Metres from a preferred place at which a spot's score is halved."""


def plan_placement(
    frame: Frame, segmentation: Segmentation, request: PlacementRequest, settings: PlannerSettings
) -> Plan:
    """Finds the safe spots for an object on the work surface.

    Args:
        frame: The scan. Its `origin` decides which air was seen to be empty.
        segmentation: That scan's labels, from `Segmenter.segment`.
        request: The object's size in metres, and where it should go.
        settings: The margins and limits of the rules.

    Returns:
        The spots in the cloud's frame, best first, or the reason why there is none.
    """
    if segmentation.refusal or not segmentation.surfaces:
        return Plan((), segmentation.refusal or "surface: no level surface was found")
    if reason := _too_steep(frame, segmentation, request):
        return Plan((), reason)
    table_map = map_table(frame, segmentation)
    to_grid = inverse(table_map.transform_grid_to_cloud)
    for region in request.taken:
        table_map = _occupy(
            table_map, transform_points(to_grid, region.center), region, request.height
        )
    robot = transform_points(
        to_grid, frame.origin if request.robot is None else request.robot
    ).astype(float)

    if settings.policy == "paper":
        candidate_set = apply_paper_rules(table_map, request.footprint, robot)
        pull = 1 - 0.1 * (1 - _nearness(candidate_set, robot, EASY_REACH))  # only to break ties
    else:
        unseen = np.zeros_like(table_map.bare)
        if not request.is_way_checked:
            unseen = unseen_air(frame, segmentation, table_map, request.height)
        candidate_set = apply_rules(table_map, unseen, request, robot, settings)
        pull = _nearness(candidate_set, robot, EASY_REACH)
    candidate_set.measures["score"] = candidate_set.measures["quality"] * pull
    if request.preferred is not None:
        _prefer(
            candidate_set,
            transform_points(to_grid, request.preferred.center),
            request.preferred.radius,
        )

    scores = np.zeros(table_map.bare.shape, np.float32)
    scores.put(candidate_set.cells, candidate_set.measures["score"])
    chosen = _choose(candidate_set, request, settings.max_candidates)
    return Plan(
        _candidates(candidate_set, chosen, table_map, robot),
        candidate_set.reason,
        table_map,
        scores,
    )


def _too_steep(frame: Frame, segmentation: Segmentation, request: PlacementRequest) -> str:
    """Says so if the object might tip on the surface. Level is known from `up`, or from the floor."""
    floors = [one for one in segmentation.surfaces if one.is_floor and one.area > LEAST_FLOOR]
    if frame.up is None and not floors:
        return ""
    up = floors[0].normal if frame.up is None else frame.up
    slope = np.arccos(np.clip(up @ segmentation.surfaces[0].normal, -1, 1))
    tipping = request.footprint.tipping_angle(request.height)
    if slope - FLOOR_ERROR * (frame.up is None) <= TIPPING_SHARE * tipping:
        return ""
    return (
        f"slope: the surface slopes by {np.degrees(slope):.1f} degrees, "
        f"and the object tips over at {np.degrees(tipping):.1f}"
    )


def _choose(candidate_set: CandidateSet, request: PlacementRequest, most: int) -> np.ndarray:
    """Cells a footprint apart. An arm may fit beside a cell where it does not, so it gets those
    between them too."""
    (x, y) = candidate_set.places.T
    scores = candidate_set.measures["score"]
    chosen = _spread_out(scores.astype(float), x, y, request.footprint.diameter, most)
    if request.is_way_checked:
        spare = _spread_out(scores.astype(float), x, y, CELL / 2, SPARE_CELLS)
        chosen = np.append(chosen, spare[~np.isin(spare, chosen)])
    return chosen


def _occupy(table_map: TableMap, center: np.ndarray, region: Region, height: float) -> TableMap:
    """The map with an object standing in the region, taken to be as tall as the one now held."""
    x, y = np.ogrid[: table_map.bare.shape[0], : table_map.bare.shape[1]]
    inside = (
        np.hypot((x + 0.5) * CELL - center[0], (y + 0.5) * CELL - center[1])
        <= (region.radius or 0) + CELL / 2
    )
    return replace(
        table_map,
        bare=table_map.bare & ~inside,
        clutter=table_map.clutter | inside,
        overhead=np.where(
            inside, np.minimum(table_map.overhead, table_map.level + height), table_map.overhead
        ),
        top=np.where(inside, np.maximum(table_map.top, table_map.level + height), table_map.top),
    )


def _nearness(candidate_set: CandidateSet, point: np.ndarray, scale: float) -> np.ndarray:
    return 1 / (1 + np.square(candidate_set.places - point[:2]).sum(axis=1) / scale**2)


def _prefer(candidate_set: CandidateSet, center: np.ndarray, radius: float | None) -> None:
    if radius is None:
        candidate_set.measures["score"] = candidate_set.measures["quality"] * _nearness(
            candidate_set, center, NEAR
        )
    else:
        candidate_set.require(
            np.hypot(*(candidate_set.places - center[:2]).T) <= radius,
            "region: no safe spot is in the region asked for",
        )


@kernel
def _spread_out(
    scores: np.ndarray, x: np.ndarray, y: np.ndarray, spacing: float, most: int
) -> np.ndarray:
    """The best cell, then the best that is a footprint away from it, and so on. Uses up the
    `scores`."""
    chosen = np.empty(most, np.int64)
    for rank in range(most):
        best = 0
        highest = -1.0
        for index in range(len(scores)):
            if scores[index] > highest:
                best = index
                highest = scores[index]
        if highest < 0:
            return chosen[:rank]
        chosen[rank] = best
        best_x = x[best]
        best_y = y[best]
        for index in range(len(scores)):
            is_near = (x[index] - best_x) ** 2 + (y[index] - best_y) ** 2 < (spacing + 1e-6) ** 2
            scores[index] = -1.0 if is_near else scores[index]
    return chosen


def _candidates(
    candidate_set: CandidateSet, chosen: np.ndarray, table_map: TableMap, robot: np.ndarray
) -> tuple[Candidate, ...]:
    """The best yaw is the roomiest, and of equals the one that points away from the robot."""
    (x, y) = candidate_set.places[chosen].T
    allowed = candidate_set.allowed[chosen]
    each = np.arange(len(chosen))
    alignment = np.cos(YAWS - np.arctan2(y - robot[1], x - robot[0])[:, None])
    merit = np.where(
        allowed, candidate_set.measures["room"][chosen] + 0.002 * np.abs(alignment), -np.inf
    )
    order = np.argsort(-merit, axis=1)
    best = order[:, 0]
    yaw = YAWS[best] + np.pi * (alignment[each, best] < 0)
    poses = np.tile(np.eye(4), (len(chosen), 1, 1))
    poses[:, 0, 0] = np.cos(yaw)
    poses[:, 0, 1] = -np.sin(yaw)
    poses[:, 1, 0] = np.sin(yaw)
    poses[:, 1, 1] = np.cos(yaw)
    poses[:, 0, 3] = x
    poses[:, 1, 3] = y
    poses[:, 2, 3] = table_map.level.take(candidate_set.cells[chosen])
    turns = (YAWS[order] - YAWS[best, None] + np.pi / 2) % np.pi - np.pi / 2
    return tuple(
        Candidate(pose, score, clearance, tuple(yaws[:count]))
        for pose, score, clearance, yaws, count in zip(
            table_map.transform_grid_to_cloud @ poses,
            candidate_set.measures["score"][chosen].tolist(),
            np.broadcast_to(candidate_set.measures["clearance"][chosen], merit.shape)[
                each, best
            ].tolist(),
            turns.tolist(),
            np.isfinite(merit).sum(axis=1).tolist(),
            strict=True,
        )
    )
