"""The configurations from which the arm could lower the object onto a spot."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from clutter_perception.geometry import inverse, rigid
from placement_planner.motion.motion_plan import Spot
from placement_planner.motion.validity import ValidityChecker
from placement_planner.motion.yaws import has_yaw, turned_poses

LIMIT_ROOM = 0.03
"""Radians from a joint's limit at the spot."""
CONFIGURATIONS_PER_SPOT = 8
CHECK_STEP = 0.015
"""Metres between the heights at which the hand's room is checked."""
EASY, STEEP_COST = 4.0, 0.4
"""Radians of a joint for each metre of the descent, and the metres of travel that are worth one
less beyond those. Near a singularity the joints' friction drowns a touch."""
NO_ROOM_FOR_HAND = "no room for the hand or the object (see arm_clearance and max_drop)"


class GoalConfiguration(NamedTuple):
    pose: np.ndarray
    """The object standing on the spot."""
    top: np.ndarray
    """The arm's configuration at the top of the descent."""
    hover: float
    """Metres from there down to where the hand opens."""


class NoGoal(Exception):
    """Its text says why a spot has no configuration."""


def goal_configurations(
    checker: ValidityChecker, spot: Spot, start: np.ndarray, hovers: tuple[float, ...], fall: float
) -> Iterator[GoalConfiguration]:
    """Those that are clear: from each of the `hovers` in turn, and the least travel first,
    unless it ends near a singularity.

    Args:
        checker: The arm and the scene.
        spot: With its safe yaws. Their half turns are tried too, unless the request fixes the yaw.
        start: The arm's configuration now.
        hovers: The lengths in metres that the descent may have, the preferred first.
        fall: Metres over the spot at which the hand opens.

    Raises:
        NoGoal: If there is none.
    """
    guesses = [start, *checker.chain.random_configurations(2, seed=0)]
    turned = turned_poses(checker.chain, checker.held, spot, guesses)
    if not len(turned):
        raise NoGoal("out of reach at a safe yaw")
    poses = [pose for pose in turned if _can_let_go(checker, pose, fall)]
    reason = NO_ROOM_FOR_HAND
    for hover in hovers:
        rises = fall + np.linspace(hover, 0.0, int(hover / CHECK_STEP) + 1, endpoint=False)
        roomy = [pose for pose in poses if checker.hand_fits(checker.carrying, pose, rises)]
        solved = _solved(checker, roomy, guesses, fall + hover)
        if roomy and reason:
            reason = "no room for the arm above it" if solved else "out of reach"
        clear = (
            GoalConfiguration(pose, joints, hover)
            for pose, joints in solved
            if checker.is_clear(checker.carrying, joints, checker.object_lift)
        )
        for goal in islice(clear, CONFIGURATIONS_PER_SPOT):
            reason = ""
            yield goal
    if reason:
        raise NoGoal(reason)


def _can_let_go(checker: ValidityChecker, pose: np.ndarray, fall: float) -> bool:
    """Whether the hand has room, shut and open, and the object has room to fall."""
    height = np.array([fall])
    return (
        checker.hand_fits(checker.carrying, pose, height)
        and checker.hand_fits(checker.opened, pose, height)
        and (not fall or checker.object_fits(pose, np.arange(0.0, fall, CHECK_STEP)))
    )


def _solved(
    checker: ValidityChecker, poses: list[np.ndarray], guesses: list[np.ndarray], height: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each pose with the distinct configurations that hold the object so many metres over it.
    The first guess is the arm's configuration now."""
    if not poses:
        return []
    chain = checker.chain
    found = []
    tool_in_object = rigid(translation=(0.0, 0.0, height)) @ inverse(checker.held.grasp)
    start = guesses[0]
    roomy = chain.narrowed(2 * LIMIT_ROOM)
    for pose in poses:
        for seed, guess in enumerate(guesses):
            joints = roomy.solve(pose @ tool_in_object, guess, restarts=2, seed=seed)
            if joints is not None and has_yaw(chain, joints, pose @ tool_in_object):
                found.append((pose, chain.nearest_turn(joints, start, 0.5)))
    weights = checker.carrying.levers + 0.2
    size = min(chain.reach, 1.0)

    def cost(entry: tuple[np.ndarray, np.ndarray]) -> float:
        pose, joints = entry
        excess = max(chain.steepness(joints, pose[:3, 2]) * size - EASY, 0.0)
        return float(np.abs(joints - start) @ weights) + STEEP_COST * excess

    found.sort(key=cost)
    return list({np.round(joints, 2).tobytes(): (pose, joints) for pose, joints in found}.values())
