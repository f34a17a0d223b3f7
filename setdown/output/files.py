"""Writing the files of `--out`."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clutter_perception.files.atomic import replacing


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as stream:
        stream.write(json.dumps(content, indent=1, allow_nan=False).encode() + b"\n")


def write_array(path: Path, array: np.ndarray) -> None:
    with replacing(path) as stream:
        np.save(stream, array)


def write_picture(path: Path, image: np.ndarray) -> None:
    """An RGB image, in the format that the name ends in."""
    with replacing(path) as stream:
        stream.write(cv2.imencode(path.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes())
