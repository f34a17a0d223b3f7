"""Pictures of a result, as RGB arrays."""

from collections.abc import Callable

import cv2
import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points, unit
from clutter_perception.segmentation import LABEL_COLORS, Segmentation
from placement_planner.plan import CELL, Plan

BEST = (255, 230, 0)
OTHER = (255, 255, 255)
SHOWN_CANDIDATES = 10
MARK_RADIUS = 0.025
SIZE = 640, 480
"""Of the picture of a cloud that has no photo."""

Projection = Callable[[np.ndarray], np.ndarray]


def labelled_picture(
    frame: Frame, segmentation: Segmentation, plan: Plan | None = None
) -> np.ndarray:
    """The sensor's view with surface and clutter tinted, and the best spots ringed and numbered."""
    image, labels, project = sensor_view(frame, segmentation)
    picture = np.where(
        labels[..., None] > 0,
        cv2.addWeighted(image, 0.5, LABEL_COLORS[labels], 0.5, 0),
        image // 3 * 2,
    )
    turns = np.linspace(0, 2 * np.pi, 32)
    ring = MARK_RADIUS * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    for rank, candidate in reversed(
        list(enumerate(plan.candidates[:SHOWN_CANDIDATES] if plan else (), 1))
    ):
        outline = project(transform_points(candidate.transform_object_to_cloud, ring))
        if np.isfinite(outline).all():
            color = BEST if rank == 1 else OTHER
            cv2.polylines(
                picture,
                [(outline * 16).astype(np.int32)],
                True,
                color,
                1 + (rank == 1),
                cv2.LINE_AA,
                4,
            )
            _write(picture, str(rank), outline.mean(axis=0), color)
    return picture


def score_picture(plan: Plan) -> np.ndarray:
    """The cells from above, with the sensor below the picture: dark where unknown, vermilion for
    clutter, grey for bare surface that a rule forbids, and from blue to yellow as the score
    rises."""
    table_map = plan.table_map
    scores = plan.scores
    if table_map is None or scores is None:
        blank = np.full((120, 320, 3), 30, np.uint8)
        _write(blank, "no surface to place on", np.array([160, 60]), OTHER)
        return blank
    cells = np.full((*scores.shape, 3), 30, np.uint8)
    cells[table_map.table] = 65
    cells[table_map.bare] = 170
    cells[table_map.clutter] = LABEL_COLORS[2]
    shades = cv2.applyColorMap(
        (255 * scores / max(scores.max(), 1e-9)).astype(np.uint8), cv2.COLORMAP_VIRIDIS
    )
    cells[scores > 0] = shades[scores > 0][:, ::-1]
    zoom = max(1, 640 // max(scores.shape))
    picture = np.ascontiguousarray(cells[::-1, ::-1].repeat(zoom, axis=0).repeat(zoom, axis=1))
    for rank, candidate in enumerate(plan.candidates[:SHOWN_CANDIDATES], 1):
        cell = (
            transform_points(inverse(table_map.transform_grid_to_cloud), candidate.position)[:2]
            / CELL
        )
        _write(picture, str(rank), ((scores.shape - cell) * zoom)[::-1], (0, 0, 0))
    return picture


def _write(picture: np.ndarray, text: str, center: np.ndarray, color: tuple[int, int, int]) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
    corner = int(center[0] - width / 2), int(center[1] + height / 2)
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, color, 1, cv2.LINE_AA)


def sensor_view(
    frame: Frame, segmentation: Segmentation
) -> tuple[np.ndarray, np.ndarray, Projection]:
    """An image, its pixels' labels, and the way from the cloud to its pixels."""
    photo = frame.photo
    points = frame.points.reshape(-1, 3)
    if photo is None:
        camera, transform = _virtual_camera(frame, segmentation)
    else:
        camera = photo.camera
        transform = photo.transform_cloud_to_camera

    def project(cloud_points: np.ndarray) -> np.ndarray:
        return camera.project(transform_points(transform, cloud_points))

    if photo is not None and frame.pixels is None:
        return photo.image, segmentation.labels, project
    pixels = (
        project(points) if photo is None or frame.pixels is None else frame.pixels.reshape(-1, 2)
    )
    owners = _nearest_points(pixels, np.linalg.norm(points - frame.origin, axis=1), camera)
    labels = np.where(owners >= 0, segmentation.labels.ravel()[owners], 0)
    if photo is not None:
        return photo.image, labels, project
    colors = (
        np.full((len(points), 3), 170, np.uint8)
        if frame.colors is None
        else frame.colors.reshape(-1, 3)
    )
    return colors[owners] * (owners >= 0)[..., None], labels, project


def _virtual_camera(frame: Frame, segmentation: Segmentation) -> tuple[Camera, np.ndarray]:
    """At the sensor, upright, and framing what was labelled."""
    shown = (
        segmentation.labels > 0 if segmentation.labels.any() else np.isfinite(frame.points[..., 0])
    )
    offsets = frame.points[shown][:: 1 + np.count_nonzero(shown) // 20_000] - frame.origin
    directions = unit(np.vstack([offsets[offsets.any(axis=1)], (0, 0, 1)]))
    forward = unit(directions.mean(axis=0) + 1e-9)
    up = segmentation.surfaces[0].normal if segmentation.surfaces else np.array([0.0, -1.0, 0.0])
    transform = rigid(basis_about(forward, np.cross(forward, up)), frame.origin)
    local = directions @ transform[:3, :3]
    slopes = (
        np.percentile(np.abs(local[:, :2]) / np.maximum(local[:, 2:], 0.3), 99.5, axis=0) + 1e-3
    )
    focal = float((0.48 * np.array(SIZE) / slopes).min())
    return Camera(*SIZE, focal, focal, SIZE[0] / 2, SIZE[1] / 2), inverse(transform)


def _nearest_points(pixels: np.ndarray, distances: np.ndarray, camera: Camera) -> np.ndarray:
    """For each pixel, the point drawn on it or within a few pixels of it; else -1."""
    seen = np.flatnonzero(np.isfinite(pixels[:, 0]))
    seen = seen[np.argsort(-distances[seen])]
    owners = np.full((camera.height, camera.width), -1)
    columns, rows = (
        np.clip(np.round(pixels[seen]), 0, (camera.width - 1, camera.height - 1)).astype(int).T
    )
    owners[rows, columns] = seen
    if len(seen) == 0:
        return owners
    gaps, nearest = cv2.distanceTransformWithLabels(
        (owners < 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.where(
        gaps < camera.width / 160, owners[owners >= 0][np.asarray(nearest, np.intp) - 1], -1
    )
