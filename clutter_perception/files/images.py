"""Image files. The pixels are taken as stored: a rotation noted in EXIF would part them from their
depth."""

from pathlib import Path

import numpy as np
from PIL import Image

from clutter_perception.errors import InputError
from clutter_perception.files.limits import check_point_count


def read_color(path: Path) -> np.ndarray:
    """uint8 RGB, (height, width, 3)."""
    image = _load(path)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    return np.array(image.convert("RGB"))


def read_grey(path: Path) -> np.ndarray:
    """One number a pixel, as stored: 8 or 16 bits, or a palette's indices. Grey saved as RGB is
    grey."""
    image = _load(path)
    if image.mode == "1" or len(image.getbands()) > 1:
        channels = np.array(image.convert("RGB"))
        if (channels != channels[..., :1]).any():
            raise InputError(f"{path} is a colour image, but must be grey")
        return channels[..., 0]
    return np.array(image).astype(np.uint16) if image.mode.startswith("I") else np.array(image)


def _load(path: Path) -> Image.Image:
    with path.open("rb") as stream:
        try:
            image = Image.open(stream)
            check_point_count(image.width * image.height, path)
            image.load()
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            cause = (
                "its format is unknown"
                if isinstance(error, Image.UnidentifiedImageError)
                else error
            )
            raise InputError(f"{path} is not a readable image: {cause}") from error
    return image
