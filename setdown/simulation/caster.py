"""Open3D's ray caster, on NumPy arrays. A ray is float32 (origin, direction); distances are in
direction lengths."""

from dataclasses import dataclass

import numpy as np
import open3d as o3d


@dataclass(frozen=True)
class Crossings:
    """Where each ray first meets a triangle."""

    distances: np.ndarray
    """inf for none."""
    instances: np.ndarray
    """uint16; 0 for none."""
    triangles: np.ndarray
    barycentric: np.ndarray
    normals: np.ndarray


class Caster:
    def __init__(self, meshes: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        """`meshes` gives each instance number its world vertices and its triangles."""
        self._scene = o3d.t.geometry.RaycastingScene(nthreads=1)
        for vertices, triangles in meshes.values():
            self._scene.add_triangles(_tensor(vertices, np.float32), _tensor(triangles, np.uint32))
        self._instances = np.array([*meshes, 0], np.uint16)

    def cast(self, rays: np.ndarray) -> Crossings:
        found = self._scene.cast_rays(_tensor(rays, np.float32), nthreads=1)
        # Open3D marks a miss with all bits set, which as a signed index picks the last entry.
        instances = self._instances[found["geometry_ids"].numpy().view(np.int32)]
        rest = (
            found[name].numpy() for name in ("primitive_ids", "primitive_uvs", "primitive_normals")
        )
        return Crossings(found["t_hit"].numpy(), instances, *rest)

    def blocked(self, rays: np.ndarray) -> np.ndarray:
        """Whether anything lies between each ray's origin and the tip of its direction."""
        return self._scene.test_occlusions(_tensor(rays, np.float32), tfar=1.0, nthreads=1).numpy()


def make_rays(origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(n, 6), from origins that broadcast against directions (..., 3)."""
    rays = np.empty((*directions.shape[:-1], 6), np.float32)
    rays[..., :3] = origins
    rays[..., 3:] = directions
    return rays.reshape(-1, 6)


def _tensor(array: np.ndarray, dtype: type) -> o3d.core.Tensor:
    return o3d.core.Tensor.from_numpy(np.require(array, dtype, ["C", "W"]))
