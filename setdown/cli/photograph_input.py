"""Which paths are plain photographs, and reading them as a viewer shows them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from clutter_perception.errors import InputError
from clutter_perception.files.images import is_eight_bit
from clutter_perception.files.rgbd_files import is_rgbd_folder

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".avif", ".heic", ".heif")
LONGEST_SIDE = 1280
"""Pixels to which a larger photograph is reduced."""
SHORTEST_SIDE = 32


def find_photographs(path: Path) -> list[Path]:
    """The photograph that the path names, or those in its folder; none if it is something else."""
    if not path.is_dir():
        return [path] if _is_photograph(path) else []
    files = sorted(path.iterdir())
    # An RGB-D view that has lost its depth must be reported, and not pass for photographs.
    if is_rgbd_folder(path) or any(one.suffix.lower() in (".yaml", ".yml") for one in files):
        return []
    return [one for one in files if _is_photograph(one) and one.stem.lower() != "mask"]


def read_photograph(path: Path) -> tuple[np.ndarray, float]:
    """uint8 RGB, turned upright as its EXIF says; and its pixels along one of the file's."""
    try:
        with Image.open(path) as stored:
            longest = max(stored.size)
            stored.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            upright = (ImageOps.exif_transpose(stored) or stored).convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        if path.suffix.lower() in (".heic", ".heif"):
            raise InputError(f"{path} is HEIC, which cannot be read: export it as JPEG") from error
        cause = (
            "its format is unknown" if isinstance(error, Image.UnidentifiedImageError) else error
        )
        raise InputError(f"{path} is not a readable image: {cause}") from error
    if min(upright.size) < SHORTEST_SIDE:
        raise InputError(f"{path} is only {upright.width}x{upright.height} pixels")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return np.array(on_white.convert("RGB")), max(upright.size) / longest


def _is_photograph(path: Path) -> bool:
    """A PNG of 16 bits is a depth image."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or not path.is_file() or path.name.startswith("."):
        return False
    return suffix != ".png" or is_eight_bit(path)
