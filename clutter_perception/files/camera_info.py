"""Camera calibration files, as ROS, OpenCV, Open3D, cameras' own tools and data sets write them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError, naming
from clutter_perception.files.entries import MATRIX, read_entries

# Names are compared in lower case, with nothing but their letters and digits.
EITHER_ORDER = "intrinsicmatrix"
"""Open3D and MATLAB write this one by columns, and others by rows."""
MATRIX_NAMES = (
    *("cameramatrix", "k", "camk", EITHER_ORDER, "intrinsics", "intrinsic"),
    *("cameraintrinsics", "intrinsicsmatrix", "mtx", MATRIX),
)
PROJECTION_NAMES = ("projectionmatrix", "p")
PART_NAMES = (("fx",), ("fy",), ("cx", "ppx", "xoffset"), ("cy", "ppy", "yoffset"))
SIZE_NAMES = (("imagewidth", "width", "w", "imgwidth"), ("imageheight", "height", "h", "imgheight"))
DISTORTION_NAMES = (
    *("distortioncoefficients", "d", "distortion", "distortioncoeffs"),
    *("distcoeffs", "distcoeff", "coeffs", "dist"),
)
COEFFICIENT_NAMES = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
SCALE_NAMES = ("depthscale", "depthunits", "depthunit", "factordepth", "depthmapfactor")
MOST_NUMBERS = 16

Entries = dict[str, Any]


@dataclass(frozen=True)
class Intrinsics:
    camera: Camera
    depth_scale: float
    """The metres in one unit of an integer depth image, or 0 if the file does not say."""


def read_camera(path: Path) -> Camera:
    """The camera of a file that gives its image size."""
    with naming(path):
        return find_intrinsics(read_entries(path)).camera


def find_intrinsics(
    content: Mapping[Any, Any], size: tuple[int, int] | None = None, entry: str = "", view: str = ""
) -> Intrinsics:
    """The camera among a file's entries.

    Args:
        content: The entries, as `read_entries` gives them.
        size: The image's width and height, for a file that leaves them out.
        entry: Which of several cameras the user chose.
        view: The image's number, for a file that has a camera for each.
    """
    outer = _plain(content)
    if _has_camera(outer) and not entry:
        return _read(outer, size)
    groups = {
        str(name): _plain(value) for name, value in content.items() if isinstance(value, Mapping)
    }
    groups = {name: group for name, group in groups.items() if _has_camera(group)}
    if not groups:
        raise InputError("camera_matrix is missing, and so are K, intrinsic_matrix and fx fy cx cy")
    is_numbered = view and all(name.isdecimal() for name in groups)
    chosen = [
        group
        for name, group in groups.items()
        if (name == entry if entry else not is_numbered or name.lstrip("0") == view.lstrip("0"))
    ]
    cameras = {_read(outer | group, size) for group in chosen}
    if len(cameras) != 1:
        raise InputError(
            "say with --camera-entry which of its cameras both images are registered to: "
            + ", ".join(list(groups)[:10])
        )
    return cameras.pop()


def _plain(content: Mapping[Any, Any]) -> Entries:
    return {
        "".join(filter(str.isalnum, str(name).lower().removeprefix("camera."))): value
        for name, value in content.items()
    }


def _name_of(entries: Entries, names: tuple[str, ...]) -> str:
    """The first of the names that holds numbers, rather than more entries; or nothing."""
    return next(
        (
            name
            for name in names
            if name in entries
            and (not isinstance(entries[name], Mapping) or "data" in entries[name])
        ),
        "",
    )


def _has_camera(entries: Entries) -> bool:
    has_parts = all(_name_of(entries, names) for names in PART_NAMES)
    return has_parts or bool(_name_of(entries, MATRIX_NAMES + PROJECTION_NAMES))


def _read(entries: Entries, size: tuple[int, int] | None) -> Intrinsics:
    if all(_name_of(entries, names) for names in SIZE_NAMES):
        width, height = (int(_number(entries, names)) for names in SIZE_NAMES)
    elif size is None:
        raise InputError("image_width or image_height is missing")
    else:
        width, height = size
    model = entries.get("distortionmodel") or entries.get("model")
    camera = Camera.from_matrix(
        _matrix(entries),
        width,
        height,
        _distortion(entries),
        model if isinstance(model, str) else "",
    )
    return Intrinsics(camera, _depth_scale(entries))


def _matrix(entries: Entries) -> np.ndarray:
    name = _name_of(entries, MATRIX_NAMES)
    projection = _name_of(entries, PROJECTION_NAMES)
    if name:
        numbers = _numbers(entries, name)
    elif projection:
        return _numbers(entries, projection)
    else:
        numbers = np.array([_number(entries, names) for names in PART_NAMES])
    if len(numbers) == 4:
        fx, fy, cx, cy = numbers
        return np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1])
    if len(numbers) == 9 and numbers[0] in (0, 1) and projection:
        return _numbers(entries, projection)  # a camera that has only rectified images
    if len(numbers) == 9 and name == EITHER_ORDER and numbers[6:8].any():
        return numbers.reshape(3, 3).T
    return numbers


def _distortion(entries: Entries) -> np.ndarray:
    if name := _name_of(entries, DISTORTION_NAMES):
        return _numbers(entries, name)
    if "k1" not in entries or "p1" not in entries:
        return np.zeros(0)
    return np.array(
        [_number(entries, (name,)) if name in entries else 0 for name in COEFFICIENT_NAMES]
    )


def _depth_scale(entries: Entries) -> float:
    """Tools mean three things by it, which are far enough apart to tell."""
    stated = _number(entries, SCALE_NAMES) if _name_of(entries, SCALE_NAMES) else 0
    if 0 < stated < 0.01:  # metres in a unit, as RealSense has it
        return stated
    if 0.01 < stated <= 10:  # millimetres in a unit, as BOP has it
        return stated / 1000
    return 1 / stated if 100 <= stated <= 1e6 else 0.0  # units in a metre, as Open3D has it


def _number(entries: Entries, names: tuple[str, ...]) -> float:
    name = _name_of(entries, names)
    numbers = _numbers(entries, name)
    if len(numbers) != 1:
        raise InputError(f"{name} holds {len(numbers)} numbers, but must hold one")
    return float(numbers[0])


def _numbers(entries: Entries, name: str) -> np.ndarray:
    """Flattened."""
    value = entries[name]
    value = value["data"] if isinstance(value, Mapping) else value
    if _is_immense(value):
        raise InputError(f"{name} holds more than {MOST_NUMBERS} numbers")
    try:
        numbers = np.array(value, dtype=float).ravel()
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error
    if not (np.abs(numbers) < 1e9).all():
        raise InputError(f"{name} is blank, or holds a value that is not a finite number")
    return numbers


def _is_immense(value: Any, levels: int = 3) -> bool:
    """YAML's aliases let a few lines stand for lists of any size."""
    if not isinstance(value, list):
        return False
    if levels == 0 or len(value) > MOST_NUMBERS:
        return True
    return any(_is_immense(item, levels - 1) for item in value)
