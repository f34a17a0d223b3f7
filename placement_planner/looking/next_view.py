"""The view that would reveal the most: one that the arm can take, or one to ask of a head or a base."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from clutter_perception.geometry import basis_about, inverse, rigid, unit
from placement_planner.looking.camera_model import CameraModel
from placement_planner.looking.targets import Targets
from placement_planner.motion.detours import detours
from placement_planner.motion.validity import ValidityChecker

SAMPLES = 2400
IN_PLACE = 0.12
"""The share of the samples that only turn the camera."""
TRIED, SEARCHES = 150, 2
"""The most views that are checked, and for which a path is searched."""
RADII, RISES = (0.1, 0.7), (0.0, 0.75)
"""The shares of the arm's reach at which the hand may be from the shoulder: level, and up."""
TILT_SHARE = 0.9
"""Of `max_tilt`, which a view may use."""
LEAST_GAIN = 0.02
"""The share of the targets' weight that makes a view worth taking."""
LIMIT_ROOM = 0.05
"""Radians that a view keeps from each joint's limits."""
HALVING_TRAVEL = 1.0
"""Metres of the arm's motion that halve the worth of a view."""
MOST_GLASS = 0.05
"""The chance of meeting glass on the way to a view."""


def plan_look(
    checker: ValidityChecker,
    start: np.ndarray,
    camera: CameraModel,
    transform_camera_to_tool: np.ndarray,
    targets: Targets,
    between: Callable[[], None],
) -> np.ndarray | None:
    """Waypoints through free space to the best view, with the object kept upright; None if no view
    that the arm can take is worth it. `between` is called now and then, and may raise."""
    chain = checker.chain
    up = unit(checker.voxel_map.transform_voxel_to_base[:3, 2])
    tool = chain.tool_pose(start)
    to_object = inverse(checker.held.grasp) @ transform_camera_to_tool
    poses = _object_poses(checker, tool @ checker.held.grasp, to_object[:3, 2], targets, up)
    ends = _configurations(checker, poses, start)
    views = chain.tool_pose(ends) @ transform_camera_to_tool
    gains = camera.sees(views, targets.points, checker.voxel_map) @ targets.weights
    travel = np.abs(ends - start) @ checker.carrying.levers
    order = np.argsort(-gains / (1 + travel / HALVING_TRAVEL))
    checker.most_glass = min(checker.settings.max_risk, MOST_GLASS)
    rrt = checker.routes_there(start, up)
    searches = SEARCHES
    for index in order[gains[order] > LEAST_GAIN * targets.weights.sum()][:TRIED]:
        between()
        end = ends[index]
        if not rrt.is_free(end[None]):
            continue
        route = rrt.simple(start, end, detours(rrt, start, end, (0.0, 0.1)))
        if route is None and searches:
            searches -= 1
            route = rrt.search(start, [end])
        if route is not None:
            return route
    return None


def suggest_view(
    checker: ValidityChecker, camera: CameraModel, eye: np.ndarray, targets: Targets
) -> np.ndarray:
    """The best pose of an upright camera at about the height of its `eye`, and near that place."""
    rng = np.random.default_rng(0)
    up = unit(checker.voxel_map.transform_voxel_to_base[:3, 2])
    shifts = rng.normal(0, 1, (SAMPLES // 4, 3)) * (0.35, 0.35, 0.05) @ basis_about(up).T
    shifts[: round(IN_PLACE * len(shifts))] = 0.0
    forwards = unit(_aims(targets, len(shifts), rng) - eye - shifts)
    poses = np.array(
        [
            rigid(basis_about(forward, np.cross(forward, up)), eye + shift)
            for forward, shift in zip(forwards, shifts, strict=True)
        ]
    )
    gains = camera.sees(poses, targets.points, checker.voxel_map) @ targets.weights
    return poses[np.argmax(gains / (1 + np.linalg.norm(shifts, axis=1) / HALVING_TRAVEL))]


def _configurations(checker: ValidityChecker, poses: np.ndarray, start: np.ndarray) -> np.ndarray:
    """(n, joints), near the start, for those of the object's poses at which the hand has room."""
    roomy = checker.chain.narrowed(LIMIT_ROOM)
    tools = poses @ inverse(checker.held.grasp)
    found = (
        roomy.solve(tool, start)
        for pose, tool in zip(poses, tools, strict=True)
        if checker.hand_fits(checker.carrying, pose, np.zeros(1))
    )
    return np.array([joints for joints in found if joints is not None]).reshape(-1, len(start))


def _aims(targets: Targets, count: int, rng: np.random.Generator) -> np.ndarray:
    chances = targets.weights / targets.weights.sum()
    return targets.points[rng.choice(len(chances), count, p=chances)]


def _object_poses(
    checker: ValidityChecker, now: np.ndarray, forward: np.ndarray, targets: Targets, up: np.ndarray
) -> np.ndarray:
    """Random poses of the held object, turned and tilted so that the camera faces a target, or a
    little beside it: the object itself is often in the middle of the picture.

    `forward` is the camera's axis in the object's frame.
    """
    rng = np.random.default_rng(0)
    chain = checker.chain
    level = rigid(basis_about(up), chain.offsets[0, :3, 3])
    to_level = inverse(level)
    aims = _aims(targets, SAMPLES, rng) @ to_level[:3, :3].T + to_level[:3, 3]
    bearings = np.arctan2(aims[:, 1], aims[:, 0]) + rng.uniform(-1.4, 1.4, SAMPLES)
    radii = chain.reach * rng.uniform(*RADII, SAMPLES)
    rises = chain.reach * rng.uniform(*RISES, SAMPLES)
    places = np.column_stack([radii * np.cos(bearings), radii * np.sin(bearings), rises])
    places[: round(IN_PLACE * SAMPLES)] = (to_level @ now)[:3, 3]
    x, y, z = (aims - places).T
    heading = np.arctan2(forward[1], forward[0])
    most = TILT_SHARE * checker.settings.max_tilt
    dips = np.arcsin(forward[2]) - np.arctan2(z - 0.15, np.hypot(x, y))
    angles = [
        np.arctan2(y, x) + rng.uniform(-0.45, 0.45, SAMPLES),
        (dips + rng.uniform(-0.25, 0.25, SAMPLES)).clip(-most, most),
        np.full(SAMPLES, -heading),
    ]
    poses = np.tile(np.eye(4), (SAMPLES, 1, 1))
    poses[:, :3, :3] = Rotation.from_euler("ZYZ", np.column_stack(angles)).as_matrix()
    poses[:, :3, 3] = places
    return level @ poses
