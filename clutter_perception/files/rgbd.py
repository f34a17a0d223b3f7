"""One RGB-D view, from three files or from one `.npz`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError, naming
from clutter_perception.files.camera_info import Intrinsics, find_intrinsics
from clutter_perception.files.entries import read_entries
from clutter_perception.files.images import read_depth, read_registered_color
from clutter_perception.files.limits import check_point_count
from clutter_perception.files.numpy_file import read_npz
from clutter_perception.files.rgbd_files import (
    COLOR,
    DEPTH,
    RgbdSettings,
    find_rgbd_files,
    view_number,
)
from clutter_perception.frame import Frame
from clutter_perception.pixels import as_depth, as_rgb, is_in_metres
from clutter_perception.plausibility import ScanSettings

View = tuple[Frame, ScanSettings]
"""A frame, and what the user and the files together state about it."""


def read_rgbd(path: Path, settings: ScanSettings, named: RgbdSettings) -> View:
    """`path` is a folder, or the depth image."""
    files = find_rgbd_files(path, named)
    with naming(files.depth):
        depth = as_depth(read_depth(files.depth))
        check_point_count(depth.size, files.depth)
    with naming(files.color):
        image = read_registered_color(files.color, depth.shape, named.exif)
    with naming(files.camera):
        intrinsics = find_intrinsics(
            read_entries(files.camera), _size(depth), named.camera_entry, view_number(files.depth)
        )
        return _view(depth, image, intrinsics, settings)


def read_rgbd_archive(path: Path, settings: ScanSettings, named: RgbdSettings) -> View:
    """Its arrays are found by their names, as a folder's files are."""
    arrays = read_npz(path)
    images = {name: array for name, array in arrays.items() if array.ndim >= 2}
    depths = [name for name in images if DEPTH.is_named(name)]
    colors = [name for name in images if COLOR.is_named(name) or name.lower() == "bgr"]
    if len(depths) != 1 or len(colors) != 1:
        raise InputError(
            f"{path} must hold one depth and one rgb image, but has {', '.join(arrays) or 'nothing'}"
        )
    depth = as_depth(images[depths[0]])
    check_point_count(depth.size, path)
    image = as_rgb(images[colors[0]], depth.shape)
    if "bgr" in colors[0].lower():
        image = np.ascontiguousarray(image[..., ::-1])
    entries = read_entries(Path(named.camera)) if named.camera else arrays
    return _view(depth, image, find_intrinsics(entries, _size(depth), named.camera_entry), settings)


def _size(depth: np.ndarray) -> tuple[int, int]:
    return depth.shape[1], depth.shape[0]


def _view(
    depth: np.ndarray, image: np.ndarray, intrinsics: Intrinsics, settings: ScanSettings
) -> View:
    if not settings.depth_scale and not is_in_metres(depth):
        settings = replace(settings, depth_scale=intrinsics.depth_scale)
    frame = Frame.from_depth(depth, image, intrinsics.camera, settings.metres_per_unit)
    intrinsics.camera.check_fits_image(settings.off_center)
    return settings.corrected_depth(frame), settings
