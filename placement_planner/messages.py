"""Requests, plans and motions as ROS messages, with no ROS needed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields, pose_fields, read_pose, vector_fields
from placement_planner.motion.planner import Spot
from placement_planner.plan import CELL, Plan
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.request_messages import places_fields
from placement_planner.robot.held_object import HeldObject

MOST_SPOTS = 2000
MOST_YAWS = 360


def read_held_object(request: Any) -> HeldObject:
    """Of a PlacementRequest message, in which 0 stands for the default. `with_places` reads the
    rest."""
    footprint = Footprint(request.length, request.width or None)
    wanted = PlacementRequest(
        footprint,
        request.height or PlacementRequest.height,
        request.grasp_width or None,
        max_drop=request.max_drop,
        yaw=request.yaw if request.has_yaw else None,
    )
    grasp = (
        _finite(read_pose(request.object_pose), "the object's pose")
        if request.has_object_pose
        else None
    )
    return HeldObject(wanted, grasp, request.mass or None)


def held_object_fields(held: HeldObject, frame_id: str = "") -> Fields:
    """A PlacementRequest message. With the `frame_id` of the request's places, it has those too."""
    request = held.request
    grasp = held.transform_object_to_tool
    return {
        "length": request.footprint.length,
        "width": request.footprint.width or 0.0,
        "height": request.height,
        "grasp_width": request.grasp_width or 0.0,
        "mass": held.mass or 0.0,
        "max_drop": request.max_drop,
        **({} if request.yaw is None else {"has_yaw": True, "yaw": float(request.yaw)}),
        **(places_fields(request, frame_id) if frame_id else {}),
        **({} if grasp is None else {"has_object_pose": True, "object_pose": pose_fields(grasp)}),
    }


def read_spots(spots: Any, transform_to_base: np.ndarray) -> tuple[Spot, ...]:
    if len(spots) > MOST_SPOTS or any(len(spot.yaws) > MOST_YAWS for spot in spots):
        raise InputError(
            f"a goal may have {MOST_SPOTS} spots, each with {MOST_YAWS} yaws, and no more"
        )
    return tuple(
        Spot(
            transform_to_base @ _finite(read_pose(spot.pose), "a spot's pose"),
            tuple(_finite(np.array(spot.yaws), "a spot's yaws").tolist()) or (0.0,),
        )
        for spot in spots
    )


def spots_fields(plan: Plan, transform_tool_to_object: np.ndarray | None) -> list[Fields]:
    found = []
    for candidate in plan.candidates:
        pose = candidate.transform_object_to_cloud
        tool = (
            {}
            if transform_tool_to_object is None
            else {"tool_pose": pose_fields(pose @ transform_tool_to_object)}
        )
        measures = {
            "yaws": candidate.yaws,
            "score": candidate.score,
            "clearance": candidate.clearance,
        }
        found.append({"pose": pose_fields(pose), **tool, **measures})
    return found


def scores_fields(plan: Plan, header: Fields) -> Fields:
    """An OccupancyGrid on the table: -1 off it, 0 where a rule forbids the cell, and up to 98 with
    the score."""
    return _grid_fields(plan, header, lambda scores: np.ceil(98 * scores))


def costs_fields(plan: Plan, header: Fields) -> Fields:
    """Likewise for RViz's costmap colours: 100 where the cell is forbidden, and from 40 down to 1,
    which is blue, as the score rises."""
    return _grid_fields(plan, header, lambda scores: np.where(scores > 0, 40 - 39 * scores, 100))


def _grid_fields(plan: Plan, header: Fields, value: Callable[[np.ndarray], np.ndarray]) -> Fields:
    """With no table it is one unknown cell. RViz ignores an empty grid, and would keep the last."""
    cells = np.full((1, 1), -1, np.int8)
    origin = np.eye(4)
    if plan.table_map is not None and plan.scores is not None:
        cells = np.where(plan.table_map.table, value(plan.scores), -1).astype(np.int8)
        origin = plan.table_map.transform_grid_to_cloud
    width, height = cells.shape
    info = {"resolution": CELL, "width": width, "height": height, "origin": pose_fields(origin)}
    return {"header": header, "info": info, "data": cells.T.ravel()}


def candidates_fields(plan: Plan, header: Fields) -> Fields:
    """A PoseArray."""
    return {
        "header": header,
        "poses": [pose_fields(one.transform_object_to_cloud) for one in plan.candidates],
    }


def motion_fields(
    path: np.ndarray, skeletons: np.ndarray, held: HeldObject, pose: np.ndarray, header: Fields
) -> Fields:
    """A MarkerArray: the tool's path (n, 3), the arm's joints (k, joints, 3) along it, and the
    object on its spot."""
    cube = 1
    cylinder = 3
    line_strip = 4
    line_list = 5
    footprint = held.request.footprint
    bones = np.stack([skeletons[:, :-1], skeletons[:, 1:]], axis=2).reshape(-1, 3)

    def marker(
        name: str, kind: int, size: tuple[float, ...], rgba: tuple[float, ...], **more: Any
    ) -> Fields:
        look = {"scale": vector_fields(size), "color": dict(zip("rgba", rgba, strict=True))}
        return {"header": header, "ns": name, "type": kind, "frame_locked": True, **look, **more}

    size = (*(2 * half for half in footprint.half_sizes), held.request.height)
    kind = cylinder if footprint.is_round else cube
    return {
        "markers": [
            marker(
                "path",
                line_strip,
                (0.004, 0, 0),
                (1.0, 0.8, 0.1, 1.0),
                points=list(map(vector_fields, path)),
            ),
            marker(
                "arm",
                line_list,
                (0.03, 0, 0),
                (0.4, 0.6, 1.0, 0.35),
                points=list(map(vector_fields, bones)),
            ),
            marker(
                "object", kind, size, (1.0, 0.5, 0.1, 0.8), pose=pose_fields(pose @ held.middle)
            ),
        ]
    }


def _finite(numbers: np.ndarray, what: str) -> np.ndarray:
    if not np.isfinite(numbers).all():
        raise InputError(f"{what} holds a number that is not finite")
    return numbers
