"""Cutting the robot out of a scan, so that its own arm is not clutter."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.robot.description import Robot, move_spheres

PADDING = 0.025
"""Metres around the robot within which a reading is taken for the robot: range noise plus calibration error."""
HOUSING = 0.06
"""A sphere within this many metres of the sensor is its own housing, which the sensor looks out of."""
GROUP = 48


def robot_spheres(robot: Robot, transforms_link_to_cloud: Mapping[str, np.ndarray]) -> np.ndarray:
    """The (x, y, z, radius) of the spheres of the links that are given."""
    links = [link for link in robot.spheres if link in transforms_link_to_cloud]
    moved = [move_spheres(transforms_link_to_cloud[link], robot.spheres[link]) for link in links]
    return np.concatenate([np.empty((0, 4)), *moved])


def on_robot(points: np.ndarray, origin: np.ndarray, spheres: np.ndarray, padding: float = PADDING) -> np.ndarray:
    """Which points (..., 3) are readings of the spheres.

    Range errors run along the ray, so those are the points around the spheres, those a little before them, and all
    behind them: the veil that a beam leaves at an edge.
    """
    relative = np.column_stack([spheres[:, :3] - origin, spheres[:, 3]]).astype(float)
    groups = [relative[start : start + GROUP] for start in range(0, len(relative), GROUP)]
    bounds = np.array([_bound(group) for group in groups]).reshape(-1, 4)
    rays = np.ascontiguousarray(points.reshape(-1, 3) - origin.astype(np.float32), dtype=np.float32)
    return _on_spheres(rays, relative, bounds, padding).reshape(points.shape[:-1])


def cut_out(frame: Frame, spheres: np.ndarray, padding: float = PADDING) -> Frame:
    """The frame with no reading where it saw the spheres."""
    cut = on_robot(frame.points, frame.origin, spheres, padding)
    return replace(frame, points=np.where(cut[..., None], np.float32(np.nan), frame.points))


def _bound(spheres: np.ndarray) -> np.ndarray:
    centre = spheres[:, :3].mean(axis=0)
    return np.append(centre, (np.linalg.norm(spheres[:, :3] - centre, axis=1) + spheres[:, 3]).max())


@kernel
def _on_spheres(rays: np.ndarray, spheres: np.ndarray, bounds: np.ndarray, padding: float) -> np.ndarray:
    found = np.zeros(len(rays), np.bool_)
    for index in range(len(rays)):
        length = np.sqrt(rays[index, 0] ** 2 + rays[index, 1] ** 2 + rays[index, 2] ** 2)
        if not length > 0:
            continue
        x, y, z = rays[index, 0] / length, rays[index, 1] / length, rays[index, 2] / length
        for group in range(len(bounds)):
            along = min(max(x * bounds[group, 0] + y * bounds[group, 1] + z * bounds[group, 2], 0.0), length)
            aside = (bounds[group, 0] - along * x) ** 2 + (bounds[group, 1] - along * y) ** 2
            if found[index] or aside + (bounds[group, 2] - along * z) ** 2 > (bounds[group, 3] + 3 * padding) ** 2:
                continue
            for one in range(GROUP * group, min(GROUP * (group + 1), len(spheres))):
                along = x * spheres[one, 0] + y * spheres[one, 1] + z * spheres[one, 2]
                squared = spheres[one, 0] ** 2 + spheres[one, 1] ** 2 + spheres[one, 2] ** 2
                aside, radius = squared - along**2, spheres[one, 3]
                aimed = along > 0 and aside < (radius + padding / 2) ** 2 and squared > (radius + HOUSING) ** 2
                reaches = length > along - radius - 2 * padding
                if (aimed and reaches) or aside + (length - along) ** 2 < (radius + padding) ** 2:
                    found[index] = True
                    break
    return found
