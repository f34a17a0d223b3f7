"""Open3D's voxel blocks and OctoMap, each as one would write it for a stream of depth images."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import open3d as o3d

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.view import View
from setdown.bench.peers.job import VOXEL
from setdown.bench.scans import depth_millimetres

Fuser = Callable[[View], float]
"""Adds a view to a map, and returns the seconds for that. Making the peer's own input is free."""


def open3d_fuser(reach: float) -> Fuser:
    """Distances and weights without colour, which is its quickest. It records no free space."""
    library: Any = o3d  # Its stubs lack the overloads that its manual uses.
    volume = library.t.geometry.VoxelBlockGrid(
        ("tsdf", "weight"), (library.core.float32,) * 2, (1, 1), VOXEL, 16, 10_000
    )

    def fuse(view: View) -> float:
        assert view.frame.photo is not None
        depth = library.t.geometry.Image(library.core.Tensor(depth_millimetres(view.frame)))
        camera = library.core.Tensor(view.frame.photo.camera.matrix)
        pose = library.core.Tensor(inverse(view.transform_cloud_to_still))
        began = perf_counter()
        blocks = volume.compute_unique_block_coordinates(depth, camera, pose, 1000.0, reach)
        volume.integrate(blocks, depth, camera, pose, 1000.0, reach)
        return perf_counter() - began

    return fuse


def octomap_fuser(reach: float) -> Fuser:
    """With one ray for each occupied voxel, which is its quickest. Raises `ImportError`."""
    import pyoctomap

    tree = pyoctomap.OcTree(VOXEL)

    def fuse(view: View) -> float:
        points = view.frame.points[np.isfinite(view.frame.points[..., 0])].astype(float)
        points = transform_points(view.transform_cloud_to_still, points)
        began = perf_counter()
        tree.insertPointCloud(points, view.origin, max_range=reach, discretize=True)
        return perf_counter() - began

    return fuse
