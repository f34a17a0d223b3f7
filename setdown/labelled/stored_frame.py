"""A frame in one file, beside the picture on which it is labelled."""

import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from clutter_perception.frame import Frame, Photo

FORMAT, VERSION = "setdown-frame", 1
ARRAYS = ("points", "colors", "intensity", "origin", "up", "pixels")


def save_frame(path: Path, frame: Frame, label_pixels: np.ndarray, picture_shape: tuple[int, ...]) -> None:
    """`label_pixels` (*shape, 2) is each point's column and row in the picture, NaN if it is not shown."""
    entries: dict[str, Any] = {name: getattr(frame, name) for name in (*ARRAYS, "floor_level")}
    entries |= {"format": FORMAT, "version": VERSION, "label_pixels": label_pixels, "picture_shape": picture_shape}
    if frame.photo is not None:
        entries |= {"image": frame.photo.image, "transform_cloud_to_camera": frame.photo.transform_cloud_to_camera}
        entries |= {f"camera.{name}": value for name, value in asdict(frame.photo.camera).items()}
    with replacing(path) as stream:
        np.savez_compressed(stream, **{name: value for name, value in entries.items() if value is not None})


def load_frame(path: Path) -> tuple[Frame, np.ndarray, tuple[int, int]]:
    """What `save_frame` was given."""
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            stored = dict(file)
        if str(stored.get("format")) != FORMAT:
            raise InputError(f"{path} is not a frame from 'setdown export'")
        if stored["version"] != VERSION:
            raise InputError(f"{path} has format version {stored['version']}, but this Setdown reads {VERSION}")
        floor_level = float(stored["floor_level"]) if "floor_level" in stored else None
        arrays: dict[str, Any] = {name: stored[name] for name in ARRAYS if name in stored}
        rows, columns = stored["picture_shape"].tolist()
        return Frame(**arrays, floor_level=floor_level, photo=_photo(stored)), stored["label_pixels"], (rows, columns)
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _photo(stored: dict[str, np.ndarray]) -> Photo | None:
    if "image" not in stored:
        return None
    lens = {name.removeprefix("camera."): stored[name].tolist() for name in stored if name.startswith("camera.")}
    camera = Camera(**{**lens, "distortion": tuple(lens["distortion"])})
    return Photo(stored["image"], camera, stored["transform_cloud_to_camera"])
