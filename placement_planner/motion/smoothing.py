"""Making a free route quick: shorter, and with corners that the arm need not stop at."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from placement_planner.motion.choice import SLIGHT
from placement_planner.motion.entry import has_ceiling
from placement_planner.motion.motion_plan import MotionPlan
from placement_planner.motion.rrt import STEP, RrtConnect, densify
from placement_planner.motion.validity import ValidityChecker

PULLS = (0.75, 0.55, 0.3)
"""The shares of its way to a straight line by which a stop is tried to be moved."""
BLENDS = (0.3, 0.15, 0.07)
"""Metres, by `CollisionModel.levers`, before and after a corner, over which it is tried to be
rounded. A longer blend would lower a crossing toward glass that no scan shows."""
BLEND_POINTS = 17
SHARP = np.radians(30)
"""The arm rests where its route turns by more."""


def smoothed(checker: ValidityChecker, motion_plan: MotionPlan) -> MotionPlan:
    """The motion with its ways there and back made quick, at no more than a slight risk of glass,
    or the risk that it had."""
    checker.most_glass = max(checker.glass_on(motion_plan), SLIGHT)
    pose = motion_plan.pose
    # Over a table the height of a crossing matters, and before a cabinet only its length.
    is_covered = has_ceiling(checker, pose)

    def quick(rrt: RrtConnect, route: np.ndarray) -> np.ndarray:
        return _rounded(rrt, _tightened(rrt, route) if is_covered else route)

    there = quick(checker.routes_there(motion_plan.approach[0], pose[:3, 2]), motion_plan.approach)
    back = quick(checker.routes_back(pose), motion_plan.back)
    return replace(motion_plan, approach=there, back=back)


def stretches(waypoints: np.ndarray, levers: np.ndarray) -> list[np.ndarray]:
    """The parts of a route between its sharp corners, each as evenly spaced configurations."""
    lengths = np.linalg.norm(np.diff(waypoints, axis=0) * levers, axis=1)
    waypoints = waypoints[np.append(True, lengths > 1e-9)]
    lengths = lengths[lengths > 1e-9]
    headings = np.diff(waypoints, axis=0) * levers / lengths[:, None]
    corners = 1 + np.flatnonzero((headings[:-1] * headings[1:]).sum(axis=1) < np.cos(SHARP))
    marks = np.append(0.0, np.cumsum(lengths))
    parts = []
    for first, last in pairwise(np.unique([0.0, *marks[corners], marks[-1]])):
        places = np.linspace(first, last, int(2 * (last - first) / STEP) + 2)
        parts.append(np.column_stack([np.interp(places, marks, joint) for joint in waypoints.T]))
    return parts


def _tightened(rrt: RrtConnect, route: np.ndarray) -> np.ndarray:
    """With each stop pulled toward the straight line between its neighbours, as far as is free."""
    route = route.copy()
    for index in range(1, len(route) - 1):
        before, stop, after = route[index - 1 : index + 2]
        lengths = np.abs([stop - before, after - stop]) @ rrt.levers
        straight = before + (after - before) * lengths[0] / (lengths.sum() + 1e-9)
        pulled = ([stop + share * (straight - stop)] for share in PULLS)
        if (shorter := rrt.simple(before, after, pulled)) is not None:
            route[index] = shorter[1]
    return route


def _rounded(rrt: RrtConnect, route: np.ndarray) -> np.ndarray:
    """With the widest free parabola in place of each corner that has one."""
    shares = np.linspace(0, 1, BLEND_POINTS)[:, None]
    parts = [route[:1]]
    for index in range(1, len(route) - 1):
        corner = route[index]
        legs = route[[index - 1, index + 1]] - corner
        lengths = np.linalg.norm(legs * rrt.levers, axis=1) + 1e-9
        parts.append(corner[None])
        for blend in dict.fromkeys(np.minimum(BLENDS, lengths.min() / 2).tolist()):
            before, after = legs * blend / lengths[:, None]
            curve = corner + (1 - shares) ** 2 * before + shares**2 * after
            if rrt.is_free(densify(curve, rrt.levers)):
                parts[-1] = curve
                break
    return np.vstack([*parts, route[1:][-1:]])
