"""A photo for a coloured cloud that came without one."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points, unit

WIDEST_SLOPE = 1.5
"""Of a ray from the made-up camera's axis: 56 degrees."""
LONGEST_SIDE = 1280
GREY = 128


def with_photo(frame: Frame) -> Frame:
    """The frame, with its points painted as a pinhole camera at the sensor would see them if it has
    no photo."""
    if frame.photo is not None:
        return frame
    transform_cloud_to_camera = _aim(frame)
    points = transform_points(transform_cloud_to_camera, frame.points.reshape(-1, 3))
    camera = _fit_camera(points)
    pixels = camera.project(points)
    seen = np.flatnonzero(np.isfinite(pixels[:, 0]))
    seen = seen[np.argsort(-points[seen, 2])]
    image = np.full((camera.height, camera.width, 3), GREY, np.uint8)
    if frame.colors is not None and len(seen):
        columns, rows = np.rint(pixels[seen]).astype(int).T
        image[rows, columns] = frame.colors.reshape(-1, 3)[seen]
        blank = np.ones(image.shape[:2], bool)
        blank[rows, columns] = False
        nearest = ndimage.distance_transform_edt(blank, return_distances=False, return_indices=True)
        image = cv2.GaussianBlur(image[tuple(nearest)], (0, 0), 0.6)
    photo = Photo(image, camera, transform_cloud_to_camera, frame.stamp_ns)
    return replace(frame, photo=photo, pixels=pixels.reshape(*frame.shape, 2))


def point_spacing(positions: np.ndarray) -> float:
    """The usual distance between neighbours among points that sample a surface, along its sparser
    direction."""
    if len(positions) < 5:
        return 1.0
    sample = positions[:: 1 + len(positions) // 200]
    return float(np.median(cKDTree(positions, balanced_tree=False).query(sample, k=5)[0][:, 4]))


def _aim(frame: Frame) -> np.ndarray:
    rays = frame.points.reshape(-1, 3) - frame.origin
    rays = rays[np.linalg.norm(rays, axis=1) > 0]
    middle = unit(rays).mean(axis=0) if len(rays) else np.zeros(3)
    forward = unit(middle) if middle.any() else np.array([0.0, 0.0, 1.0])
    right = np.array([1.0, 0.0, 0.0]) if frame.up is None else np.cross(forward, frame.up)
    return inverse(rigid(basis_about(forward, right), frame.origin))


def _fit_camera(points: np.ndarray) -> Camera:
    """With about one pixel for each of the points, which are in its frame."""
    ahead = points[np.abs(points[:, :2]).max(axis=1) < WIDEST_SLOPE * points[:, 2]]
    if len(ahead) < 5:
        return Camera(2, 2, 1.0, 1.0, 0.5, 0.5)
    slopes = ahead[:, :2] / ahead[:, 2:]
    low = slopes.min(axis=0)
    span = np.ptp(slopes, axis=0)
    focal = 1 / max(point_spacing(slopes), float(span.max()) / LONGEST_SIDE, 1e-4)
    width, height = (span * focal + 2).astype(int).tolist()
    return Camera(width, height, focal, focal, float(-low[0] * focal), float(-low[1] * focal))
