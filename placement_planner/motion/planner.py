"""The whole motion of a placement: to a spot, down, out from around the object, and back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from clutter_perception.geometry import inverse, rigid
from placement_planner.faults import Code, Fault
from placement_planner.motion.back_out import back_out_line, lift_line
from placement_planner.motion.choice import least_risky
from placement_planner.motion.detours import detours
from placement_planner.motion.goal_configurations import (
    GoalConfiguration,
    NoGoal,
    goal_configurations,
)
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.landing import LandingPlanner, NoLanding
from placement_planner.motion.motion_plan import MotionPlan, Spot
from placement_planner.motion.rrt import RrtConnect
from placement_planner.motion.validity import CLEAR_OF_OBJECT, ValidityChecker
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

__all__ = ["MotionPlan", "MotionPlanner", "Spot"]

SEARCHES = 12
CARRY_SHARES, CLIMBS = (1.0, 0.75, 0.5, 0.0), (0.1, 0.2)
"""Crossings are tried at these shares of `carry_height`, and then so many metres higher than all of
it."""
OVER_WINDOW = 0.01
"""Metres over the touch window at which a descent starts if `hover_height` has no room."""
OVER_SPOT, MOST_LEAN = 0.02, 0.1
"""Metres and radians by which an object may miss the spot that it is said to hang over."""
HIGHEST_DROP = 0.11
"""Metres that an object may be lowered with no scan to show what is under it."""
UNLOADING = 0.01
"""Metres by which such an object is first lifted, if it may be pressing on something."""


class MotionPlanner:
    """`carrying` holds the object; `opened` is the same arm with its fingers apart and empty."""

    def __init__(
        self,
        carrying: CollisionModel,
        opened: CollisionModel,
        held: HeldObject,
        voxel_map: VoxelMap,
        hazards: Hazards | None,
        tool_axis: int,
        window: float,
    ) -> None:
        self.checker = ValidityChecker(carrying, opened, held, voxel_map, hazards)
        self.landings = LandingPlanner(self.checker, tool_axis, window)
        self.held = held
        self.chain = carrying.chain
        self.settings = voxel_map.settings
        self.window = window
        carry = self.settings.carry_height
        hover = self.settings.hover_height
        lower = {max(share * carry - hover, 0.0) for share in CARRY_SHARES}
        self._rises = sorted(lower, reverse=True) + [carry + more for more in CLIMBS]
        self._hovers = tuple(dict.fromkeys([hover, min(hover, window + OVER_WINDOW)]))
        self._searches = SEARCHES
        self._refusals: Counter[str] = Counter()

    def to_first_of(
        self, spots: Sequence[Spot], start: np.ndarray, between: Callable[[], None]
    ) -> MotionPlan:
        """The motion to the first spot that has one, unless a later one's is clearly less risky.
        `between` is called now and then, and may raise."""
        checker = self.checker
        up = spots[0].pose[:3, 2]
        back_out = back_out_line(checker, start, spots[0].pose, self._hovers, self.window)
        can_carry = partial(checker.can_carry, up, checker.lean(start, up))
        rrt = RrtConnect(self.chain, checker.carrying.levers, up, can_carry)

        def seek(rank: int, most_glass: float) -> tuple[MotionPlan, float] | None:
            between()
            checker.most_glass = most_glass
            if (motion_plan := self._plan_to(spots[rank], back_out[-1], rrt)) is None:
                return None
            self._searches = 0  # They are slow, and one motion is known now.
            return motion_plan, self._glass_on(motion_plan)

        hazards = checker.hazards
        covers = [hazards.of_cover(self.held, spot.pose) if hazards else 0.0 for spot in spots]
        if (best := least_risky(covers, self.settings.max_risk, seek)) is None:
            self._refusals["something faint may lie on it (see max_risk)"] = sum(
                cover >= self.settings.max_risk for cover in covers
            )
            raise self._unreachable(f"none of the {len(spots)} spots can be reached")
        return replace(best, back_out=back_out)

    def straight_down(self, spot: Spot, start: np.ndarray) -> MotionPlan:
        """The motion of an object that hangs over the spot already."""
        pose = self.chain.tool_pose(start) @ self.held.grasp
        up = spot.pose[:3, 2]
        x, y, drop = (inverse(spot.pose) @ pose)[:3, 3]
        lean = self.checker.lean(start, up)
        if np.hypot(x, y) > OVER_SPOT or drop < -self.window / 2 or lean > MOST_LEAN:
            found = f"{np.hypot(x, y):.3f} m to the side, {drop:.3f} m up and leans {lean:.2f} rad"
            raise Fault(
                Code.INVALID_REQUEST, f"the object must hang upright over the spot, but is {found}"
            )
        if drop > (highest := max(HIGHEST_DROP, self.settings.hover_height + 0.01)):
            raise Fault(
                Code.INVALID_REQUEST,
                f"the object hangs {drop:.2f} m over the spot, but no scan checks this descent, "
                f"so it may start at most {highest:.2f} m up",
            )
        rise = UNLOADING if drop < self.settings.hover_height - 0.002 else 0.0
        back_out = lift_line(self.checker, start, rise * up) if rise else start[None]
        standing = rigid(pose[:3, :3], pose[:3, 3] - drop * up)
        if back_out is not None:
            try:
                goal = GoalConfiguration(standing, back_out[-1], drop + rise)
                return replace(self.landings.plan(goal), back_out=back_out)
            except NoLanding as reason:
                self._refusals[str(reason)] += 1
        raise self._unreachable("the object cannot be lowered from here")

    def _plan_to(self, spot: Spot, start: np.ndarray, rrt: RrtConnect) -> MotionPlan | None:
        landings = {}
        for motion_plan in self._landings(spot, start, 0.0):
            top = motion_plan.entry[0]
            route = rrt.simple(start, top, detours(rrt, start, top, self._rises))
            if route is not None and (whole := self._completed(motion_plan, route)):
                return whole
            landings[top.tobytes()] = motion_plan
        if landings and self._searches:
            self._searches -= 1
            route = rrt.search(start, [motion_plan.entry[0] for motion_plan in landings.values()])
            if route is not None and (
                whole := self._completed(landings[route[-1].tobytes()], route)
            ):
                return whole
        self._refusals["no free path to it and back"] += len(landings)
        return None

    def _landings(self, spot: Spot, start: np.ndarray, fall: float) -> Iterator[MotionPlan]:
        try:
            for goal in goal_configurations(self.checker, spot, start, self._hovers, fall):
                try:
                    yield self.landings.plan(goal, fall)
                except NoLanding as reason:
                    self._refusals[str(reason)] += 1
        except NoGoal as reason:
            self._refusals[str(reason)] += 1

    def _completed(self, motion_plan: MotionPlan, route: np.ndarray) -> MotionPlan | None:
        """Adds the route there, and finds one back that passes the standing object."""
        opened = self.checker.opened
        pose = motion_plan.pose
        out = motion_plan.back[0]
        home = route[0]
        if self.held.distance(pose, opened.spheres(home)).min() <= 2 * CLEAR_OF_OBJECT:
            return replace(motion_plan, approach=route)  # The arm starts where the object will be.
        can_return = partial(self.checker.can_return, pose)
        rrt = RrtConnect(self.chain, opened.levers, pose[:3, 2], can_return)
        retraced = [list(route[last:0:-1]) for last in (-2, -1)]
        over = (stops[::-1] for stops in detours(rrt, home, out, self._rises))
        back = rrt.simple(out, home, chain(over, retraced))
        back = rrt.search(out, [home]) if back is None else back
        return None if back is None else replace(motion_plan, approach=route, back=back)

    def _glass_on(self, motion_plan: MotionPlan) -> float:
        checker = self.checker
        there = motion_plan.path_there(checker.carrying.levers)[len(motion_plan.back_out) :]
        back = motion_plan.path_back(checker.opened.levers)
        return max(
            checker.glass_at(checker.carrying, checker.carrying.spheres(there)),
            checker.glass_at(checker.opened, checker.opened.spheres(back)),
        )

    def _unreachable(self, what: str) -> Fault:
        reasons = [f"{reason} ({count})" for reason, count in (+self._refusals).most_common()]
        if self.checker.met_glass:
            reasons.append("glass may stand in the path (see max_risk)")
        if not self.settings.workspace:
            reasons.append("no workspace is declared, so only space that was seen is free")
        return Fault(Code.UNREACHABLE, f"{what}: {'; '.join(reasons)}")
