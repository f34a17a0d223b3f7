"""Image files."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from clutter_perception.errors import InputError
from clutter_perception.files.limits import check_point_count
from clutter_perception.files.numpy_file import read_npy
from clutter_perception.pixels import as_rgb


def read_color(path: Path) -> np.ndarray:
    """uint8 RGB, (height, width, 3), as the pixels are stored."""
    return _rgb(_load(path))


def read_registered_color(path: Path, shape: tuple[int, ...], exif: str) -> np.ndarray:
    """uint8 RGB that lies pixel for pixel on a depth image of this shape.

    `exif` says whether a turn that the file notes is made: "apply", "ignore", or "auto" for
    whichever gives that shape.
    """
    if path.suffix.lower() == ".npy":
        return as_rgb(read_npy(path), shape)
    stored = _load(path)
    ways = {"ignore": stored}
    if stored.getexif().get(ExifTags.Base.Orientation, 1) in range(2, 9):
        ways["apply"] = ImageOps.exif_transpose(stored) or stored
    images = [ways[exif]] if exif in ways else list(ways.values())
    fitting = [image for image in images if image.size == shape[::-1]]
    if not fitting:
        raise InputError(
            f"{path} is {images[0].width}x{images[0].height} and the depth image "
            f"{shape[1]}x{shape[0]}; they must be registered, pixel for pixel"
        )
    if len(fitting) > 1:
        raise InputError(
            f"{path} is turned or mirrored by its EXIF orientation: give --exif apply if the depth lies "
            "as a viewer shows this picture, or --exif ignore if as its pixels are stored"
        )
    return _rgb(fitting[0])


def _rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):
        return as_rgb(np.array(image).astype(np.uint16), image.size[::-1])
    return np.array(image.convert("RGB"))


def read_depth(path: Path) -> np.ndarray:
    """The numbers of a depth image or array, as stored."""
    if path.suffix.lower() == ".npy":
        return read_npy(path)
    # Pillow cuts several 16-bit channels to 8 bits, and has no 64-bit floats. OpenCV reads both,
    # but prints its complaints about damage.
    try:
        image = _load(path)
        if len(image.getbands()) == 1:
            return np.array(image)
    except InputError as error:
        if not isinstance(error.__cause__, Image.UnidentifiedImageError) or not _is_tiff(path):
            raise
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(f"{path} is not a readable image")
    check_point_count(pixels.shape[0] * pixels.shape[1], path)
    if pixels.ndim == 2:
        return pixels
    if not np.array_equal(pixels[..., 0], pixels[..., 2], equal_nan=True):
        raise InputError(
            f"{path} is a colour picture of the depth, but must hold 16-bit integers or floats"
        )
    return pixels[..., 0]


def _is_tiff(path: Path) -> bool:
    return path.suffix.lower() in (".tif", ".tiff")


def is_eight_bit(path: Path) -> bool:
    """Whether the file's header is that of an ordinary picture, which cannot hold depth."""
    try:
        with Image.open(path) as image:
            return image.mode in ("L", "P", "RGB", "RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False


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
