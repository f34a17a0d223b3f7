"""Rigid transforms as 4x4 arrays. `transform_a_to_b` takes coordinates in frame a to frame b."""

import math

import numpy as np
from numpy.typing import ArrayLike

IDENTITY = np.eye(4)
"""Copying it is five times quicker than making one."""


def unit(vector: ArrayLike) -> np.ndarray:
    """The vector, or each along the last axis, scaled to length 1."""
    array = np.asarray(vector, dtype=float)
    return array / np.linalg.norm(array, axis=-1, keepdims=True)


def rigid(
    rotation: ArrayLike | None = None, translation: ArrayLike = (0.0, 0.0, 0.0)
) -> np.ndarray:
    """A 4x4 rigid transform.

    Args:
        rotation: A 3x3 rotation matrix; none by default.
        translation: x, y and z in metres.
    """
    transform = IDENTITY.copy()
    if rotation is not None:
        transform[:3, :3] = rotation
    transform[:3, 3] = translation
    return transform


def inverse(transform: np.ndarray) -> np.ndarray:
    """The rigid transform that undoes this one: b to a, for a to b."""
    return rigid(transform[:3, :3].T, -transform[:3, :3].T @ transform[:3, 3])


def transform_points(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Takes points from frame a to frame b. float32 stays float32.

    Args:
        transform: The 4x4 `transform_a_to_b`.
        points: (..., 3), in metres.
    """
    matrix = transform.astype(np.result_type(points.dtype, np.float32))
    return (points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]).reshape(points.shape)


def move_spheres(transform: np.ndarray, spheres: np.ndarray) -> np.ndarray:
    """As `transform_points`, for rows of x, y, z and radius."""
    return np.column_stack([transform_points(transform, spheres[:, :3]), spheres[:, 3]])


def basis_about(z_axis: np.ndarray, toward: np.ndarray | None = None) -> np.ndarray:
    """A rotation whose third column is the unit `z_axis` and whose first leans `toward` a
    direction, if it can."""
    x_axis = np.zeros(3) if toward is None else toward - (toward @ z_axis) * z_axis
    if math.hypot(*x_axis) < 1e-6:
        x_axis = _cross(np.eye(3)[np.abs(z_axis).argmin()], z_axis)
    x_axis = np.asarray(x_axis, float) / math.hypot(*x_axis)
    return np.array([x_axis, _cross(z_axis, x_axis), z_axis]).T.copy()


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.cross` is slow for a single pair."""
    (a, b, c) = first.tolist()
    (x, y, z) = second.tolist()
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x])
