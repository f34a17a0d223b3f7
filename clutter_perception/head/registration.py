"""Gives each point of a cloud its pixel and colour in a photo that was taken from somewhere
else."""

from dataclasses import replace
from math import ceil, radians

import cv2
import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import transform_points
from clutter_perception.head.veiling import range_noise

CELL = radians(0.25)
"""The side of a cell of the depth buffer, as the camera sees it."""
WIDEST_GAP = 24
"""Cells between neighbouring points, beyond which they are not taken for one surface."""
SMALLEST_MARGIN = 0.02
STEEPEST_SLOPE = 4.0
"""Depth over sideways distance, up to which a surface does not hide itself."""
FAR = np.float32(1e6)


def register(frame: Frame, photo: Photo) -> Frame:
    """The whole cloud. A point that is out of view or hidden from the camera is black and has no
    pixel."""
    camera = photo.camera
    image = photo.image
    if image.shape[:2] != (camera.height, camera.width):
        raise InputError(
            f"the image is {image.shape[1]}x{image.shape[0]}, "
            f"but the camera is calibrated for {camera.width}x{camera.height}"
        )
    in_camera = transform_points(photo.transform_cloud_to_camera, frame.points)
    pixels = camera.project(in_camera)
    if np.isfinite(pixels).any():
        noise = range_noise(np.linalg.norm(frame.points - frame.origin.astype(np.float32), axis=-1))
        pixels[_hidden(pixels / (camera.fx * CELL), np.linalg.norm(in_camera, axis=-1), noise)] = (
            np.nan
        )
    seen = np.isfinite(pixels[..., 0])
    columns, rows = np.rint(pixels[seen]).astype(int).T
    sampled = image[np.minimum(rows, camera.height - 1), np.minimum(columns, camera.width - 1)]
    sampled[~sampled.any(axis=1)] = 1  # pure black stands for no colour
    colors = np.zeros((*frame.shape, 3), np.uint8)
    colors[seen] = sampled
    return replace(frame, colors=colors, pixels=pixels, photo=photo)


def _hidden(cells: np.ndarray, distances: np.ndarray, noise: float) -> np.ndarray:
    """The points that lie behind the surface of nearer ones. `cells` is (..., 2), NaN out of
    view."""
    in_view = np.isfinite(cells[..., 0])
    columns, rows = np.rint(cells[in_view]).clip(0).astype(int).T
    nearest = np.full((rows.max() + 1, columns.max() + 1), FAR)
    np.minimum.at(nearest, (rows, columns), distances[in_view])
    gap = _gaps(cells, nearest.size / len(rows))
    # Opening spreads near surfaces over the gaps between their points without making them any
    # larger. They then
    # grow by half a gap, as an object's true outline lies somewhere between its last point and the
    # next.
    surfaces = cv2.morphologyEx(
        nearest, cv2.MORPH_OPEN, np.ones([ceil(size) + 1 for size in gap[::-1]], np.uint8)
    )
    growth = np.maximum(1, np.rint(gap / 2)).astype(int)
    surfaces = cv2.erode(surfaces, np.ones(2 * growth[::-1] + 1, np.uint8))
    margin = (
        max(SMALLEST_MARGIN, 5 * noise)
        + STEEPEST_SLOPE * CELL * (growth.max() + 1) * distances[in_view]
    )
    hidden = np.zeros(in_view.shape, bool)
    hidden[in_view] = distances[in_view] > surfaces[rows, columns] + margin
    return hidden


def _gaps(cells: np.ndarray, cells_a_point: float) -> np.ndarray:
    """How far apart neighbouring points are, in columns and in rows of cells."""
    gap = np.full(2, 2 * np.sqrt(cells_a_point))
    if cells.ndim == 3:
        steps = [np.abs(np.diff(cells, axis=axis)).reshape(-1, 2)[::7] for axis in (0, 1)]
        steps = [step[np.isfinite(step[:, 0])] for step in steps]
        if all(map(len, steps)):
            gap = np.max([np.percentile(step, 90, axis=0) for step in steps], axis=0)
    return np.clip(gap, 1, WIDEST_GAP)
