"""Joining a landing to where the arm stands: the way there, and the way back."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from clutter_perception.geometry import unit
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.detours import detours
from placement_planner.motion.entry import has_ceiling, level_directions, level_lines, upright_lines
from placement_planner.motion.landing import LandingPlanner
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.motion.validity import CLEAR_OF_OBJECT

SEARCHES = 8
WAYS, WAYS_TO_COMPARE = 300, 100
"""The most ways in that are tried for a first motion, and then for a less risky one."""
WAYS_PER_SPOT = 30
LANDINGS, ENTERED = 8, 4
"""So many of a spot's landings are tried, and so many with an entry where the way from above is not free."""
CARRY_SHARES, CLIMBS = (1.0, 0.75, 0.5, 0.0), (0.1, 0.2)
"""Crossings are tried at these shares of `carry_height`, and then so many metres higher than all of
it."""
WAY_OUT_STRIDE = 18
"""An arm that starts under a ceiling leaves by every so many configurations of its line out."""


class Way(NamedTuple):
    """A landing with its entry."""

    motion_plan: MotionPlan
    is_confined: bool
    """The hand should leave along the whole entry, and not as soon as it is clear of the object."""
    rises: list[float]
    """The metres over the entry's start at which to try crossing, in order."""


class RoutePlanner:
    """For one start."""

    def __init__(self, landings: LandingPlanner, start: np.ndarray, up: np.ndarray) -> None:
        self.landings = landings
        self.checker = checker = landings.checker
        self._searches = SEARCHES
        self._ways_left = WAYS
        """How many more may be made and tried. That bounds the time which a refusal takes."""
        self._is_comparing = False
        self._rrt = checker.routes_there(start, up)
        carry = checker.settings.carry_height
        lower = {max(share * carry - checker.settings.hover_height, 0.0) for share in CARRY_SHARES}
        self._rises = sorted(lower, reverse=True) + [carry + more for more in CLIMBS]
        self._way_out = self._out_from(start)
        self._home = self._way_out[-1]

    @property
    def is_spent(self) -> bool:
        return self._ways_left <= 0

    def only_compare(self) -> None:
        """One motion is known, so the slow attempts end."""
        if not self._is_comparing:
            self._is_comparing = True
            self._searches = 0
            self._ways_left = WAYS_TO_COMPARE

    def connect(self, landings: Iterable[MotionPlan], is_covered: bool) -> MotionPlan | None:
        """The whole motion through one of a spot's landings.

        Args:
            landings: Each from the top of its descent, the preferred first.
            is_covered: The spot has a ceiling, so the object goes in level. Otherwise it does so
                only if no way from above is free, since glass that no scan shows stands low.
        """
        rrt = self._rrt
        home = self._home
        ways = {}
        for way in islice(self._ways(landings, is_covered), WAYS_PER_SPOT):
            self._ways_left -= 1
            mouth = way.motion_plan.entry[0]
            route = rrt.simple(home, mouth, detours(rrt, home, mouth, way.rises))
            if route is not None and (whole := self._completed(way, route)):
                return whole
            ways[mouth.tobytes()] = way
        if not ways or not self._searches:
            return None
        self._searches -= 1
        route = rrt.search(home, [way.motion_plan.entry[0] for way in ways.values()])
        return None if route is None else self._completed(ways[route[-1].tobytes()], route)

    def _ways(self, landings: Iterable[MotionPlan], is_covered: bool) -> Iterator[Way]:
        tried = []
        for landing in islice(landings, LANDINGS):
            tried.append(landing)
            if is_covered:
                yield from self._level_ways(landing, True, sorted(self._rises))
            else:
                yield Way(landing, False, self._rises)
        for landing in () if is_covered else tried[:ENTERED]:
            for line in upright_lines(self.checker, landing.entry[0], self._rrt.up):
                yield Way(_entered(landing, line), True, [0.0, CLIMBS[0]])
        for landing in () if is_covered or self._is_comparing else tried[:ENTERED]:
            yield from self._level_ways(landing, False, self._rises)

    def _level_ways(
        self, landing: MotionPlan, is_covered: bool, rises: list[float]
    ) -> Iterator[Way]:
        top = landing.entry[0]
        for direction in level_directions(self.checker, landing.pose, self.landings.backward(top)):
            for line in level_lines(self.checker, top, direction):
                yield Way(_entered(landing, line), is_covered, rises)

    def _completed(self, way: Way, route: np.ndarray) -> MotionPlan | None:
        """Adds the route there, and finds one back that passes the standing object."""
        checker = self.checker
        motion_plan = replace(way.motion_plan, approach=np.vstack([self._way_out, route[1:]]))
        pose = motion_plan.pose
        home = self._home
        if checker.held.distance(pose, checker.opened.spheres(home)).min() <= 2 * CLEAR_OF_OBJECT:
            return motion_plan  # The arm starts where the object will be.
        rrt = checker.routes_back(pose)
        retraced = [list(route[last:0:-1]) for last in (-2, -1)]
        retreats = []
        for retreat in self._retreats(motion_plan, way.is_confined):
            retreats.append(retreat)
            out = retreat.back[0]
            over = (stops[::-1] for stops in detours(rrt, home, out, self._rises))
            choices = chain(retraced, over) if way.is_confined else chain(over, retraced)
            if (back := rrt.simple(out, home, choices)) is not None:
                return replace(retreat, back=back)
        if not self._searches:
            return None
        self._searches -= 1
        back = rrt.search(retreats[0].back[0], [home])
        return None if back is None else replace(retreats[0], back=back)

    def _retreats(self, motion_plan: MotionPlan, is_confined: bool) -> Iterator[MotionPlan]:
        """The motion with its short retreat, and with one that runs the length of its entry."""
        if not is_confined:
            yield motion_plan
        if len(motion_plan.entry) > 1:
            mouth, top = self.checker.chain.tool_pose(motion_plan.entry[[0, -1]])[:, :3, 3]
            direction = unit(mouth - top)
            length = np.linalg.norm(mouth - top) + motion_plan.drop * (direction @ self._rrt.up)
            if long := self.landings.with_retreat(motion_plan, direction, float(length)):
                yield long
        if is_confined:
            yield motion_plan

    def _out_from(self, start: np.ndarray) -> np.ndarray:
        """Waypoints that take an object level out from under a ceiling, as after a fault there."""
        checker = self.checker
        pose = checker.chain.tool_pose(start) @ checker.held.grasp
        if has_ceiling(checker, pose):
            for direction in level_directions(checker, pose, self.landings.backward(start)):
                for line in level_lines(checker, start, direction):
                    rows = line.configurations
                    waypoints = np.vstack([rows[:-1:WAY_OUT_STRIDE], rows[-1]])
                    if self._rrt.passes(waypoints):
                        return waypoints
        return start[None]


def _entered(landing: MotionPlan, outward: CartesianPath) -> MotionPlan:
    return replace(landing, entry=outward.configurations[::-1].copy())
