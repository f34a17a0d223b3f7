"""A folder with `rgb.png` (or `.jpg`), `depth.png` and `camera.yaml`."""

from pathlib import Path

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.camera_info import read_camera
from clutter_perception.files.images import read_color, read_grey
from clutter_perception.frame import Frame

NO_READING = 65535
"""Beside 0, what some drivers write for a pixel that is out of range."""


def read_rgbd(folder: Path) -> Frame:
    files = {path.name.lower(): path for path in folder.iterdir()}

    def find(*names: str) -> Path:
        for name in names:
            if name in files:
                return files[name]
        raise InputError(
            f"{folder} has no {names[0]}; an RGB-D folder holds rgb.png, depth.png and camera.yaml"
        )

    depth_path = find("depth.png")
    depth = read_grey(depth_path)
    if depth.dtype != np.uint16:
        raise InputError(
            f"{depth_path} must hold 16-bit millimetres, but its pixels are {depth.dtype}"
        )
    image = read_color(find("rgb.png", "rgb.jpg", "rgb.jpeg"))
    if image.shape[:2] != depth.shape:
        raise InputError(
            f"{folder}: the colour image is {image.shape[1]}x{image.shape[0]} and the depth image "
            f"{depth.shape[1]}x{depth.shape[0]}; they must be registered, pixel for pixel"
        )
    metres = np.where(depth == NO_READING, 0, depth).astype(np.float32) / 1000
    return Frame.from_depth(metres, image, read_camera(find("camera.yaml", "camera.yml")))
