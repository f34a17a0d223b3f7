"""Where the arm may be: a grid of voxels that are free only if they were seen to be, or declared
so."""

import cv2
import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.robot.self_filter import PADDING
from clutter_perception.segmentation import Label
from placement_planner.motion import voxels
from placement_planner.motion.free_space import mark_seen
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.settings import MotionSettings, read_boxes
from placement_planner.plan import CELL, TableMap

ELBOW_ROOM = 0.3
"""Metres by which the grid reaches past the arm and the spots. Beyond it nothing is free."""
SKIN = 0.035
"""Metres above and below bare cells that count as free. Range noise blurs that layer, so there the
table's own level bounds the arm, and not voxels."""


def enters_boxes(spheres: np.ndarray, boxes: np.ndarray, margin: float) -> bool:
    """Whether any of the spheres (n, 4) comes within `margin` metres of a box (k, 2, 3)."""
    centres = spheres[:, :3]
    return any(
        (np.linalg.norm(centres - centres.clip(*box), axis=1) < spheres[:, 3] + margin).any()
        for box in boxes
    )


class VoxelMap:
    """Mark what is free, then what is not, then `finish`. Arguments are in the base frame."""

    def __init__(
        self, around: np.ndarray, transform_grid_to_base: np.ndarray, settings: MotionSettings
    ) -> None:
        self.settings = settings
        local = transform_points(inverse(transform_grid_to_base), around)
        self._corner = np.floor((local.min(axis=0) - ELBOW_ROOM) / CELL).astype(int)
        shape = np.ceil((local.max(axis=0) + ELBOW_ROOM) / CELL).astype(int) - self._corner
        to_grid = np.diag([CELL, CELL, CELL, 1.0])
        to_grid[:3, 3] = (self._corner + 0.5) * CELL
        self.transform_voxel_to_base = transform_grid_to_base @ to_grid
        self._to_voxel = np.linalg.inv(self.transform_voxel_to_base)
        self.free = np.zeros(shape, bool)
        self.floor = np.full(shape[:2], -np.inf)
        """The table's level in each column, in voxel units."""
        self._squares = np.zeros((0, 0, 0), np.uint16)

    def declare(self, table: TableMap) -> None:
        """Frees the workspace, but not over or under the table, and the layer in which bare table
        lies."""
        for box in read_boxes(self.settings.workspace):
            voxels.fill_box(self.free, self.transform_voxel_to_base, box, True)
        top = self._columns(table.table | table.bare, False)
        self.free[cv2.dilate(top.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0] = False
        self.floor = np.where(
            top, self._columns(table.level, 0.0) / CELL - 0.5 - self._corner[2], -np.inf
        )
        bare = self._columns(table.bare, False)
        inner = cv2.erode(top.astype(np.uint8), np.ones((3, 3), np.uint8))[bare] > 0
        heights = (np.arange(self.free.shape[2]) - self.floor[bare][:, None]) * CELL
        self.free[bare] = (heights < SKIN) & (heights > np.where(inner, -SKIN, 0.0)[:, None])

    def see(self, scan: SegmentedScan, hidden_by: np.ndarray, occupied_by: np.ndarray) -> None:
        """Frees what the scan's rays crossed and the room that the robot takes up, and blocks what
        the rays hit.

        The robot's spheres are given as they were in the scan, which they are cut out of, and as
        they are now.
        """
        points, labels = scan.readings()
        origin = self.to_voxels(scan.origin)
        ends = self.to_voxels(points)
        voxels.extend_to_floor(ends, labels == Label.SURFACE, origin, self.floor)
        mark_seen(self.free, origin, ends, self._sized(hidden_by, PADDING))
        voxels.fill_spheres(
            self.free,
            self._sized(occupied_by, PADDING + self.settings.arm_clearance + CELL / 2),
            True,
        )
        self.free[tuple(self.voxels_of(points[labels != Label.SURFACE])[0].T)] = False

    def block_newcomers(self, scan: SegmentedScan) -> None:
        """A later scan frees nothing. It only adds the clutter and the raised things that it
        shows."""
        points, labels = scan.readings()
        indices, inside = self.voxels_of(points)
        raised = (indices[:, 2] - self.floor[indices[:, 0], indices[:, 1]]) * CELL > SKIN
        self.free[tuple(indices[raised | (labels[inside] == Label.CLUTTER)].T)] = False

    def block_spheres(self, spheres: np.ndarray) -> None:
        voxels.fill_spheres(self.free, self._sized(spheres, CELL / 2), False)

    def finish(self, largest_radius: float) -> None:
        grown = np.array(
            [[-0.87 * CELL], [0.87 * CELL]]
        )  # Even a box as thin as a sheet takes a layer of voxels.
        for box in read_boxes(self.settings.keep_out):
            voxels.fill_box(self.free, self.transform_voxel_to_base, box + grown, False)
        farthest = int((largest_radius + self.settings.arm_clearance) / CELL) + 3
        self._squares = voxels.squared_distances(self.free, min(farthest, 150))

    def is_blocked(self, spheres: np.ndarray, lifts: np.ndarray) -> bool:
        """Whether any of the spheres (configurations, n, 4) is too near to something.

        `lifts` are the metres that each sphere must stay above the table.
        """
        margin = self.settings.arm_clearance / CELL
        return voxels.is_blocked(
            self._squares, self.floor, self._to_voxel, spheres, margin, lifts / CELL
        )

    def to_voxels(self, points: np.ndarray) -> np.ndarray:
        return transform_points(self._to_voxel, points)

    def voxels_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The indices (m, 3) of the points that are inside the grid, and which points those are."""
        places = self.to_voxels(points) + 0.5
        inside = np.ones(len(points), bool)
        for axis, size in enumerate(self.free.shape):
            inside &= (places[:, axis] >= 0) & (places[:, axis] < size)
        return places[inside].astype(int), inside

    def room(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For voxels (m, 3): the metres to the nearest that is not free, and the metres above the
        table."""
        i, j, k = indices.T
        return np.sqrt(self._squares[i, j, k]) * CELL, (k - self.floor[i, j]) * CELL

    def _sized(self, spheres: np.ndarray, padding: float) -> np.ndarray:
        return np.column_stack([self.to_voxels(spheres[:, :3]), (spheres[:, 3] + padding) / CELL])

    def _columns(self, cells: np.ndarray, outside: float) -> np.ndarray:
        """A table map's layer, cut and padded to the grid."""
        i, j = (np.arange(self.free.shape[axis]) + self._corner[axis] for axis in (0, 1))
        padded = np.pad(cells, 1, constant_values=outside)
        return padded[
            np.ix_((i + 1).clip(0, cells.shape[0] + 1), (j + 1).clip(0, cells.shape[1] + 1))
        ]
