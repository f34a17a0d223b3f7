"""What a camera would see from a pose that it has not taken yet."""

from dataclasses import dataclass, field

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, move_spheres, unit
from clutter_perception.mapping.blocks import CELL
from clutter_perception.mapping.rays import LENS
from placement_planner.motion.voxel_map import VoxelMap

NEAREST, FARTHEST = 0.2, 1.5
"""Metres between which a place counts as seen well."""
SIDE = 32
"""Patches along each side of the picture."""
RIM = 0.93
"""The share of the picture's width and height that is counted on."""
USUAL_SLOPES = (0.55, 0.35)
"""For a sensor whose picture has shown too little to tell: a field of 58 x 39 degrees."""


@dataclass(frozen=True)
class CameraModel:
    """Poses are those of its optical frame, in the base frame."""

    slopes: np.ndarray
    """The greatest x and y that it sees, for a z of 1."""
    is_open: np.ndarray = field(default_factory=lambda: np.ones((SIDE, SIDE), bool))
    """For each patch, by x and y: nothing that moves with the camera hides it."""

    @classmethod
    def of(cls, frame: Frame) -> "CameraModel":
        """With the field of view that a frame's own readings fill."""
        rays = frame.points.reshape(-1, 3)[::7] - frame.origin
        rays = rays[rays[:, 2] > 0.4 * np.abs(rays[:, :2]).max(axis=1)]
        slopes = np.abs(rays[:, :2] / rays[:, 2:]).max(axis=0, initial=0.0)
        return cls(RIM * (slopes if slopes.min() > 0.2 else np.array(USUAL_SLOPES)))

    def readings_in(self, frame: Frame) -> np.ndarray:
        """bool, for each patch: a frame has depth in most of it."""
        rays = frame.points.reshape(-1, 3) - frame.origin.astype(np.float32)
        rays = rays[rays[:, 2] > 0]
        x, y = (rays[:, :2] / rays[:, 2:] / self.slopes).T
        counts = np.histogram2d(x, y, SIDE, ((-1, 1), (-1, 1)))[0]
        return counts > 0.6 * np.quantile(counts, 0.95)

    def behind(self, spheres: np.ndarray, pose: np.ndarray) -> "CameraModel":
        """With the patches closed that spheres (n, 4) hide from it at a pose."""
        spheres = move_spheres(inverse(pose), spheres)
        distances = np.linalg.norm(spheres[:, :3], axis=1)
        is_apart = distances > spheres[:, 3] + LENS
        x, y = (2 * np.indices((SIDE, SIDE)) + 1 - SIDE) / SIDE * self.slopes[:, None, None]
        along = unit(np.dstack([x, y, np.ones_like(x)])) @ spheres[is_apart, :3].T
        tangents = np.sqrt(distances[is_apart] ** 2 - spheres[is_apart, 3] ** 2)
        return CameraModel(self.slopes, (along < tangents).all(axis=2))

    def sees(self, poses: np.ndarray, points: np.ndarray, voxel_map: VoxelMap) -> np.ndarray:
        """bool (poses, points). What is unseen is taken to hide nothing."""
        eyes = voxel_map.to_voxels(poses[:, :3, 3])
        places = voxel_map.to_voxels(points)
        return _sees(poses, points, self.slopes, self.is_open, voxel_map.occupied, eyes, places)


@kernel
def _sees(
    poses: np.ndarray,
    points: np.ndarray,
    slopes: np.ndarray,
    is_open: np.ndarray,
    occupied: np.ndarray,
    eyes: np.ndarray,
    places: np.ndarray,
) -> np.ndarray:
    """`eyes` and `places` are the cameras and the points in voxel units."""
    seen = np.zeros((len(poses), len(points)), np.bool_)
    local = np.empty(3)
    for view, pose in enumerate(poses):
        for index, point in enumerate(points):
            for axis in range(3):
                local[axis] = 0.0
                for row in range(3):
                    local[axis] += pose[row, axis] * (point[row] - pose[row, 3])
            x = local[0] / (local[2] * slopes[0])
            y = local[1] / (local[2] * slopes[1])
            if NEAREST < local[2] < FARTHEST and abs(x) < 1 and abs(y) < 1:
                is_shown = is_open[int((x + 1) * SIDE / 2), int((y + 1) * SIDE / 2)]
                seen[view, index] = is_shown and not _is_hidden(occupied, eyes[view], places[index])
    return seen


@kernel
def _is_hidden(occupied: np.ndarray, eye: np.ndarray, place: np.ndarray) -> bool:
    x, y, z = eye[0] - place[0], eye[1] - place[1], eye[2] - place[2]
    length = np.sqrt(x * x + y * y + z * z)
    rows, columns, layers = occupied.shape
    for step in range(2, int(length - NEAREST / CELL / 2)):
        i = int(place[0] + 0.5 + x * step / length)
        j = int(place[1] + 0.5 + y * step / length)
        k = int(place[2] + 0.5 + z * step / length)
        if 0 <= i < rows and 0 <= j < columns and 0 <= k < layers and occupied[i, j, k]:
            return True
    return False
