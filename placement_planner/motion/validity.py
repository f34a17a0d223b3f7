"""Which configurations are allowed: clear of the scene and of the robot itself, and of glass."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import inverse, move_spheres, unit
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.motion.rrt import RrtConnect, densify
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

ARM_LIFT, OBJECT_LIFT = 0.004, 0.012
"""Metres that the spheres of the robot, and of the object in transit, stay above the table."""
CLEAR_OF_OBJECT = 0.015
"""Metres from the standing object at which the hand may leave its straight line."""
GLANCE = 6
"""A first look at a path takes every so many of its configurations."""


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
        self.self_stride = 1
        """Self-collisions are sought at every so many configurations of a path."""
        self._risks: dict[tuple[CollisionModel, float, bytes], float] = {}
        self._touches: dict[tuple[CollisionModel, int, bytes], bool] = {}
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
        risk = self._risk(body, rows, object_lift)
        if risk == np.inf:
            return False
        if risk > self.most_glass:
            self.met_glass = True
            return False
        return not self._touching(body, rows)

    def meets_itself(self, motion_plan: MotionPlan) -> bool:
        """Whether the robot touches itself or the object anywhere on a motion."""
        return any(self._touching(body, rows) for body, rows, _ in self._parts(motion_plan))

    def glass_on(self, motion_plan: MotionPlan) -> float:
        """The chance that a motion meets glass."""
        return max(self._risk(body, rows, lift) for body, rows, lift in self._parts(motion_plan))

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

    def routes_there(self, start: np.ndarray, up: np.ndarray) -> RrtConnect:
        """Finds routes for the object from a configuration."""
        can_carry = partial(self._can_carry, up, self.lean(start, up))
        return RrtConnect(self.chain, self.carrying.levers, up, can_carry)

    def routes_back(self, pose: np.ndarray) -> RrtConnect:
        """Finds routes for the empty arm, past the object that stands at `pose`."""
        can_return = partial(self._can_return, pose)
        return RrtConnect(self.chain, self.opened.levers, pose[:3, 2], can_return)

    def _can_carry(self, up: np.ndarray, first_lean: float, configurations: np.ndarray) -> bool:
        """Whether they are clear, and the object leans no more than it may, or did at first."""
        most = max(self.settings.max_tilt, first_lean + 0.05)
        return self.lean(configurations, up) <= most and self.is_clear(
            self.carrying, configurations, self.object_lift
        )

    def _can_return(self, pose: np.ndarray, configurations: np.ndarray) -> bool:
        """Whether the empty arm is clear, also of the object that stands at `pose`."""
        if not self.is_clear(self.opened, configurations):
            return False
        request = self.held.request
        middle = pose[:3] @ self.held.middle[:, 3]
        reach = np.hypot(request.footprint.diameter, request.height) / 2 + CLEAR_OF_OBJECT
        near = _near(self.opened.spheres(configurations).reshape(-1, 4), middle, reach)
        return bool(self.held.distance(pose, near).min(initial=np.inf) > CLEAR_OF_OBJECT)

    def lean(self, joints: np.ndarray, up: np.ndarray) -> float:
        """The largest tilt of the object from upright, in radians, over one configuration or
        many."""
        rises = self.chain.tool_pose(joints)[..., :3, :3] @ self.held.grasp[:3, 2] @ up
        return float(np.arccos(np.clip(np.min(rises), -1, 1)))

    def _risk(self, body: CollisionModel, rows: np.ndarray, object_lift: float) -> float:
        """The chance of glass at any of the configurations; infinite if the scene blocks one."""
        key = (body, object_lift, rows.tobytes())
        if key not in self._risks:
            self._risks[key] = self._new_risk(body, rows, self._lifts(body, object_lift))
        return self._risks[key]

    def _new_risk(self, body: CollisionModel, rows: np.ndarray, lifts: np.ndarray) -> float:
        if len(rows) > GLANCE and self.voxel_map.is_blocked(body.spheres(rows[::-GLANCE]), lifts):
            return np.inf
        spheres = body.spheres(rows)
        if self.voxel_map.is_blocked(spheres, lifts):
            return np.inf
        if self.hazards is None:
            return 0.0
        # The chance is a rough one, so the outline at every other configuration will do.
        return self.hazards.of_glass(spheres[::-2, body.outline], self.settings.arm_clearance)

    def _touching(self, body: CollisionModel, rows: np.ndarray) -> bool:
        key = (body, self.self_stride, rows.tobytes())
        if key not in self._touches:
            self._touches[key] = any(body.touching(joints) for joints in rows[:: -self.self_stride])
        return self._touches[key]

    def _parts(self, plan: MotionPlan) -> Iterator[tuple[CollisionModel, np.ndarray, float]]:
        """Each stretch of a motion as it was checked: the body, its configurations and the lift."""
        for segment in pairwise(plan.approach):
            yield self.carrying, densify(np.array(segment), self.carrying.levers), self.object_lift
        yield self.carrying, plan.entry, self.object_lift
        yield self.carrying, plan.descent.until(plan.drop), -np.inf
        yield self.opened, plan.retreat_line, 0.0
        for segment in pairwise(plan.back):
            yield self.opened, densify(np.array(segment), self.opened.levers), 0.0

    def _hand_of(self, body: CollisionModel) -> tuple[np.ndarray, np.ndarray]:
        """Which spheres move with the tool, and those spheres in the object's frame."""
        joints = np.zeros(len(self.chain.names))
        is_hand = body.owners >= len(joints) - 1
        to_object = inverse(self.chain.tool_pose(joints) @ self.held.grasp)
        return is_hand, move_spheres(to_object, body.spheres(joints)[0, is_hand])


def _raised(spheres: np.ndarray, pose: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """(rises, n, 4): spheres of the object's frame, so many metres over its `pose`."""
    return move_spheres(pose, spheres) + rises[:, None, None] * pose[:, 2]


@kernel
def _near(spheres: np.ndarray, point: np.ndarray, reach: float) -> np.ndarray:
    """Those of the spheres (n, 4) that come within `reach` of a point."""
    is_near = np.empty(len(spheres), np.bool_)
    for index in range(len(spheres)):
        square = 0.0
        for axis in range(3):
            square += (spheres[index, axis] - point[axis]) ** 2
        is_near[index] = square < (reach + spheres[index, 3]) ** 2
    return spheres[is_near]
