"""Reading the JSON files that LabelMe saves."""

import base64
import io
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from clutter_perception.errors import InputError

UNSCORED = 255
VALUES = {"background": 0, "surface": 1, "clutter": 2, "flat": 3, "clear": 4, "ignore": UNSCORED}
"""As in `truth.png`."""
LINE_WIDTH, POINT_RADIUS = 10, 5
"""Pixels, as LabelMe's own converters draw them."""
FARTHEST_CORNER = 1e6
ISLAND = 0.9
"""A surface shape that lies this much within another shape is a gap in it."""
DRAFT_KEY = "setdownDraft"


@dataclass(frozen=True)
class Drawing:
    truth: np.ndarray
    """uint8, a value for each pixel. What no shape covers is background."""
    is_draft: bool
    """Whether the shapes are still those that `setdown export` drew."""


def read_labelme(path: Path, size: tuple[int, ...]) -> Drawing:
    """The labels of an image of `size` (rows, columns).

    The shapes' order does not matter: smaller ones lie on larger ones, and surface lies under the
    rest.
    """
    content = _read_json(path)
    drawn_on = content.get("imageHeight") or size[0], content.get("imageWidth") or size[1]
    if drawn_on != size:
        raise InputError(
            f"{path} was drawn on a {drawn_on[1]}x{drawn_on[0]} image, but its scan's is {size[1]}x{size[0]}"
        )
    layers = []
    for number, shape in enumerate(content["shapes"], 1):
        try:
            mask = np.flatnonzero(_mask(shape, size))
            layers.append((_value(shape), mask))
        except KeyError as error:
            raise InputError(f"{path}: shape {number} has no {error}") from error
        except (AttributeError, InputError, OSError, TypeError, ValueError) as error:
            raise InputError(f"{path}: shape {number}: {error}") from error
    truth = np.zeros(size, np.uint8)
    taken = np.zeros(size, bool).ravel()
    for value, pixels in sorted(layers, key=lambda layer: (-len(layer[1]), layer[0])):
        if value == VALUES["surface"] and taken[pixels].sum() < ISLAND * len(pixels):
            pixels = pixels[~taken[pixels]]
        truth.flat[pixels] = value
        taken[pixels] = value != VALUES["surface"]
    return Drawing(truth, content.get(DRAFT_KEY) == fingerprint(content["shapes"]))


def fingerprint(shapes: list[dict[str, Any]]) -> int:
    """The same after LabelMe has saved the shapes unchanged."""
    return zlib.crc32(
        repr(
            [(shape["label"], np.array(shape["points"], float).tolist()) for shape in shapes]
        ).encode()
    )


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(content, dict) or not isinstance(content.get("shapes"), list):
        raise InputError(f"{path} is not a LabelMe file: it has no list of shapes")
    return content


def _value(shape: dict[str, Any]) -> int:
    name = str(shape["label"]).strip().lower().strip("_")
    if name not in VALUES:
        raise InputError(f"its label {shape['label']!r} is none of {', '.join(VALUES)}")
    return VALUES[name]


def _mask(shape: dict[str, Any], size: tuple[int, ...]) -> np.ndarray:
    points = np.array(shape["points"], float)
    kind = shape.get("shape_type") or "polygon"
    if points.ndim != 2 or points.shape[1] != 2 or not (np.abs(points) < FARTHEST_CORNER).all():
        raise InputError("its points must be pairs of pixel coordinates")
    canvas = Image.new("1", (size[1], size[0]))
    pen = ImageDraw.Draw(canvas)
    corners = points.ravel().tolist()
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(corners + corners[:2], fill=1, outline=1)
    elif kind == "rectangle":
        pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=1)
    elif kind in ("circle", "point"):
        radius = POINT_RADIUS if kind == "point" else np.linalg.norm(points[-1] - points[0])
        pen.ellipse([*(points[0] - radius), *(points[0] + radius)], fill=1)
    elif kind in ("line", "linestrip"):
        pen.line(corners, fill=1, width=LINE_WIDTH, joint="curve")
    elif kind == "mask":
        patch = np.array(Image.open(io.BytesIO(base64.b64decode(shape["mask"]))).convert("L")) > 0
        left, top = np.rint(points[0]).astype(int).tolist()
        canvas.paste(Image.fromarray(patch), (left, top))
    else:
        raise InputError(f"its shape_type {kind!r} marks no area")
    return np.array(canvas)
