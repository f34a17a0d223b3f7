"""Any scan that the commands take."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.pcd import read_pcd
from clutter_perception.files.ply import read_ply
from clutter_perception.files.rgbd import read_rgbd
from clutter_perception.frame import Frame

FARTHEST_MEDIAN = 25.0
"""Metres. No indoor scan lies mostly beyond this, and every scan in millimetres does."""


def read_frame(path: Path, origin: np.ndarray | None = None) -> Frame:
    """A `.pcd` or `.ply` cloud, or an RGB-D folder. `origin` is where the sensor was, if the file has it wrong."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    reader = read_rgbd if path.is_dir() else {".pcd": read_pcd, ".ply": read_ply}.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path} is not a .pcd file, a .ply file or an RGB-D folder")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    frame = reader(path) if origin is None else replace(reader(path), origin=origin)
    _check_readings(frame, path)
    return frame


def _check_readings(frame: Frame, path: Path) -> None:
    points = frame.points.reshape(-1, 3)
    readings = np.flatnonzero(np.isfinite(points[:, 0]))
    if len(readings) == 0:
        raise InputError(f"{path} holds no valid reading: every point is NaN, infinite or zero")
    distance = np.median(np.linalg.norm(points[readings[:: 1 + len(readings) // 5000]] - frame.origin, axis=1))
    if distance > FARTHEST_MEDIAN:
        raise InputError(
            f"{path} seems to be in millimetres or centimetres: half its points are over {distance:.0f} "
            "from the sensor, and Setdown takes metres"
        )
