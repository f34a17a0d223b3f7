"""What the planner says of a segmented frame."""

from dataclasses import dataclass, field, replace

import numpy as np

from clutter_perception.mapping.blocks import CELL
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.segmentation import Surface

__all__ = ["CELL", "Candidate", "Plan", "TableMap"]


@dataclass(frozen=True)
class Candidate:
    """A safe spot."""

    transform_object_to_cloud: np.ndarray
    """The object standing there, at its best yaw."""
    score: float
    """From 0 to 1."""
    clearance: float
    """Metres from the footprint to the nearest cell that is not bare."""
    yaws: tuple[float, ...] = (0.0,)
    """The turns about the object's z, in radians from that pose, at which the spot is safe, best
    first. Each stands for its half turn too."""
    surface: int = 0
    """An index into the plan's `surfaces`."""

    @property
    def position(self) -> np.ndarray:
        return self.transform_object_to_cloud[:3, 3]


@dataclass(frozen=True)
class Plan:
    candidates: tuple[Candidate, ...]
    """Best first, at least a footprint apart. With `is_way_checked`, the best other cells follow
    those."""
    reason: str = ""
    """With no candidate, what ruled the cells out."""
    table_map: TableMap | None = None
    """Of the best candidate's surface. None when there is no surface to place on."""
    scores: np.ndarray | None = None
    """Each cell's score; 0 where a rule forbids it."""
    surfaces: dict[int, Surface] = field(default_factory=dict)
    """Those of the map, in its order, by the number that each keeps from view to view."""

    def moved(self, transform: np.ndarray) -> "Plan":
        """The same in another frame."""
        candidates = tuple(
            replace(one, transform_object_to_cloud=transform @ one.transform_object_to_cloud)
            for one in self.candidates
        )
        surfaces = {
            number: replace(
                one, transform_surface_to_cloud=transform @ one.transform_surface_to_cloud
            )
            for number, one in self.surfaces.items()
        }
        table_map = self.table_map and self.table_map.moved(transform)
        return replace(self, candidates=candidates, table_map=table_map, surfaces=surfaces)
