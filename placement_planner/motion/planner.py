"""The whole motion of a placement: to a spot, down, out from around the object, and back."""

import math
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
from placement_planner.motion.entry import has_ceiling
from placement_planner.motion.goal_configurations import (
    GoalConfiguration,
    NoGoal,
    goal_configurations,
)
from placement_planner.motion.hazards import Hazards
from placement_planner.motion.landing import LandingPlanner, NoLanding
from placement_planner.motion.motion_plan import MotionPlan, Spot
from placement_planner.motion.routes import RoutePlanner
from placement_planner.motion.smoothing import smoothed
from placement_planner.motion.validity import GLANCE, ValidityChecker
from placement_planner.motion.voxel_map import VoxelMap
from placement_planner.robot.collision_model import CollisionModel
from placement_planner.robot.held_object import HeldObject

__all__ = ["MotionPlan", "MotionPlanner", "Spot"]

OVER_WINDOW = 0.01
"""Metres over the touch window at which a descent starts under a ceiling, or if `hover_height`
has no room."""
FALLS = 0.015 * 1.4 ** np.arange(14)
"""The metres from which a drop is tried, if the request allows as much."""
FALL_MARGIN = 0.01
"""Metres by which a fall stays short of `max_drop`, for a surface that is lower than it was seen."""
ALIKE = 0.018
"""Metres from a spot to which no path leads, within which none is sought."""
VICINITY, DISCOURAGING = 0.2, 3
"""Metres, and a number of such spots. A spot with as many that near is put off until the others have
been tried, so that one part of the surface does not use up the search."""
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
        backward: np.ndarray,
        window: float,
    ) -> None:
        self.checker = ValidityChecker(carrying, opened, held, voxel_map, hazards)
        self.landings = LandingPlanner(self.checker, backward, window)
        self.held = held
        self.chain = carrying.chain
        self.settings = voxel_map.settings
        self.window = window
        hover = self.settings.hover_height
        self._hovers = tuple(dict.fromkeys([hover, min(hover, window + OVER_WINDOW)]))
        self._refusals: Counter[str] = Counter()

    def to_first_of(
        self, spots: Sequence[Spot], start: np.ndarray, between: Callable[[], None]
    ) -> MotionPlan:
        """The motion to the first spot that has one, unless a later one's is clearly less risky.
        `between` is called now and then, and may raise."""
        checker = self.checker
        back_out = back_out_line(checker, start, spots[0].pose, self._hovers, self.window)
        hazards = checker.hazards
        poses = np.array([spot.pose for spot in spots])
        covers = hazards.of_cover(self.held, poses).tolist() if hazards else [0.0] * len(spots)
        highest = max(self.held.request.max_drop - FALL_MARGIN, 0.0)
        for fall in np.unique(np.append(0.0, FALLS).clip(max=highest)).tolist():
            self._refusals.clear()
            seek = partial(self._least_risky, spots, covers, back_out[-1], fall, between)
            # Most motions lose to another, so only the winner's self-collisions are all checked.
            checker.self_stride = GLANCE
            best = seek()
            checker.self_stride = 1
            if best is not None and checker.meets_itself(best):
                best = seek()
            if best is not None:
                return replace(smoothed(checker, best), back_out=back_out)
        self._refusals["something faint may lie on it (see max_risk)"] = sum(
            cover >= self.settings.max_risk for cover in covers
        )
        raise self._unreachable(f"none of the {len(spots)} spots can be reached")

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

    def _least_risky(
        self,
        spots: Sequence[Spot],
        covers: list[float],
        start: np.ndarray,
        fall: float,
        between: Callable[[], None],
    ) -> MotionPlan | None:
        checker = self.checker
        checker.most_glass = np.inf
        routes = RoutePlanner(self.landings, start, spots[0].pose[:3, 2])

        cut_off: list[np.ndarray] = []
        put_off: set[int] = set()

        def seek_first(rank: int, most_glass: float) -> tuple[MotionPlan, float] | None:
            place = spots[rank].pose[:3, 3]
            if sum(math.dist(place, other) < VICINITY for other in cut_off) >= DISCOURAGING:
                put_off.add(rank)
                return None
            return seek(rank, most_glass)

        def seek_later(rank: int, most_glass: float) -> tuple[MotionPlan, float] | None:
            return seek(rank, most_glass) if rank in put_off else None

        def seek(rank: int, most_glass: float) -> tuple[MotionPlan, float] | None:
            between()
            spot = spots[rank]
            place = spot.pose[:3, 3]
            if routes.is_spent or any(math.dist(place, other) < ALIKE for other in cut_off):
                return None
            checker.most_glass = most_glass
            is_covered = has_ceiling(checker, spot.pose)
            hovers = self._hovers[::-1] if is_covered else self._hovers
            landings = self._landings(spot, start, hovers, fall)
            if (first := next(landings, None)) is None:
                return None
            if (motion_plan := routes.connect(chain([first], landings), is_covered)) is None:
                cut_off.append(place)
                way = "level way in under the ceiling" if is_covered else "path to it and back"
                self._refusals[f"no free {way}"] += 1
                return None
            routes.only_compare()
            return motion_plan, checker.glass_on(motion_plan)

        most = self.settings.max_risk
        return least_risky(covers, most, seek_first) or least_risky(covers, most, seek_later)

    def _landings(
        self, spot: Spot, start: np.ndarray, hovers: tuple[float, ...], fall: float
    ) -> Iterator[MotionPlan]:
        try:
            for goal in goal_configurations(self.checker, spot, start, hovers, fall):
                try:
                    yield self.landings.plan(goal, fall)
                except NoLanding as reason:
                    self._refusals[str(reason)] += 1
        except NoGoal as reason:
            self._refusals[str(reason)] += 1

    def _unreachable(self, what: str) -> Fault:
        reasons = [f"{reason} ({count})" for reason, count in (+self._refusals).most_common()]
        if self.checker.met_glass:
            reasons.append("glass may stand in the path (see max_risk)")
        if not self.settings.workspace:
            reasons.append("no workspace is declared, so only space that was seen is free")
        return Fault(Code.UNREACHABLE, f"{what}: {'; '.join(reasons)}")
