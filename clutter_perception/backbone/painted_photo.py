"""A photo for a coloured cloud that came without one."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.camera import Camera
from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame, Photo
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points, unit

WIDEST_SLOPE = 1.5
"""Of a ray from the made-up camera's axis: 56 degrees."""
LONGEST_SIDE = 1280
GREY = 128
SAME_SURFACE = 0.97
"""Points in one pixel whose depths are within this ratio are averaged."""


def with_photo(frame: Frame) -> Frame:
    """The frame, with its points painted as a pinhole camera at the sensor would see them if it has
    no photo."""
    if frame.photo is not None:
        return frame
    camera, transform_cloud_to_camera = made_up_camera(frame)
    image = paint(frame, camera, transform_cloud_to_camera)
    pixels = camera.project(transform_points(transform_cloud_to_camera, frame.points))
    photo = Photo(image, camera, transform_cloud_to_camera, frame.stamp_ns)
    return replace(frame, photo=photo, pixels=pixels)


def made_up_camera(frame: Frame, longest_side: int = LONGEST_SIDE) -> tuple[Camera, np.ndarray]:
    """An upright camera at the sensor that sees the cloud, and `transform_cloud_to_camera`."""
    transform = _aim(frame)
    points = frame.points.reshape(-1, 3)
    # No more are needed than the picture can have pixels.
    points = transform_points(transform, points[:: 1 + 2 * (len(points) // (2 * longest_side**2))])
    return _fit_camera(points, longest_side), transform


def paint(frame: Frame, camera: Camera, transform_cloud_to_camera: np.ndarray) -> np.ndarray:
    """The cloud's colours as an undistorted camera sees them. A gap takes the nearest colour."""
    image = np.full((camera.height, camera.width, 3), GREY, np.uint8)
    if frame.colors is None:
        return image
    points = np.ascontiguousarray(frame.points, np.float32).reshape(-1, 3)
    colors = np.ascontiguousarray(frame.colors).reshape(-1, 3)
    projection = (camera.matrix @ transform_cloud_to_camera[:3]).astype(np.float32)
    blank = _draw_points(points, colors, projection, image)
    if blank.any() and not blank.all():
        # The painted pixels are numbered from 1, in the order of their rows.
        nearest = cv2.distanceTransformWithLabels(
            blank.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )[1]
        painted = np.flatnonzero(~blank)
        image[blank] = image.reshape(-1, 3)[painted[nearest[blank].astype(np.intp) - 1]]
    return cv2.GaussianBlur(image, (0, 0), 0.6)


@kernel
def _draw_points(
    points: np.ndarray, colors: np.ndarray, projection: np.ndarray, image: np.ndarray
) -> np.ndarray:
    """Gives each pixel the mean colour of its nearest points. Returns the pixels that have none."""
    height, width, _ = image.shape
    depths = np.full((height, width), np.inf, np.float32)
    sums = np.zeros((height, width, 4), np.float32)
    (ux, uy, uz, u0), (vx, vy, vz, v0), (zx, zy, zz, z0) = (
        projection[0],
        projection[1],
        projection[2],
    )
    for index in range(len(points)):
        a, b, c = points[index, 0], points[index, 1], points[index, 2]
        depth = zx * a + zy * b + zz * c + z0
        u = (ux * a + uy * b + uz * c + u0) / depth + 0.5
        v = (vx * a + vy * b + vz * c + v0) / depth + 0.5
        if not (depth > 0 and 0 <= u < width and 0 <= v < height):
            continue
        row = int(v)
        column = int(u)
        if depth < SAME_SURFACE * depths[row, column]:
            depths[row, column] = depth
            sums[row, column] = 0
        if SAME_SURFACE * depth < depths[row, column]:
            for channel in range(3):
                sums[row, column, channel] += colors[index, channel]
            sums[row, column, 3] += 1
    for row, column in np.ndindex(height, width):
        if sums[row, column, 3]:
            for channel in range(3):
                image[row, column, channel] = (
                    sums[row, column, channel] / sums[row, column, 3] + 0.5
                )
    return sums[..., 3] == 0


def point_spacing(positions: np.ndarray) -> float:
    """The usual distance between neighbours among points that sample a surface, along its sparser
    direction."""
    if len(positions) < 5:
        return 1.0
    sample = positions[:: 1 + len(positions) // 200]
    return float(np.median(cKDTree(positions, balanced_tree=False).query(sample, k=5)[0][:, 4]))


def _aim(frame: Frame) -> np.ndarray:
    points = frame.points.reshape(-1, 3)
    rays = points[:: 1 + 2 * (len(points) // 20_000)] - frame.origin
    rays = rays[np.linalg.norm(rays, axis=1) > 0]
    middle = unit(rays).mean(axis=0) if len(rays) else np.zeros(3)
    forward = unit(middle) if middle.any() else np.array([0.0, 0.0, 1.0])
    is_optical = forward[2] > 0.7
    usual_up = np.array([0.0, -1.0, 0.0] if is_optical else [0.0, 0.0, 1.0])
    right = np.cross(forward, usual_up if frame.up is None else frame.up)
    return inverse(rigid(basis_about(forward, right), frame.origin))


def _fit_camera(points: np.ndarray, longest_side: int) -> Camera:
    """With about one pixel for each of the points, which are in its frame."""
    ahead = points[np.maximum(abs(points[:, 0]), abs(points[:, 1])) < WIDEST_SLOPE * points[:, 2]]
    if len(ahead) < 5:
        return Camera(2, 2, 1.0, 1.0, 0.5, 0.5)
    slopes = ahead[:, :2] / ahead[:, 2:]
    low = slopes.min(axis=0)
    span = np.ptp(slopes, axis=0)
    focal = 1 / max(point_spacing(slopes), float(span.max()) / longest_side, 1e-4)
    width, height = (span * focal + 2).astype(int).tolist()
    return Camera(width, height, focal, focal, float(-low[0] * focal), float(-low[1] * focal))
