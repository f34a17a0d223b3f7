"""Straight ways in to the top of a descent: level under a ceiling, or down between walls."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import basis_about, rigid, unit
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.motion.goal_configurations import LIMIT_ROOM
from placement_planner.motion.validity import ValidityChecker
from placement_planner.plan import CELL

STRETCH = 0.04
"""Metres by which a line is lengthened at a time."""
LONGEST_LEVEL, LONGEST_UPRIGHT = 0.6, 0.32
OPEN_ABOVE = np.arange(0.0, 0.21, 0.03)
"""A level line has left the cabinet where the hand is free at all these metres over it."""
SWINGS = np.radians([25, -25])
"""Level lines are also tried at these angles to the hand."""
DISTINCT = np.cos(np.radians(10))
HIGHEST_CEILING = 0.6
"""Metres over the object."""
PROBES = np.stack(np.meshgrid(np.arange(0.0, 0.45, CELL), (-0.06, 0.0, 0.06)), axis=-1)
"""Three rows of places, in metres toward the robot and across, over which a ceiling is sought."""


def has_ceiling(checker: ValidityChecker, pose: np.ndarray) -> bool:
    """Whether something wide was seen to hang over the object at a pose, or over its way to the
    robot. Of the board above, a sensor may see only the front edge."""
    voxel_map = checker.voxel_map
    up = pose[:3, 2]
    toward = _toward_shoulder(checker, pose)
    axes = np.array([toward, np.cross(up, toward)])
    places = pose[:3, 3] + checker.held.request.height * up + PROBES @ axes
    for row in places:
        i, j, k = voxel_map.voxels_of(row)[0].T
        if not len(k):
            return False
        above = voxel_map.occupied[i, j, k.max() : k.max() + round(HIGHEST_CEILING / CELL)]
        if not (voxel_map.free[i, j, k] & above.any(axis=1)).any():
            return False
    return True


def level_directions(
    checker: ValidityChecker, pose: np.ndarray, backward: np.ndarray
) -> list[np.ndarray]:
    """The ways out from a pose: along the hand's `backward`, toward the robot, and aslant."""
    up = pose[:3, 2]
    toward = _toward_shoulder(checker, pose)
    level = backward - (backward @ up) * up
    first = unit(level) if np.linalg.norm(level) > 0.1 else toward
    swung = Rotation.from_rotvec(np.outer(SWINGS, up)).apply(first)
    directions: list[np.ndarray] = []
    for direction in (first, toward, *swung):
        if direction @ toward > 0 and all(direction @ other < DISTINCT for other in directions):
            directions.append(direction)
    return directions


def level_lines(
    checker: ValidityChecker, top: np.ndarray, direction: np.ndarray
) -> Iterator[CartesianPath]:
    """Free lines out from a configuration: to just past where the air above is open, and as far as
    the arm can go."""
    pose = checker.chain.tool_pose(top) @ checker.held.grasp
    longest = offered = None
    for longest in _growing(checker, top, direction, LONGEST_LEVEL):
        passed = rigid(translation=(longest.length - STRETCH) * direction) @ pose
        if offered is None and checker.hand_fits(checker.carrying, passed, OPEN_ABOVE):
            offered = longest
            yield offered
    if longest is not None and longest is not offered:
        yield longest


def upright_lines(checker: ValidityChecker, top: np.ndarray, up: np.ndarray) -> list[CartesianPath]:
    """The longest free line up from a configuration, and one that is a little shorter."""
    return list(_growing(checker, top, up, LONGEST_UPRIGHT))[:-4:-2]


def _growing(
    checker: ValidityChecker, start: np.ndarray, direction: np.ndarray, most: float
) -> Iterator[CartesianPath]:
    """Ever longer lines along which the object can be carried, up to `most` metres."""
    chain = checker.chain.narrowed(LIMIT_ROOM)
    line = CartesianPath(start[None], 0.0)
    while line.length < most - STRETCH / 2:
        more = CartesianPath.solve(chain, line.configurations[-1], STRETCH * direction)
        if more is None:
            return
        added = more.configurations[1:]
        if not checker.is_clear(checker.carrying, added, checker.object_lift):
            return
        line = CartesianPath(np.vstack([line.configurations, added]), line.length + STRETCH)
        yield line


def _toward_shoulder(checker: ValidityChecker, pose: np.ndarray) -> np.ndarray:
    """The level unit vector from a pose."""
    return basis_about(pose[:3, 2], checker.chain.offsets[0, :3, 3] - pose[:3, 3])[:, 0]
