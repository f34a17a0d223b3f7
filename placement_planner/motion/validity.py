"""Which configurations are allowed: clear of the scene and of the robot itself, and of glass."""

from functools import cache

import numpy as np

from clutter_perception.geometry import inverse, unit
from clutter_perception.robot.description import move_spheres
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

ARM_LIFT, OBJECT_LIFT = 0.004, 0.012
"""Metres that the spheres of the robot, and of the object in transit, stay above the table."""
CLEAR_OF_OBJECT = 0.015
"""Metres from the standing object at which the hand may leave its straight line."""


class ValidityChecker:
    """`carrying` holds the object; `opened` is the same arm with its fingers apart and empty."""

    def __init__(
        self,
        carrying: CollisionModel,
        opened: CollisionModel,
        held: HeldObject,
        voxel_map: VoxelMap,
        hazards: Hazards | None,
    ) -> None:
        self.carrying = carrying
        self.opened = opened
        self.held = held
        self.voxel_map = voxel_map
        self.hazards = hazards
        self.chain = carrying.chain
        self.settings = voxel_map.settings
        self.object_lift = min(OBJECT_LIFT, self.settings.hover_height - 0.015)
        self.most_glass = np.inf
        """The greatest chance of glass that a configuration may have."""
        self.met_glass = False
        """Whether that has ruled any out."""
        first_axis = self.chain.offsets[0, :3, :3] @ self.chain.twists[0, 3:]
        has_turret = abs(first_axis @ unit(voxel_map.transform_voxel_to_base[:3, 2])) > 0.99

        @cache
        def lifts(body: CollisionModel, object_lift: float) -> np.ndarray:
            metres = np.where(np.arange(len(body.owners)) < body.own_count, ARM_LIFT, object_lift)
            if has_turret:  # It keeps its height, though a table's outline may take it in.
                metres[body.owners == 0] = -np.inf
            return metres

        self._lifts = lifts
        self._hands = {body: self._hand_of(body) for body in (carrying, opened)}

    def is_clear(
        self, body: CollisionModel, configurations: np.ndarray, object_lift: float = 0.0
    ) -> bool:
        """Whether all the configurations are allowed, with any object so many metres up."""
        rows = np.atleast_2d(configurations)
        lifts = self._lifts(body, object_lift)
        if len(rows) > 6 and self.voxel_map.is_blocked(body.spheres(rows[:0:-6]), lifts):
            return False  # A glance finds most collisions.
        spheres = body.spheres(rows)
        if self.voxel_map.is_blocked(spheres, lifts):
            return False
        if self.most_glass < np.inf and self.glass_at(body, spheres) > self.most_glass:
            self.met_glass = True
            return False
        return not any(body.touching(joints) for joints in rows)

    def hand_fits(self, body: CollisionModel, pose: np.ndarray, rises: np.ndarray) -> bool:
        """Whether the hand alone, with any object, is clear at so many metres over the object's
        `pose`. That needs no inverse kinematics, so it rules poses out cheaply."""
        is_hand, spheres = self._hands[body]
        lifts = self._lifts(body, -np.inf)[is_hand]
        return not self.voxel_map.is_blocked(_raised(spheres, pose, rises), lifts)

    def object_fits(self, pose: np.ndarray, rises: np.ndarray) -> bool:
        """Likewise, for the object alone."""
        spheres = self.held.spheres(np.eye(4))
        lifts = np.full(len(spheres), -np.inf)
        return not self.voxel_map.is_blocked(_raised(spheres, pose, rises), lifts)

    def can_carry(self, up: np.ndarray, first_lean: float, configurations: np.ndarray) -> bool:
        """Whether they are clear, and the object leans no more than it may, or did at first."""
        most = max(self.settings.max_tilt, first_lean + 0.05)
        return self.lean(configurations, up) <= most and self.is_clear(
            self.carrying, configurations, self.object_lift
        )

    def can_return(self, pose: np.ndarray, configurations: np.ndarray) -> bool:
        """Whether the empty arm is clear, also of the object that stands at `pose`."""
        if not self.is_clear(self.opened, configurations):
            return False
        return self.held.distance(pose, self.opened.spheres(configurations)).min() > CLEAR_OF_OBJECT

    def lean(self, joints: np.ndarray, up: np.ndarray) -> float:
        """The largest tilt of the object from upright, in radians, over one configuration or
        many."""
        rises = self.chain.tool_pose(joints)[..., :3, :3] @ self.held.grasp[:3, 2] @ up
        return float(np.arccos(np.clip(np.min(rises), -1, 1)))

    def glass_at(self, body: CollisionModel, spheres: np.ndarray) -> float:
        """The chance is a rough one, so the outline at every other configuration will do."""
        if self.hazards is None:
            return 0.0
        return self.hazards.of_glass(spheres[::-2, body.outline], self.settings.arm_clearance)

    def _hand_of(self, body: CollisionModel) -> tuple[np.ndarray, np.ndarray]:
        """Which spheres move with the tool, and those spheres in the object's frame."""
        joints = np.zeros(len(self.chain.names))
        is_hand = body.owners >= len(joints) - 1
        to_object = inverse(self.chain.tool_pose(joints) @ self.held.grasp)
        return is_hand, move_spheres(to_object, body.spheres(joints)[0, is_hand])


def _raised(spheres: np.ndarray, pose: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """(rises, n, 4): spheres of the object's frame, so many metres over its `pose`."""
    return move_spheres(pose, spheres) + rises[:, None, None] * pose[:, 2]
