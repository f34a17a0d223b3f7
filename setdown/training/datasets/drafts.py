"""A frame and our own labels for it, as files to correct in LabelMe."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label, Segmentation
from setdown.output.files import write_json, write_picture
from setdown.output.pictures import sensor_view
from setdown.training.datasets.labelme import DRAFT_KEY, fingerprint
from setdown.training.datasets.stored_frame import save_frame

LABELME_VERSION = "5.5.0"
SMALLEST_SHAPE, OUTLINE_TOLERANCE, WIDEST_GAP = 8.0, 1.2, 6.0
"""Pixels of an image 640 wide: a shape's side, its outline's error, and how far a label spreads
where no point is."""


def write_draft(stem: Path, frame: Frame, segmentation: Segmentation) -> None:
    """STEM.png to draw on, STEM.npz with the scan, and last STEM.json with the shapes."""
    image, _, project = sensor_view(frame, segmentation)
    pixels = project(frame.points) if frame.photo is None or frame.pixels is None else frame.pixels
    shapes = outline_labels(_label_image(pixels, segmentation.labels, image.shape[:2]))
    picture = Path(f"{stem}.png")
    write_picture(picture, image)
    save_frame(picture.with_suffix(".npz"), frame, np.rint(pixels), image.shape[:2])
    content: dict[str, Any] = {"version": LABELME_VERSION, "flags": {}, "shapes": shapes}
    content |= {"imagePath": picture.name, "imageData": None}
    content |= {
        "imageHeight": image.shape[0],
        "imageWidth": image.shape[1],
        DRAFT_KEY: fingerprint(shapes),
    }
    write_json(picture.with_suffix(".json"), content)


def outline_labels(labels: np.ndarray) -> list[dict[str, Any]]:
    """Polygons have no holes, so each hole is a smaller shape on top."""
    scale = labels.shape[1] / 640
    enclosed = _enclosed(labels == Label.BACKGROUND)
    shapes: list[dict[str, Any]] = []
    for name, mask in (
        ("surface", labels == Label.SURFACE),
        ("clutter", labels == Label.CLUTTER),
        ("background", enclosed),
    ):
        contours, family = cv2.findContours(
            mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
        )
        for index, contour in enumerate(contours):
            corners = cv2.approxPolyDP(contour, OUTLINE_TOLERANCE * scale, True)[:, 0].astype(float)
            is_outer = family[0, index, 3] < 0
            if (
                is_outer
                and len(corners) >= 3
                and cv2.contourArea(contour) >= (SMALLEST_SHAPE * scale) ** 2
            ):
                shapes.append({"label": name, "points": corners.tolist(), "shape_type": "polygon"})
    return [{**shape, "group_id": None, "description": "", "flags": {}} for shape in shapes]


def _enclosed(mask: np.ndarray) -> np.ndarray:
    """Its parts that do not reach the image's border."""
    parts = cv2.connectedComponents(
        np.pad(mask, 1, constant_values=True).view(np.uint8), connectivity=4
    )[1]
    return mask & (parts != parts[0, 0])[1:-1, 1:-1]


def _label_image(pixels: np.ndarray, labels: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    shown = np.isfinite(pixels[..., 0])
    columns, rows = np.clip(np.rint(pixels[shown]), 0, (size[1] - 1, size[0] - 1)).astype(int).T
    image = np.zeros(size, np.uint8)
    empty = np.ones(size, bool)
    image[rows, columns] = labels[shown]
    empty[rows, columns] = False
    gaps, nearest = distance_transform_edt(empty, return_indices=True)
    return image[tuple(nearest)] * (gaps <= WIDEST_GAP * size[1] / 640)
