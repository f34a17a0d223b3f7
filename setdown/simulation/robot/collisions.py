"""Noticing, in the physics, that the robot or its object has struck the furniture."""

import numpy as np

from placement_planner.faults import Phase
from setdown.simulation.robot.model import ROBOT_GROUP
from setdown.simulation.robot.world import World


class CollisionWatch:
    """Furniture cannot be pushed, so no shift of it would tell."""

    def __init__(self, world: World) -> None:
        self.phase = Phase.IDLE
        """The placement's, which its caller keeps up to date."""
        self.has_struck = False
        self._world = world
        bodies = world.model.geom_bodyid
        self._is_surface = bodies == world.model.body("table").id
        self._is_panel = bodies == world.model.body("fixed").id
        self._is_robot = world.model.geom_group == ROBOT_GROUP
        self._is_thing = bodies == world.model.body(f"thing{world.held}").id

    def update(self) -> None:
        """After each tick. The object may meet the surface in the descent, and anything once it
        is released."""
        pairs = self._world.data.contact.geom
        if not len(pairs):
            return
        ours, theirs = np.vstack([pairs, pairs[:, ::-1]]).T
        is_panel = self._is_panel[theirs]
        is_furniture = is_panel | self._is_surface[theirs]
        struck = self._is_robot[ours] & is_furniture
        if self.phase in (Phase.LOOK, Phase.APPROACH, Phase.DESCEND, Phase.TOUCH):
            barred = is_furniture if self.phase in (Phase.LOOK, Phase.APPROACH) else is_panel
            struck |= self._is_thing[ours] & barred
        self.has_struck |= bool(struck.any())
