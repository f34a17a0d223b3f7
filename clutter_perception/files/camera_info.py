"""Camera calibration files."""

from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.yaml_file import read_yaml


def read_camera(path: Path) -> Camera:
    """The camera of a ROS calibration file, or of a `CameraInfo` message echoed to a file."""
    entries = {str(name).lower(): value for name, value in read_yaml(path).items()}
    try:
        width, height = (
            int(_numbers(entries, (f"image_{side}", side), 1)[0]) for side in ("width", "height")
        )
        fx, _, cx, _, fy, cy, *_ = _numbers(entries, ("camera_matrix", "k"), 9)
        lens_names = ("distortion_coefficients", "d")
        distortion = _numbers(entries, lens_names) if entries.keys() & lens_names else ()
        return Camera(
            width,
            height,
            fx,
            fy,
            cx,
            cy,
            distortion,
            str(entries.get("distortion_model") or "plumb_bob"),
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _numbers(
    entries: dict[str, Any], names: tuple[str, str], count: int | None = None
) -> tuple[float, ...]:
    name = next((name for name in names if name in entries), None)
    if name is None:
        raise InputError(f"{names[0]} is missing")
    value = entries[name]
    try:
        numbers = np.array(
            value.get("data") if isinstance(value, dict) else value, dtype=float
        ).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} is blank, or holds a value that is not a finite number")
    if count is not None and len(numbers) != count:
        raise InputError(f"{name} holds {len(numbers)} numbers, but must hold {count}")
    return tuple(numbers.tolist())
