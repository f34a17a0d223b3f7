"""Any scan that the commands take."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError, naming
from clutter_perception.files.limits import check_readings
from clutter_perception.files.pcd import read_pcd
from clutter_perception.files.ply import read_ply
from clutter_perception.files.rgbd import read_rgbd, read_rgbd_archive
from clutter_perception.files.rgbd_files import DEPTH, RgbdSettings
from clutter_perception.frame import Frame
from clutter_perception.plausibility import ScanSettings, check_scan
from clutter_perception.plausibility.viewpoint import as_one_view, choose_viewpoint
from clutter_perception.settings import Choices, Settings

CLOUD_READERS = {".pcd": read_pcd, ".ply": read_ply}


def read_frame(path: Path | str, origin: np.ndarray | None = None, *settings: Settings) -> Frame:
    """Reads a scan from disk, and checks that it can be one view of furniture in metres.

    Args:
        path: A `.pcd` or `.ply` cloud, an RGB-D folder or its depth image, or an `.npz`.
        origin: Where the sensor was, in metres in the cloud's frame, if the file has it wrong.
        settings: Any of `ScanSettings` and `RgbdSettings`.

    Raises:
        InputError: The scan cannot be used. The message says why.
    """
    path = Path(path)
    choices = Choices(*settings)
    stated = choices[ScanSettings]
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty")
    with naming(path):
        if path.is_dir() or suffix in DEPTH.suffixes:
            frame, stated = read_rgbd(path, stated, choices[RgbdSettings])
        elif suffix == ".npz":
            frame, stated = read_rgbd_archive(path, stated, choices[RgbdSettings])
        elif suffix in CLOUD_READERS:
            frame = stated.corrected_cloud(CLOUD_READERS[suffix](path))
        else:
            raise InputError(
                f"{path} is not a .pcd file, a .ply file, an .npz, a depth image or an RGB-D folder"
            )
        if origin is not None:
            frame = replace(frame, origin=origin)
        check_readings(frame, path)
        if frame.photo is None:
            frame = choose_viewpoint(frame) if origin is None else as_one_view(frame)
        check_scan(frame, stated, is_origin_known=True)
    return frame
