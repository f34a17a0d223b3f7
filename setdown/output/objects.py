"""Recognized objects, as entries of `result.json` and as boxes on a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from clutter_perception.geometry import transform_points
from recognition.detection import Detection
from recognition.library import Size
from recognition.view import View

NAMED = (255, 230, 0)
UNKNOWN = (190, 190, 190)
TILE = 160
TILES_ACROSS = 8

FONT = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
"""OpenCV's own fonts have no accents."""


def describe_objects(
    detections: Sequence[Detection], transform_cloud_to_output: np.ndarray | None = None
) -> list[dict[str, Any]]:
    """The `objects` of `result.json`."""
    transform = np.eye(4) if transform_cloud_to_output is None else transform_cloud_to_output
    return [
        {
            "name": detection.name,
            "category": detection.category,
            "score": round(detection.score, 4),
            "position": transform_points(transform, detection.box.center).round(4).tolist(),
            "box": list(detection.pixel_box),
            "size": detection.box.size.round(4).tolist(),
            "rotation": (transform @ detection.box.transform_box_to_cloud)[:3, :3]
            .round(6)
            .tolist(),
        }
        | ({"id": detection.id} if detection.id else {})
        for detection in detections
    ]


def draw_objects(image: np.ndarray, detections: Sequence[Detection]) -> np.ndarray:
    """The photo with each detection's box, and any name."""
    picture = Image.fromarray(image)
    pen = ImageDraw.Draw(picture)
    font = ImageFont.truetype(FONT, max(picture.width // 64, 12))
    for detection in reversed(detections):
        pen.rectangle(
            detection.pixel_box,
            outline=NAMED if detection.name else UNKNOWN,
            width=2 if detection.name else 1,
        )
        if detection.name:
            corner = detection.pixel_box[0], max(detection.pixel_box[1] - font.size - 3, 0)
            text = f"{detection.name} {detection.score:.2f}"
            pen.text(corner, text, NAMED, font, stroke_width=2, stroke_fill=(0, 0, 0))
    return np.array(picture)


def draw_views(views: Sequence[View]) -> np.ndarray:
    """The views side by side, with their backgrounds dimmed."""
    sheet = np.zeros(
        (-(-len(views) // TILES_ACROSS) * TILE, min(len(views), TILES_ACROSS) * TILE, 3), np.uint8
    )
    for number, view in enumerate(views):
        height, width = (max(side * TILE // max(view.mask.shape), 1) for side in view.mask.shape)
        top, left = (TILE * place for place in divmod(number, TILES_ACROSS))
        image = np.where(view.mask[..., None], view.image, view.image // 4)
        sheet[top : top + height, left : left + width] = cv2.resize(
            image, (width, height), interpolation=cv2.INTER_AREA
        )
    return sheet


def describe_size(size: Size | None) -> str:
    if size is None:
        return "no size until it is first recognized"
    return " x ".join(f"{side:.3f}" for side in size) + " m"
