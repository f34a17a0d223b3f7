"""Any scan that the commands take."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.limits import check_readings
from clutter_perception.files.pcd import read_pcd
from clutter_perception.files.ply import read_ply
from clutter_perception.files.rgbd import read_rgbd
from clutter_perception.frame import Frame


def read_frame(path: Path, origin: np.ndarray | None = None) -> Frame:
    """Reads a scan from disk.

    Args:
        path: A `.pcd` or `.ply` cloud, or an RGB-D folder.
        origin: Where the sensor was, in metres in the cloud's frame, if the file has it wrong.

    Raises:
        InputError: The file cannot be used. The message says why.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist")
    reader = (
        read_rgbd
        if path.is_dir()
        else {".pcd": read_pcd, ".ply": read_ply}.get(path.suffix.lower())
    )
    if reader is None:
        raise InputError(f"{path} is not a .pcd file, a .ply file or an RGB-D folder")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    frame = reader(path) if origin is None else replace(reader(path), origin=origin)
    check_readings(frame, path)
    return frame
