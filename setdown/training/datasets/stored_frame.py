"""A frame in one file, beside the picture on which it is labelled."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.files.arrays import ArrayFormat
from clutter_perception.frame import Frame, Photo

FORMAT = ArrayFormat("setdown-frame", 1, "a frame from 'setdown export'")
ARRAYS = ("points", "colors", "intensity", "origin", "up", "pixels")


def save_frame(
    path: Path, frame: Frame, label_pixels: np.ndarray, picture_shape: tuple[int, ...]
) -> None:
    """`label_pixels` (*shape, 2) is each point's column and row in the picture, NaN if it is not
    shown."""
    entries: dict[str, Any] = {name: getattr(frame, name) for name in (*ARRAYS, "floor_level")}
    entries |= {"label_pixels": label_pixels, "picture_shape": picture_shape}
    if frame.photo is not None:
        entries |= {
            "image": frame.photo.image,
            "transform_cloud_to_camera": frame.photo.transform_cloud_to_camera,
        }
        entries |= {f"camera.{name}": value for name, value in asdict(frame.photo.camera).items()}
    FORMAT.write(path, {name: value for name, value in entries.items() if value is not None})


def load_frame(path: Path) -> tuple[Frame, np.ndarray, tuple[int, int]]:
    """What `save_frame` was given."""
    with FORMAT.reading(path) as stored:
        floor_level = float(stored["floor_level"]) if "floor_level" in stored else None
        arrays: dict[str, Any] = {name: stored[name] for name in ARRAYS if name in stored}
        rows, columns = stored["picture_shape"].tolist()
        return (
            Frame(**arrays, floor_level=floor_level, photo=_photo(stored)),
            stored["label_pixels"],
            (rows, columns),
        )


def _photo(stored: dict[str, np.ndarray]) -> Photo | None:
    if "image" not in stored:
        return None
    lens = {
        name.removeprefix("camera."): stored[name].tolist()
        for name in stored
        if name.startswith("camera.")
    }
    camera = Camera(**{**lens, "distortion": tuple(lens["distortion"])})
    return Photo(stored["image"], camera, stored["transform_cloud_to_camera"])
