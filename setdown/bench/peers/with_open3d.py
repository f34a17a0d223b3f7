"""Voxel grid, RANSAC, clusters, hull and prism, as one would write them with Open3D."""

import cv2
import numpy as np
import open3d as o3d

from clutter_perception.frame import Frame
from clutter_perception.geometry import basis_about
from clutter_perception.segmentation import Label
from setdown.bench.peers.job import GAP, TALLEST, THICKNESS, VOXEL
from setdown.output.stopwatch import Stopwatch

FEWEST_POINTS = 10


def label_with_open3d(frame: Frame) -> tuple[np.ndarray, dict[str, float]]:
    """The labels and the milliseconds. Making Open3D's own cloud is not timed."""
    labels = np.zeros(frame.shape, np.uint8)
    watch = Stopwatch()
    seen = np.isfinite(frame.points[..., 0])
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(frame.points[seen] - frame.origin))
    o3d.utility.random.seed(0)
    with watch.stage("labels"):
        labels[seen] = _label(cloud)
    return labels, {"total": watch.timings_ms["total"]}


def _label(cloud: o3d.geometry.PointCloud) -> np.ndarray:
    labels = np.zeros(len(cloud.points), np.uint8)
    thinned = cloud.voxel_down_sample(VOXEL)
    if len(thinned.points) < FEWEST_POINTS:
        return labels
    plane, inliers = thinned.segment_plane(THICKNESS, 3, 200, probability=0.99)
    if len(inliers) < FEWEST_POINTS:
        return labels
    plane = plane if plane[3] > 0 else -plane
    level = thinned.select_by_index(inliers)
    clusters = np.asarray(level.cluster_dbscan(GAP, 1))
    table = np.asarray(level.points)[clusters == np.bincount(clusters).argmax()]

    axes = basis_about(plane[:3])
    outline = cv2.convexHull((table @ axes[:, :2]).astype(np.float32))[:, 0]
    prism = o3d.visualization.SelectionPolygonVolume()
    prism.orthogonal_axis = "Z"
    prism.axis_min = -plane[3] - THICKNESS
    prism.axis_max = -plane[3] + TALLEST
    prism.bounding_polygon = o3d.utility.Vector3dVector(
        np.pad(outline, ((0, 0), (0, 1))).astype(float)
    )
    cloud.rotate(axes.T, np.zeros(3))
    inside = np.array(prism.crop_in_polygon(cloud), np.intp)
    labels[inside] = np.where(
        np.asarray(cloud.points)[inside, 2] + plane[3] < THICKNESS, Label.SURFACE, Label.CLUTTER
    )
    return labels
