"""The `pose.txt` that places a view in the world."""

from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import rigid

FARTHEST = 1e7
"""Metres from the world's origin, which is more than any map projection needs."""


def read_view_pose(view: Path) -> np.ndarray:
    """`transform_camera_to_world` of a view: a folder, or a file in one, with a `pose.txt`."""
    path = (view if view.is_dir() else view.parent) / "pose.txt"
    if not path.is_file():
        raise InputError(f"{path} is missing: each of several views needs its 4 x 4 pose")
    try:
        lines = path.read_text(encoding="utf-8-sig").translate(str.maketrans(",;[]", "    "))
        matrix = np.loadtxt(lines.splitlines() or ["0"], ndmin=2)
    except ValueError as error:
        raise InputError(f"{path} is not four rows of four numbers in UTF-8") from error
    if matrix.shape not in ((4, 4), (3, 4)) or not (np.abs(matrix) < FARTHEST).all():
        raise InputError(f"{path} is not four rows of four finite numbers")
    if len(matrix) == 4 and not np.allclose(matrix[3], (0, 0, 0, 1), atol=1e-4):
        raise InputError(f"the last row of {path} is not 0 0 0 1; is it written by columns?")
    left, scales, right = np.linalg.svd(matrix[:3, :3])
    if np.abs(scales - 1).max() > 0.02 or np.linalg.det(matrix[:3, :3]) < 0:
        raise InputError(f"{path} is no rigid pose: it scales or mirrors")
    return rigid(left @ right, matrix[:3, 3])
