"""Cutting the robot out of a scan, so that its own arm is not clutter."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.geometry import move_spheres

if TYPE_CHECKING:  # A plan from a file has no robot, and need not wait for Pinocchio.
    from clutter_perception.robot.description import Robot

PADDING = 0.025
"""Metres around the robot within which a reading is taken for the robot: range noise plus
calibration error."""
HOUSING = 0.06
"""A sphere within this many metres of the sensor is its own housing, which the sensor looks out
of."""
VEIL = 0.03
"""Radians beside the robot's outline within which a ray may have grazed it."""
BINS = 64
"""Along each axis of the grid in which unit directions are sorted."""


def robot_spheres(robot: "Robot", transforms_link_to_cloud: Mapping[str, np.ndarray]) -> np.ndarray:
    """The (x, y, z, radius) of the spheres of the links that are given."""
    links = [link for link in robot.spheres if link in transforms_link_to_cloud]
    moved = [move_spheres(transforms_link_to_cloud[link], robot.spheres[link]) for link in links]
    return np.concatenate([np.empty((0, 4)), *moved])


def on_robot(
    points: np.ndarray, origin: np.ndarray, spheres: np.ndarray, padding: float = PADDING
) -> np.ndarray:
    """Which points (..., 3) are readings of the spheres.

    Range errors run along the ray, so those are the points around the spheres, those a little
    before them, and all behind them: the veil that a beam leaves at an edge.
    """
    relative = np.column_stack([spheres[:, :3] - origin, spheres[:, 3]]).astype(float)
    rays = np.ascontiguousarray(points.reshape(-1, 3), dtype=np.float32)
    eye = np.asarray(origin, np.float32)
    bins, directions = _sort_directions(rays, eye)
    starts, listed = _list_cones(directions, _cones(relative, padding))
    return _on_spheres(rays, eye, bins, starts, listed, relative, padding).reshape(
        points.shape[:-1]
    )


def cut_out(frame: Frame, spheres: np.ndarray, padding: float = PADDING) -> Frame:
    """The frame with no reading where it saw the spheres."""
    cut = on_robot(frame.points, frame.origin, spheres, padding)
    points = np.where(cut[..., None], np.float32(np.nan), frame.points)
    return replace(frame, points=points, masks=np.vstack([frame.masks, spheres]))


def _cones(spheres: np.ndarray, padding: float) -> np.ndarray:
    """Each sphere's direction, and how far from it a bin's middle can be if one of its rays comes
    within `padding`."""
    distances = np.linalg.norm(spheres[:, :3], axis=1) + 1e-9
    sines = (spheres[:, 3] + padding) / distances
    chords = np.where(sines < 1, 2 * np.sin(np.arcsin(np.minimum(sines, 1)) / 2), 2.0)
    return np.column_stack([spheres[:, :3] / distances[:, None], chords + 1.01 * np.sqrt(3) / BINS])


@kernel
def _list_cones(middles: np.ndarray, cones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each bin's list starts, and the lists of the cones that each bin meets."""
    starts = np.zeros(len(middles) + 1, np.int64)
    listed = []
    for index in range(len(middles)):
        x, y, z = middles[index]
        for one in range(len(cones)):
            if (x - cones[one, 0]) ** 2 + (y - cones[one, 1]) ** 2 + (
                z - cones[one, 2]
            ) ** 2 < cones[one, 3] ** 2:
                listed.append(one)
        starts[index + 1] = len(listed)
    return starts, np.array(listed)


@kernel
def _sort_directions(points: np.ndarray, eye: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's bin, or -1 for no reading; and the middles of the bins that are in use."""
    side = BINS + 1
    half = np.float32(BINS / 2)
    numbers = np.full((side, side, side), -1, np.int32)
    bins = np.full(len(points), -1, np.int32)
    middles = np.empty((6 * side * side, 3))
    count = 0
    for index in range(len(points)):
        x = points[index, 0] - eye[0]
        y = points[index, 1] - eye[1]
        z = points[index, 2] - eye[2]
        length = np.sqrt(x * x + y * y + z * z)
        if 1e-6 < length < np.inf:
            scale = half / length
            i = int(x * scale + half)
            j = int(y * scale + half)
            k = int(z * scale + half)
            if numbers[i, j, k] < 0:
                numbers[i, j, k] = count
                middles[count] = (i + 0.5) / half - 1, (j + 0.5) / half - 1, (k + 0.5) / half - 1
                count += 1
            bins[index] = numbers[i, j, k]
    return bins, middles[:count]


@kernel
def _on_spheres(
    points: np.ndarray,
    eye: np.ndarray,
    bins: np.ndarray,
    starts: np.ndarray,
    listed: np.ndarray,
    spheres: np.ndarray,
    padding: float,
) -> np.ndarray:
    """The spheres are relative to the eye. Each ray is tried only against those that are listed for
    its bin."""
    found = np.zeros(len(points), np.bool_)
    for index in range(len(points)):
        if bins[index] < 0 or starts[bins[index]] == starts[bins[index] + 1]:
            continue
        x = points[index, 0] - eye[0]
        y = points[index, 1] - eye[1]
        z = points[index, 2] - eye[2]
        length = np.sqrt(x * x + y * y + z * z)
        x = x / length
        y = y / length
        z = z / length
        for one in listed[starts[bins[index]] : starts[bins[index] + 1]]:
            along = x * spheres[one, 0] + y * spheres[one, 1] + z * spheres[one, 2]
            squared = spheres[one, 0] ** 2 + spheres[one, 1] ** 2 + spheres[one, 2] ** 2
            aside = squared - along**2
            radius = spheres[one, 3]
            aimed = (
                along > 0
                and aside < (radius + min(padding / 2, VEIL * along)) ** 2
                and squared > (radius + HOUSING) ** 2
            )
            reaches = length > along - radius - 2 * padding
            if (aimed and reaches) or aside + (length - along) ** 2 < (radius + padding) ** 2:
                found[index] = True
                break
    return found
