"""The straight lines at the spot: the object goes down, and the open hand backs away from it."""

from dataclasses import replace

import numpy as np

from clutter_perception.geometry import rigid, unit
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.goal_configurations import LIMIT_ROOM, GoalConfiguration
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.motion.validity import CLEAR_OF_OBJECT, ValidityChecker

TRAVELS = np.arange(0.0, 0.5, 0.01)
"""The metres along a retreat at which the hand's gap to the object is measured."""


class NoLanding(Exception):
    """Its text says what rules the landing out."""


class LandingPlanner:
    """Its lines can be run from any height at which the surface may turn out to be."""

    def __init__(self, checker: ValidityChecker, backward: np.ndarray, window: float) -> None:
        """`backward` is the unit vector, in the tool's frame, along which the hand leaves an object.
        `window` are the metres by which the surface may be higher or lower than it was seen."""
        self.checker = checker
        self.chain = checker.chain
        self._backward = backward
        self.window = window

    def plan(self, goal: GoalConfiguration, fall: float = 0.0) -> MotionPlan:
        """A motion that starts at the top of the descent and ends with the shortest retreat.

        Raises:
            NoLanding: If there is none.
        """
        pose, top, drop = goal
        up = pose[:3, 2]
        descent = self._descent(top, up, drop, 0.0 if fall else self.window)
        still = top[None]
        lowered = MotionPlan(pose, still, still, still, descent, drop, fall, 0 * up, still, still)
        backward = self.backward(top)
        rising = unit(backward + up * max(0.0, 0.1 - backward @ up))
        level = backward - (backward @ up) * up
        directions = [rising, unit(rising + up), up]
        if np.linalg.norm(level) > 0.1:
            directions.append(unit(level))
        for direction in directions:
            if motion_plan := self.with_retreat(lowered, direction):
                return motion_plan
        raise NoLanding("no room to open the hand and withdraw")

    def backward(self, joints: np.ndarray) -> np.ndarray:
        """The unit vector from the fingertips toward the wrist."""
        return self.chain.tool_pose(joints)[:3, :3] @ self._backward

    def with_retreat(
        self, motion_plan: MotionPlan, direction: np.ndarray, least: float = 0.02
    ) -> MotionPlan | None:
        """The motion, ending with a retreat in a unit direction that is at least so many metres
        long and leaves the hand clear of the object. None if that is not free."""
        descent = motion_plan.descent
        drop = motion_plan.drop
        released = motion_plan.pose @ rigid(translation=(0.0, 0.0, motion_plan.fall))
        travel = self._clearing_travel(released, descent.at(drop), direction)
        if travel is None:
            return None
        shift = direction * max(travel, least)
        line = CartesianPath.solve(self.chain, descent.at(drop), shift)
        if line is None or not self.checker.is_clear(self.checker.opened, line.configurations):
            return None
        for error in () if motion_plan.fall else (-self.window, self.window):
            if CartesianPath.solve(self.chain, descent.at(drop + error), shift) is None:
                return None
        rows = line.configurations
        return replace(motion_plan, retreat=shift, retreat_line=rows, back=rows[-1:])

    def _descent(self, top: np.ndarray, up: np.ndarray, drop: float, more: float) -> CartesianPath:
        """Down by `drop` metres, and `more` in case the surface is lower."""
        roomy = self.chain.narrowed(1.1 * LIMIT_ROOM)
        descent = CartesianPath.solve(roomy, top, -up * (drop + more))
        rows = top[None] if descent is None else descent.configurations
        if descent is None or not self.chain.narrowed(LIMIT_ROOM).allows(rows):
            raise NoLanding("a joint limit or a singularity in the descent")
        body = self.checker.carrying
        if not self.checker.is_clear(body, descent.until(drop), -np.inf) or body.touching(rows[-1]):
            raise NoLanding("no room in the descent")
        return descent

    def _clearing_travel(
        self, pose: np.ndarray, joints: np.ndarray, direction: np.ndarray
    ) -> float | None:
        """The metres that the open hand must go along a direction to be clear of the object; None
        if it would brush it."""
        opened = self.checker.opened
        hand = opened.spheres(joints)[0, opened.owners == len(joints) - 1]
        swept = hand + TRAVELS[:, None, None] * np.append(direction, 0.0)
        gaps = self.checker.held.distance(pose, swept).min(axis=1)
        clear = np.flatnonzero(gaps > CLEAR_OF_OBJECT + self.checker.settings.arm_clearance)
        if not len(clear) or gaps.min() < min(gaps[0], 0.003) - 0.002:
            return None
        return float(TRAVELS[clear[0]])
