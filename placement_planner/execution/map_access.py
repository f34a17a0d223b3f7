"""What the placing sequence needs of the map's owner."""

from typing import Protocol

import numpy as np

from clutter_perception.mapping.local_map import LocalMap
from placement_planner.motion.planner import Spot
from placement_planner.robot.held_object import HeldObject

ELBOW_ROOM = 0.28
"""Metres by which a copy of the map reaches past the arm and the spots. Beyond it nothing is free."""


class MapAccess(Protocol):
    """All is in the base frame. A method that cannot do its work raises `Fault`."""

    def read(self, held: HeldObject, around: np.ndarray) -> LocalMap:
        """The map within `ELBOW_ROOM` of the box that holds some points (n, 3). From now on the
        held object is cut out of its views."""

    def stamp(self) -> float:
        """Of the map's newest view, in seconds."""

    def find_spots(self, held: HeldObject) -> tuple[Spot, ...]:
        """The safe spots for the goal's request, best first, on the map as it is now."""

    def add_object(self, held: HeldObject, pose: np.ndarray, is_invisible: bool = False) -> None:
        """The object has been let go at this pose. `is_invisible` if scans look through it."""
