"""sensor_msgs/Image and CompressedImage, as colour or as depth."""

import struct
from typing import Any

import cv2
import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields
from clutter_perception.messages.rvl import decode_rvl
from clutter_perception.pixels import depth_in_metres

COLOR_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "8UC4": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8UC1": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "YUYV": (2, cv2.COLOR_YUV2RGB_YUY2),
    # OpenCV names a Bayer pattern from its second row and column.
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
"""Each encoding's channels, and what turns it into RGB."""
DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4", "64FC1": "f8"}
DEPTH_HEADER = struct.Struct("<iff")
"""What compressedDepth puts before the picture: a format number, then A and B of metres = A /
(value - B)."""


def encoding_of(image: Any) -> str:
    """The encoding of the pixels; for a compressed image, that before compression, if its format
    gives it."""
    return image.encoding if hasattr(image, "encoding") else image.format.split(";")[0].strip()


def is_depth(image: Any) -> bool:
    return encoding_of(image) in DEPTH_ENCODINGS or "compressedDepth" in getattr(
        image, "format", ""
    )


def read_color(image: Any) -> np.ndarray:
    """uint8 RGB, (height, width, 3). It may be a view of the message."""
    encoding = encoding_of(image)
    if hasattr(image, "format") and not is_depth(image):
        if not encoding.startswith("bayer"):
            return cv2.cvtColor(
                _decode(image.data, cv2.IMREAD_COLOR, image.format), cv2.COLOR_BGR2RGB
            )
        pixels = _decode(image.data, cv2.IMREAD_GRAYSCALE, image.format)
    elif encoding in COLOR_ENCODINGS:
        pixels = _view(image, "u1", COLOR_ENCODINGS[encoding][0])
    if encoding not in COLOR_ENCODINGS:
        raise InputError(
            f"the colour image's encoding is {encoding!r}, which is none of {', '.join(COLOR_ENCODINGS)}"
        )
    conversion = COLOR_ENCODINGS[encoding][1]
    return np.ascontiguousarray(pixels) if conversion is None else cv2.cvtColor(pixels, conversion)


def read_depth(image: Any, scale: float = 0.0) -> np.ndarray:
    """float32 metres, (height, width), as `depth_in_metres` gives them for that `scale`."""
    encoding = encoding_of(image)
    if hasattr(image, "format"):
        values = _decode_depth(image)
    elif encoding in DEPTH_ENCODINGS:
        values = _view(image, DEPTH_ENCODINGS[encoding], 1)[..., 0]
    else:
        raise InputError(
            f"the depth image's encoding is {encoding!r}, which is none of {', '.join(DEPTH_ENCODINGS)}"
        )
    return depth_in_metres(values, scale)


def _view(image: Any, kind: str, channels: int) -> np.ndarray:
    value = np.dtype((">" if image.is_bigendian else "<") + kind)
    rows = int(image.height)
    columns = int(image.width)
    pixel_step = channels * value.itemsize
    step = max(int(image.step), columns * pixel_step)
    if rows * columns == 0 or len(image.data) < rows * step:
        raise InputError(
            f"the {columns}x{rows} {image.encoding} image has {len(image.data):,} bytes of data"
        )
    return np.ndarray(
        (rows, columns, channels), value, image.data, strides=(step, pixel_step, value.itemsize)
    )


def _decode(data: Any, flags: int, format_name: str) -> np.ndarray:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(
            f"the compressed image ({format_name!r}, {len(data):,} bytes) cannot be decoded"
        )
    return pixels


def _decode_depth(image: Any) -> np.ndarray:
    data = np.frombuffer(image.data, np.uint8)
    has_header = "compressedDepth" in image.format
    payload = data[DEPTH_HEADER.size :] if has_header else data
    is_rvl = "compressedDepth rvl" in image.format
    values = decode_rvl(payload) if is_rvl else _decode(payload, cv2.IMREAD_UNCHANGED, image.format)
    if values.dtype != np.uint16 or values.ndim != 2:
        raise InputError(
            f"the depth image, compressed as {image.format!r}, is not 16-bit grey: use compressedDepth"
        )
    if not has_header or encoding_of(image) != "32FC1":
        return values
    _, scale, offset = DEPTH_HEADER.unpack_from(data.data)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(values > 0, scale / (values.astype(np.float32) - offset), np.nan)


def image_fields(pixels: np.ndarray, header: Fields) -> Fields:
    """An Image of RGB, of uint16 millimetres or of float32 metres."""
    pixels = np.ascontiguousarray(pixels)
    return {
        "header": header,
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": {"uint8": "rgb8", "uint16": "16UC1", "float32": "32FC1"}[pixels.dtype.name],
        "step": pixels[0].nbytes,
        "data": pixels.reshape(-1).view(np.uint8),
    }


def jpeg_fields(image: np.ndarray, header: Fields) -> Fields:
    """A CompressedImage of RGB."""
    data = cv2.imencode(
        ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 95]
    )[1]
    return {"header": header, "format": "rgb8; jpeg compressed bgr8", "data": data.reshape(-1)}
