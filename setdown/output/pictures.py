"""Pictures of a result, as RGB arrays."""

from collections.abc import Callable

import cv2
import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points, unit
from clutter_perception.segmentation import LABEL_COLORS, Segmentation
from placement_planner.plan import Plan
from setdown.output.marks import BEST, WHITE, number_spots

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
    spots = plan.candidates[:SHOWN_CANDIDATES] if plan else ()
    for rank, candidate in enumerate(spots, 1):
        outline = project(transform_points(candidate.transform_object_to_cloud, ring))
        if np.isfinite(outline).all():
            sixteenths = (outline * 16).astype(np.int32)
            color, thickness = (BEST, 2) if rank == 1 else (WHITE, 1)
            cv2.polylines(picture, [sixteenths], True, color, thickness, cv2.LINE_AA, 4)
    number_spots(picture, [project(candidate.position) for candidate in spots])
    return picture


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
