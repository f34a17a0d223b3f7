"""Which of the map's surfaces a request means."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.segmentation import THICKEST_BOARD
from clutter_perception.surfaces.object_tops import TALLEST_OBJECT
from placement_planner.cells.distances import distance_to
from placement_planner.cells.entry import roof_height
from placement_planner.plan import TableMap
from placement_planner.request import PlacementRequest

BESIDE_OBJECT = 0.15
"""Metres from the target to the nearest bare cell of a tray, plate, mat, box or bin."""
ON_TABLE = 0.03
"""Metres within which a target is a point of the bare table itself."""
BENEATH = 1.0
"""Metres that are added to a point's distance from a surface that it is under."""
OTHER_SHELF = 0.22
"""Metres over a board from which a point is taken to be on another, which was not seen."""


def requests_by_surface(
    request: PlacementRequest, tables: Sequence[TableMap], is_object: Sequence[bool]
) -> dict[int, PlacementRequest]:
    """The request for each surface that may take the object, by that surface's index.

    Each keeps only those things to be beside that stand on its own surface. The top of a thing is a
    surface only for a request to be on it.
    """
    furniture = {index: table for index, table in enumerate(tables) if not is_object[index]}
    if request.on is not None:
        things = {index: table for index, table in enumerate(tables) if is_object[index]}
        return dict.fromkeys(_target_surface(request.on.points[0], things, furniture), request)
    if not furniture:
        return {}
    assert request.robot is not None
    chosen = list(furniture)
    if request.preferred is not None:
        under = _surface_under(request.preferred.center, furniture, request.robot)
        chosen = [] if under is None else [under]
    if request.beside is None:
        return dict.fromkeys(chosen, request)
    points = request.beside.points
    owners = np.array([_surface_under(point, furniture, request.robot) for point in points])
    return {
        index: replace(request, beside=replace(request.beside, points=points[owners == index]))
        for index in chosen
        if index in owners
    }


def _surface_under(point: np.ndarray, tables: dict[int, TableMap], robot: np.ndarray) -> int | None:
    """The one that is next beneath a point, or else the nearest. On a table the point's height does
    not matter. In a cabinet it does, and there is none if the point's own board was not seen."""
    offsets = {index: _offsets(point, table, table.table) for index, table in tables.items()}

    def distance(index: int) -> float:
        across, height = offsets[index]
        return 2 * across + abs(height) + BENEATH * (height < -THICKEST_BOARD)

    best = min(tables, key=distance)
    height = offsets[best][1]
    if -2 * THICKEST_BOARD < height < OTHER_SHELF:
        return best
    is_stacked = sum(across < BESIDE_OBJECT for across, _ in offsets.values()) > 1
    robot = transform_points(inverse(tables[best].transform_grid_to_cloud), robot)
    is_roofed = roof_height(tables[best], height + THICKEST_BOARD, robot) < np.inf
    return None if is_stacked or is_roofed else best


def _target_surface(
    point: np.ndarray, things: dict[int, TableMap], furniture: dict[int, TableMap]
) -> list[int]:
    """The top of the thing at a point, or the table if that is bare there; or none."""
    distances = {}
    for index, table in (things | furniture).items():
        across, height = _offsets(point, table, table.bare)
        if index in things and across < BESIDE_OBJECT and abs(height) < TALLEST_OBJECT:
            distances[index] = across + abs(height)
        elif index in furniture and across <= 0 and abs(height) < ON_TABLE:
            distances[index] = abs(height)
    return sorted(distances, key=distances.__getitem__)[:1]


def _offsets(point: np.ndarray, table: TableMap, cells: np.ndarray) -> tuple[float, float]:
    """Metres from a point across to the nearest of some cells, and its height over the surface."""
    cell, height = table.locate(point)
    return max(float(distance_to(cells).take(cell)), 0.0), float(height)
