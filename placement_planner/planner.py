"""From a segmented frame, or a map of many, to ranked safe spots."""

from dataclasses import replace

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.mapping.scene_map import SceneMap
from clutter_perception.mapping.surface_layer import BORDER
from clutter_perception.mapping.view import View
from clutter_perception.segmentation import Segmentation, Surface
from placement_planner.cells.candidate_set import YAWS, CandidateSet
from placement_planner.cells.paper_rules import apply_paper_rules
from placement_planner.cells.rules import apply_rules
from placement_planner.cells.settings import PlannerSettings
from placement_planner.cells.wishes import Wishes
from placement_planner.plan import CELL, Candidate, Plan, TableMap
from placement_planner.request import TIPPING_SHARE, PlacementRequest
from placement_planner.surface_choice import requests_by_surface
from placement_planner.targets import missing_target

__all__ = ["PlannerSettings", "plan_on_map", "plan_placement"]

SPARE_CELLS = 200
"""The most that follow the spots, for an arm that fits at none of those."""
SPARE_SPACINGS = (0.12, 1.5 * CELL, CELL / 2)
"""Metres between them: some from all over the surface, since the arm may find no way to its best
part, and then those between the spots, since it may fit beside a cell where it does not."""
PAPERS_HEIGHT = 1.0
"""Metres over the surface up to which the paper's rules count readings."""
STRAIGHT_DOWN = np.cos(np.radians(15))
"""Of a camera's axis, past which the top of its picture tells better which way it faces."""
NO_TARGET = "on: no level top or floor was seen at the target; the segmenter must be given the request's focus"
NO_BOARD = (
    "shelf: no board was seen within 22 cm under the point, or the preferred place and the target "
    "are on two surfaces; look at it from higher up"
)


def plan_placement(
    frame: Frame, segmentation: Segmentation, request: PlacementRequest, settings: PlannerSettings
) -> Plan:
    """Finds the safe spots for an object on the work surface.

    Args:
        frame: The scan. Its `origin` decides which air was seen to be empty.
        segmentation: That scan's labels, from `Segmenter.segment` with the request's `focus_of`.
        request: The object's size in metres, and where it should go.
        settings: The margins and limits of the rules.

    Returns:
        The spots in the cloud's frame, best first, or the reason why there is none.
    """
    scene_map = SceneMap()
    scene_map.add(View(frame, segmentation))
    return plan_on_map(scene_map, request, settings)


def plan_on_map(
    scene_map: SceneMap,
    request: PlacementRequest,
    settings: PlannerSettings,
    now_ns: int | None = None,
) -> Plan:
    """As `plan_placement`, on all the surfaces of a map.

    The request's places and the spots are in the map's still frame. What the map knew too long
    before `now_ns` does not count; by default that is the stamp of its newest view.
    """
    if scene_map.newest is None:
        return Plan((), "motion: the sensor has moved too fast for any view to be used")
    if reason := missing_target(request):
        return Plan((), reason)
    request = _with_robot(request, scene_map.newest)
    height = settings.approach_height + request.height + settings.headroom + 2 * CELL
    height = PAPERS_HEIGHT if settings.policy == "paper" else max(height, BORDER)
    layers = scene_map.layers
    tables = [scene_map.cells(layer, height, now_ns) for layer in layers]
    requests = requests_by_surface(request, tables, [layer.is_object for layer in layers])
    plans = []
    for index, own_request in requests.items():
        if reason := _too_steep(scene_map, layers[index].surface, request):
            plans.append(Plan((), reason))
        else:
            plans.append(_plan_on(tables[index], index, own_request, settings))
    surfaces = {layer.number: layer.surface for layer in layers}
    if not any(plan.candidates for plan in plans):
        if refusal := scene_map.newest.segmentation.refusal:
            return Plan((), refusal, surfaces=surfaces)
        return replace(_refusal(plans, request, bool(layers)), surfaces=surfaces)
    best = max(plans, key=lambda plan: plan.candidates[0].score if plan.candidates else -1)
    return replace(best, candidates=_merged(plans, settings.max_candidates), surfaces=surfaces)


def _with_robot(request: PlacementRequest, view: View) -> PlacementRequest:
    """By default the robot is where the sensor is, and faces as that does. One that stands elsewhere
    faces the work surface."""
    robot = view.origin if request.robot is None else request.robot
    if request.forward is not None or not view.segmentation.surfaces:
        forward = np.array([1.0, 0.0, 0.0]) if request.forward is None else request.forward
        return replace(request, robot=robot, forward=forward)
    surface = view.segmentation.surfaces[0]
    to_still = view.transform_cloud_to_still
    forward = transform_points(to_still, surface.center) - robot
    if request.robot is None and view.frame.photo is not None:
        _, down, axis = view.frame.photo.transform_cloud_to_camera[:3, :3]
        looks_down = abs(axis @ surface.normal) > STRAIGHT_DOWN
        forward = to_still[:3, :3] @ (-down if looks_down else axis)
    return replace(request, robot=robot, forward=forward)


def _refusal(plans: list[Plan], request: PlacementRequest, has_surface: bool) -> Plan:
    """Of plans with no spot: the first, with a word on each of the others."""
    if not plans:
        if has_surface and request.on is not None:
            return Plan((), NO_TARGET)
        if has_surface and (request.beside is not None or request.preferred is not None):
            return Plan((), NO_BOARD)
        return Plan((), "surface: no level surface was found")
    first, *others = plans
    if not others:
        return first
    rules = ", ".join(plan.reason.partition(":")[0] for plan in others)
    return replace(first, reason=f"{first.reason}. The last rule on each other surface: {rules}")


def _merged(plans: list[Plan], most: int) -> tuple[Candidate, ...]:
    """The spots of all surfaces by their scores, and then their spare cells."""
    spots: list[Candidate] = []
    spares: list[Candidate] = []
    for plan in plans:
        scores = [candidate.score for candidate in plan.candidates]
        # The spare cells start again from nearly the best score.
        count = next((n for n in range(1, len(scores)) if scores[n] > scores[n - 1]), len(scores))
        spots += plan.candidates[:count]
        spares += plan.candidates[count:]
    spots, spares = (sorted(some, key=lambda one: -one.score) for some in (spots, spares))
    return (*spots[:most], *(spots[most:] + spares if spares else []))[: most + SPARE_CELLS]


def _plan_on(
    table_map: TableMap, surface: int, request: PlacementRequest, settings: PlannerSettings
) -> Plan:
    """The spots on one surface, which has this index among the map's."""
    wishes = Wishes(table_map, request)
    reach = settings.reach if request.is_way_checked else 0.0
    if settings.policy == "paper":
        if request.yaw is not None:
            return Plan((), "yaw: the paper's rules do not turn the object; see policy")
        candidate_set = apply_paper_rules(table_map, request.footprint, wishes.robot)
        wishes.narrow(candidate_set)
    else:
        yaws = YAWS if request.yaw is None else (wishes.heading + request.yaw,)
        candidate_set = CandidateSet.of(
            table_map.table, "unseen: none of the surface was seen", yaws
        )
        wishes.narrow(candidate_set)
        if reach:
            distances = np.hypot(*(candidate_set.places - wishes.robot[:2]).T)
            candidate_set.require(distances <= reach, "reach: the surface is out of reach")
        apply_rules(candidate_set, table_map, request, wishes.robot, settings)
    reach_weight = 0.1 if settings.policy == "paper" else 1.0  # There it only breaks ties.
    candidate_set.measures["score"] = wishes.score(candidate_set, reach_weight, reach)

    scores = np.zeros(table_map.bare.shape, np.float32)
    scores.put(candidate_set.cells, candidate_set.measures["score"])
    chosen = _choose(candidate_set, request, settings.max_candidates)
    candidates = _candidates(candidate_set, chosen, table_map, wishes.robot, surface)
    return Plan(candidates, candidate_set.reason, table_map, scores)


def _too_steep(scene_map: SceneMap, surface: Surface, request: PlacementRequest) -> str:
    """Says so if the object might tip on the surface. Level is known from `up`, or from the floor."""
    if scene_map.up is None:
        return ""
    slope = np.arccos(np.clip(scene_map.up @ surface.normal, -1, 1))
    tipping = request.footprint.tipping_angle(request.height)
    if slope - scene_map.up_error <= TIPPING_SHARE * tipping:
        return ""
    return (
        f"slope: the surface slopes by {np.degrees(slope):.1f} degrees, "
        f"and the object tips over at {np.degrees(tipping):.1f}"
    )


def _choose(candidate_set: CandidateSet, request: PlacementRequest, most: int) -> np.ndarray:
    """Cells a footprint apart, and for an arm the spare cells."""
    (x, y) = candidate_set.places.T
    scores = candidate_set.measures["score"]
    chosen = _spread_out(scores.astype(float), x, y, request.footprint.diameter, most)
    for spacing in SPARE_SPACINGS if request.is_way_checked else ():
        spare = _spread_out(scores.astype(float), x, y, spacing, SPARE_CELLS)
        chosen = np.append(chosen, spare[~np.isin(spare, chosen)])[: most + SPARE_CELLS]
    return chosen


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
    candidate_set: CandidateSet,
    chosen: np.ndarray,
    table_map: TableMap,
    robot: np.ndarray,
    surface: int,
) -> tuple[Candidate, ...]:
    """The best yaw is the roomiest, and of equals the one that points away from the robot. The
    only yaw that was tried is the one asked for, and is kept as it is."""
    yaws = np.array(candidate_set.yaws)
    (x, y) = candidate_set.places[chosen].T
    allowed = candidate_set.allowed[chosen]
    each = np.arange(len(chosen))
    alignment = np.cos(yaws - np.arctan2(y - robot[1], x - robot[0])[:, None])
    merit = np.where(
        allowed, candidate_set.measures["room"][chosen] + 0.002 * np.abs(alignment), -np.inf
    )
    order = np.argsort(-merit, axis=1)
    best = order[:, 0]
    yaw = yaws[best] + np.pi * (alignment[each, best] < 0) * (len(yaws) > 1)
    poses = np.tile(np.eye(4), (len(chosen), 1, 1))
    poses[:, 0, 0] = np.cos(yaw)
    poses[:, 0, 1] = -np.sin(yaw)
    poses[:, 1, 0] = np.sin(yaw)
    poses[:, 1, 1] = np.cos(yaw)
    poses[:, 0, 3] = x
    poses[:, 1, 3] = y
    poses[:, 2, 3] = table_map.level.take(candidate_set.cells[chosen])
    turns = (yaws[order] - yaws[best, None] + np.pi / 2) % np.pi - np.pi / 2
    return tuple(
        Candidate(pose, score, clearance, tuple(own[:count]), surface)
        for pose, score, clearance, own, count in zip(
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
