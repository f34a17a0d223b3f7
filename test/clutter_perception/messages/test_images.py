"""Every form of an image and of its camera gives the same pixels as the clean one."""

import struct
from itertools import groupby

import cv2
import numpy as np
import pytest
from support.bags import CAMERA, COMPRESSED, IMAGE, view

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.messages.camera_info import camera_info_fields, read_camera_info
from clutter_perception.messages.images import image_fields, jpeg_fields, read_color, read_depth
from setdown.bags.message_types import CAMERA_INFO
from setdown.bags.writer import build_message

COLOR = view()[1]
MILLIMETRES = np.where(np.random.default_rng(0).random(COLOR.shape[:2]) < 0.1, 0, view()[0]).astype(
    np.uint16
)
METRES = np.where(MILLIMETRES > 0, MILLIMETRES / 1000, np.nan).astype(np.float32)


def raw(pixels, encoding):
    """With padded rows."""
    rows = np.pad(
        np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, 3))
    )
    form = {
        "encoding": encoding,
        "step": rows.shape[1],
        "data": rows,
        "is_bigendian": pixels.dtype.byteorder == ">",
    }
    return build_message(IMAGE, image_fields(COLOR, {}) | form)


def compressed(form, data):
    return build_message(COMPRESSED, {"format": form, "data": np.frombuffer(data, np.uint8)})


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def rvl(pixels):
    numbers, previous = [0] * bool(pixels.flat[0]), 0
    for is_reading, run in groupby(pixels.reshape(-1).tolist(), bool):
        values = list(run)
        numbers.append(len(values))
        for value in values * is_reading:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
    digits = ""
    for number in numbers + [0] * (not pixels.flat[-1]):
        octal = [int(digit) for digit in reversed(f"{number:o}")]
        digits += "".join(f"{digit + 8:x}" for digit in octal[:-1]) + str(octal[-1])
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return struct.pack("<II", *pixels.shape[::-1]) + words.astype("<u4").tobytes()


A, B = 10100.0, -1009.0
INVERSE = np.nan_to_num(A / METRES + B).round().astype(np.uint16)
HEADER = struct.pack("<iff", 0, A, B)
DEPTHS = {
    "16UC1": lambda: raw(MILLIMETRES, "16UC1"),
    "mono16, big-endian": lambda: raw(MILLIMETRES.astype(">u2"), "mono16"),
    "32FC1": lambda: raw(METRES, "32FC1"),
    "png": lambda: compressed("16UC1; png compressed ", png(MILLIMETRES)),
    "compressedDepth": lambda: compressed("16UC1; compressedDepth", HEADER + png(MILLIMETRES)),
    "inverse": lambda: compressed("32FC1; compressedDepth png", HEADER + png(INVERSE)),
    "rvl": lambda: compressed("16UC1; compressedDepth rvl", HEADER + rvl(MILLIMETRES)),
}
COLORS = {
    "rgb8": lambda: raw(COLOR, "rgb8"),
    "bgr8": lambda: raw(COLOR[..., ::-1], "bgr8"),
    "rgba8": lambda: raw(cv2.cvtColor(COLOR, cv2.COLOR_RGB2RGBA), "rgba8"),
    "bgra8": lambda: raw(cv2.cvtColor(COLOR, cv2.COLOR_RGB2BGRA), "bgra8"),
    "png": lambda: compressed("rgb8; png compressed bgr8", png(COLOR[..., ::-1])),
}


@pytest.mark.parametrize("form", DEPTHS)
def test_depth(form):
    np.testing.assert_allclose(
        np.nan_to_num(read_depth(DEPTHS[form]())), np.nan_to_num(METRES), atol=4e-4
    )


@pytest.mark.parametrize("form", COLORS)
def test_colour(form):
    np.testing.assert_array_equal(read_color(COLORS[form]()), COLOR)


def test_lossy_colour():
    rows, columns = np.indices(COLOR.shape[:2])
    mosaic = np.take_along_axis(COLOR, (rows % 2 + columns % 2)[..., None], axis=-1)
    for message in (build_message(COMPRESSED, jpeg_fields(COLOR, {})), raw(mosaic, "bayer_rggb8")):
        assert np.abs(read_color(message).astype(int) - COLOR).mean() < 4
    np.testing.assert_array_equal(read_color(raw(COLOR[..., 0], "mono8")), COLOR[..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("read", "make", "cause"),
    [
        (read_depth, COLORS["rgb8"], "encoding is 'rgb8'"),
        (read_color, DEPTHS["32FC1"], "encoding is '32FC1'"),
        (read_color, DEPTHS["rvl"], "encoding is '16UC1'"),
        (read_depth, COLORS["png"], "not 16-bit grey"),
        (read_color, lambda: compressed("jpeg", b""), "cannot be decoded"),
        (read_depth, lambda: compressed("16UC1; compressedDepth", HEADER), "cannot be decoded"),
        (
            read_depth,
            lambda: compressed("16UC1; compressedDepth rvl", HEADER + rvl(MILLIMETRES)[:999]),
            "does not hold",
        ),
        (read_color, lambda: raw(COLOR[:10], "rgb8"), "has 7,230 bytes"),
    ],
)
def test_a_wrong_image_names_the_cause(read, make, cause):
    with pytest.raises(InputError, match=cause):
        read(make())


def camera_of(rectified=False, **change):
    return read_camera_info(
        build_message(CAMERA_INFO, camera_info_fields(CAMERA, {}) | change), rectified
    )


def test_camera_info():
    assert camera_of() == CAMERA
    window = {"x_offset": 20, "y_offset": 10, "width": 200, "height": 100}
    assert camera_of(roi=window, binning_x=2, binning_y=2) == Camera(
        100, 50, 100, 100, 49.75, 39.75
    )
    lens = {"d": [0.1, 0.0, 0.0, 0.0, 0.0], "p": [190, 0, 118, 0, 0, 191, 88, 0, 0, 0, 1, 0]}
    assert camera_of(**lens) == Camera(240, 180, 200, 200, 119.5, 89.5, (0.1, 0, 0, 0, 0))
    assert camera_of(rectified=True, **lens) == Camera(240, 180, 190, 191, 118, 88)
    with pytest.raises(InputError, match="not calibrated"):
        camera_of(k=np.zeros(9), p=np.zeros(12))
