"""Where the arm may be: a grid of voxels that are free only if they were seen to be, or declared
so."""

import cv2
import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.mapping.blocks import CELL, State
from clutter_perception.mapping.columns import NOISIEST
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.statistics import LOW
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.robot.self_filter import PADDING
from placement_planner.motion import voxels
from placement_planner.motion.settings import MotionSettings, read_boxes

SKIN = 0.035
"""Metres above and below bare cells that count as free. Range noise blurs that layer, so there the
table's own level bounds the arm, and not voxels."""
BOX = np.ones((3, 3), np.uint8)


def enters_boxes(spheres: np.ndarray, boxes: np.ndarray, margin: float) -> bool:
    """Whether any of the spheres (n, 4) comes within `margin` metres of a box (k, 2, 3)."""
    centres = spheres[:, :3]
    return any(
        (np.linalg.norm(centres - centres.clip(*box), axis=1) < spheres[:, 3] + margin).any()
        for box in boxes
    )


class VoxelMap:
    """The map, for placing on one of its surfaces. Free what else is, and then `finish`. Arguments
    are in the base frame."""

    def __init__(self, local: LocalMap, surface: TableMap | None, settings: MotionSettings) -> None:
        self.settings = settings
        self.surface = surface
        to_grid = np.diag([CELL, CELL, CELL, 1.0])
        to_grid[:3, 3] = CELL / 2
        self.transform_voxel_to_base = local.transform_grid_to_frame @ to_grid
        self._to_voxel = np.linalg.inv(self.transform_voxel_to_base)
        self.free = local.states == State.FREE
        self.occupied = local.states >= State.SURFACE
        """Seen to be solid. What is neither is unseen."""
        self.floor = np.full(self.free.shape[:2], -np.inf)
        """The surface's level in each column, in voxel units."""
        self._squares = np.zeros((0, 0, 0), np.uint16)
        over_tables = np.zeros(self.floor.shape, np.uint8)
        for table in local.surfaces:
            over_tables |= (table.table | table.bare).take(self._columns(table)[0])
        self.is_over_table = cv2.dilate(over_tables, BOX) > 0
        """For each column: it passes through any of the map's surfaces."""
        if surface is not None:
            self._lay(surface, local.states)
        declared = np.zeros_like(self.free)
        for box in read_boxes(settings.workspace):
            voxels.fill_box(declared, self.transform_voxel_to_base, box, True)
        declared[self.is_over_table] = False
        self.free |= declared & ~self.occupied

    @property
    def unseen(self) -> np.ndarray:
        return ~(self.free | self.occupied)

    def trust_beside_tables(self) -> None:
        """Frees what is unseen and over no table, for which another planner vouches."""
        self.free |= ~self.occupied & ~self.is_over_table[..., None]

    def hope(self) -> None:
        """Takes all that is unseen for free, to find out what would have to be seen."""
        self.hoped = self.unseen
        self.free |= self.hoped

    def free_robot(self, spheres: np.ndarray) -> None:
        """Frees the room that the robot takes up, and what is unseen in the margin around it that
        the self-filter blinds."""
        near = np.zeros_like(self.free)
        margin = PADDING + self.settings.arm_clearance + CELL / 2
        voxels.fill_spheres(near, self.sized(spheres, margin), True)
        voxels.fill_spheres(self.occupied, self.sized(spheres, 0.0), False)
        self.free |= near & ~self.occupied

    def finish(self, largest_radius: float) -> None:
        # Even a box as thin as a sheet takes a layer of voxels.
        grown = np.array([[-0.87 * CELL], [0.87 * CELL]])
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

    def _lay(self, surface: TableMap, states: np.ndarray) -> None:
        """Near the surface its cells count, which tell a pen from noise where voxels cannot."""
        cells, floor = self._columns(surface)
        is_table = (surface.table | surface.bare).take(cells)
        self.floor = np.where(is_table, floor, -np.inf)
        if not is_table.any():
            return
        first = max(int(floor[is_table].min() - SKIN / CELL), 0)
        band = np.s_[:, :, first : max(int(floor[is_table].max() + NOISIEST / CELL) + 1, 0)]
        heights = CELL * (np.arange(self.free.shape[2])[band[2]] - self.floor[..., None])
        is_inner = cv2.erode(is_table.view(np.uint8), BOX).view(bool)
        in_skin = (heights < SKIN) & (heights > np.where(is_inner, -SKIN, 0.0)[..., None])
        is_noise = (states[band] == State.SURFACE) & (heights > 0) & (heights < NOISIEST)
        freed = in_skin & surface.bare.take(cells)[..., None] | is_noise
        is_lying = surface.clutter & ~surface.bare & (surface.bottom - surface.level < LOW)
        # A cell's top may be a shelf's over it. The voxels show all that is higher than a pen.
        tops = surface.top - surface.level
        tops = np.where(is_lying, np.where(tops < LOW, tops, CELL), -np.inf).take(cells)
        lying = (heights > -CELL) & (heights < tops[..., None] + CELL / 2)
        self.free[band] = (self.free[band] | freed) & ~lying
        self.occupied[band] = self.occupied[band] & ~freed | lying

    def _columns(self, surface: TableMap) -> tuple[np.ndarray, np.ndarray]:
        """The flat cell in which each column meets a surface, and its level there in voxel units."""
        a, b, c, d = (inverse(surface.transform_grid_to_cloud) @ self.transform_voxel_to_base)[2]
        i, j = np.indices(self.floor.shape)
        k = -(a * i + b * j + d) / c
        cells, heights = surface.locate(
            transform_points(self.transform_voxel_to_base, np.dstack([i, j, k]))
        )
        return cells, k - heights / c

    def sized(self, spheres: np.ndarray, padding: float) -> np.ndarray:
        """Spheres with so many metres more radius, in voxel units."""
        return np.column_stack([self.to_voxels(spheres[:, :3]), (spheres[:, 3] + padding) / CELL])
