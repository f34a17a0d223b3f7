"""One work surface of the map: its plane, and the grid that holds its cells' evidence."""

from itertools import product

import numpy as np

from clutter_perception.geometry import basis_about, inverse, rigid, transform_points, unit
from clutter_perception.mapping.blocks import CELL, Blocks
from clutter_perception.mapping.cell_fusion import Cells
from clutter_perception.mapping.columns import read_columns
from clutter_perception.mapping.statistics import BAND
from clutter_perception.mapping.table_map import TableMap, table_outline, with_surround
from clutter_perception.segmentation import Surface

BORDER = 0.3
"""Metres of map around the surface, for what stands beside it."""
FARTHEST = 4.0
"""Metres from the middle of the newest view of a surface. Its grid ends there, which also keeps a
sample's x and y within 16 bits."""
SAME_HEIGHT, SAME_TILT, WIDEST_GAP = 0.04, np.radians(10), 0.4
"""Metres and radians within which a view shows this surface, and not another."""
REMEMBERED = 4.0
"""The most that earlier viewpoints weigh against a new one, in placing the plane."""
CLEARED_CERTAINTY = 0.9
"""The most, for a cell that some view showed to be blocked. So it ranks behind the others."""

Window = tuple[slice, slice]


class SurfaceLayer:
    def __init__(self, number: int, surface: Surface, transform_map_to_still: np.ndarray) -> None:
        """`surface` is in the still frame. The cells are lined up with the map's voxels."""
        self.number = number
        """It stays with the surface for as long as the map knows that."""
        self.is_object = surface.is_object
        self._is_floor = surface.is_floor
        self.area = surface.area
        self.tick = 0
        """Of the newest view that labelled it."""
        self.noise = 0.0
        center = transform_points(inverse(transform_map_to_still), surface.center)
        corner = transform_points(transform_map_to_still, np.round(center / CELL) * CELL)
        corner -= surface.normal * (surface.plane @ (*corner, 1))
        self._pose = rigid(basis_about(surface.normal, transform_map_to_still[:3, 0]), corner)
        self._corner = np.zeros(2, int)
        """Of the grid, in cells from the origin of `_pose`."""
        self.cells = Cells.unseen((0, 0))
        self._center = surface.center
        self._viewpoint = -1
        self._weight = 0.0
        self._earlier = (surface.normal, surface.center, 0.0)
        """The plane as the earlier viewpoints had it, and their weight."""

    @property
    def surface(self) -> Surface:
        pose = rigid(self._pose[:3, :3], self._center)
        return Surface(pose, self.area, self._is_floor, self.is_object)

    def transform_grid_to_still(self, window: Window = (slice(0, 0), slice(0, 0))) -> np.ndarray:
        """Of the whole grid, or of a window of it."""
        corner = self._corner + np.array([window[0].start, window[1].start])
        return self._pose @ rigid(translation=(*(corner * CELL), 0.0))

    def bounds(self, window: Window, height: float) -> np.ndarray:
        """The corners (8, 3), in the still frame, of a window with so many metres of air."""
        rows, columns = np.array(self.cells.bare[window].shape) * CELL
        box = np.array(list(product((0, rows), (0, columns), (-BAND, height))))
        return transform_points(self.transform_grid_to_still(window), box)

    def distance_to(self, surface: Surface) -> float:
        """Metres between the two planes at a surface's middle; inf if it cannot be this one."""
        x, y, z = transform_points(inverse(self.transform_grid_to_still()), surface.center)
        size = np.array(self.cells.bare.shape) * CELL
        beyond = (np.abs(np.array([x, y]) - size / 2) - size / 2).max() + BORDER
        is_alike = surface.normal @ self._pose[:3, 2] > np.cos(SAME_TILT)
        is_alike &= surface.is_object == self.is_object
        is_near = abs(z) < SAME_HEIGHT and beyond < WIDEST_GAP + np.sqrt(surface.area)
        return abs(z) if is_alike and is_near else np.inf

    def follow(self, surface: Surface, viewpoint: int) -> None:
        """Moves the plane to the mean of all viewpoints'. The cells move with it."""
        if viewpoint != self._viewpoint:
            weight = min(self._weight, REMEMBERED * surface.area)
            self._earlier = (self._pose[:3, 2], self._center, weight)
            self._viewpoint = viewpoint
        normal, center, weight = self._earlier
        self._weight = weight + surface.area
        share = surface.area / self._weight if weight else 1.0
        normal = unit(normal + share * (surface.normal - normal))
        center = center + share * (surface.center - center)
        own = self.surface
        self._pose = onto_plane(own.normal, own.center, normal, center) @ self._pose
        self._center = center
        self.area = max(surface.area, self.area * (weight > 0))

    def correction(self, surface: Surface) -> np.ndarray:
        """The least motion that lays a view's surface into this plane, so that the error of its
        pose makes no step."""
        return onto_plane(surface.normal, surface.center, self._pose[:3, 2], self._center)

    def cover(self, points: np.ndarray, center: np.ndarray) -> Window:
        """Grows the grid to hold points (n, 3) of the still frame, with a border. Returns the part
        of it that they need. What is too far from `center` is dropped."""
        to_local = inverse(self._pose)
        middle = transform_points(to_local, center)[:2]
        places = transform_points(to_local, points)[:, :2].T.copy()
        spans = np.array([places.min(axis=1, initial=np.inf), places.max(axis=1, initial=-np.inf)])
        spans = np.array([np.minimum(spans[0], middle), np.maximum(spans[1], middle)])
        limits = np.array([middle - FARTHEST, middle + FARTHEST])
        border = np.array([[-BORDER], [BORDER]])
        low, high = np.rint((spans.clip(*limits) + border) / CELL).astype(int)
        end = self._corner + self.cells.bare.shape
        if not self.cells.bare.size:
            self._resize(low, high)
        elif (low < self._corner).any() or (high > end).any():
            least, most = np.rint((limits + border) / CELL).astype(int)
            self._resize(
                np.minimum(low, self._corner).clip(least), np.maximum(high, end).clip(max=most)
            )
        return _window(low - self._corner, high - self._corner)

    def block(self, spheres: np.ndarray, tick: int, viewpoint: int) -> None:
        """Makes clutter of the cells under those spheres of the still frame that stand on it."""
        local = transform_points(inverse(self.transform_grid_to_still()), spheres[:, :3])
        radii = spheres[:, 3]
        if abs((local[:, 2] - radii).min()) > SAME_HEIGHT:
            return
        x, y = np.ogrid[: self.cells.bare.shape[0], : self.cells.bare.shape[1]]
        under = np.zeros_like(self.cells.bare)
        for (a, b, _), radius in zip(local / CELL - 0.5, radii / CELL, strict=True):
            under |= (x - a) ** 2 + (y - b) ** 2 < radius**2
        cells = self.cells
        cells.bare[under] = False
        cells.low_obstacle[under] = cells.clutter[under] = True
        cells.bottom[under] = cells.level[under]
        cells.top[under] = cells.level[under] + min((local[:, 2] + radii).max(), SAME_HEIGHT)
        cells.tick[under] = tick
        cells.viewpoint[under] = viewpoint

    def read(
        self, blocks: Blocks, transform_still_to_voxels: np.ndarray, height: float, since: int
    ) -> TableMap:
        """By the evidence since a tick, with the air up to `height` metres."""
        cells = self.cells
        pose = self.transform_grid_to_still()
        air = read_columns(blocks, transform_still_to_voxels @ pose, cells.level, height, since)
        is_live = cells.tick >= since
        lying = cells.clutter & is_live
        bottom = np.where(is_live, cells.bottom, np.float32(np.inf))
        certainty = cells.certainty * is_live
        np.minimum(certainty, CLEARED_CERTAINTY, out=certainty, where=cells.cleared_at >= since)
        # A table stays one for longer than its cells stay free.
        covering = cells.clutter | air.clutter & (air.overhead < BORDER)
        void = cells.seen_through & ~cells.is_read
        table = table_outline(cells.is_read | cells.bare, covering, cells.hidden, void)
        if self.is_object:
            table = with_surround(table, cells.low_obstacle | cells.hidden, void)
        return TableMap(
            transform_grid_to_cloud=pose,
            bare=cells.bare & is_live & (cells.disputed_at < since),
            clutter=lying | air.clutter,
            table=table,
            certainty=certainty,
            level=cells.level.copy(),
            top=np.where(is_live, np.maximum(cells.top, air.top), air.top),
            bottom=np.minimum(bottom, air.overhead),
            seen_air=np.minimum(air.seen_air, bottom),
            overhead=air.overhead,
            free_to=air.free_to,
            noise=self.noise,
        )

    def _resize(self, low: np.ndarray, high: np.ndarray) -> None:
        rows, columns = (high - low).tolist()
        cells = Cells.unseen((rows, columns))
        first = np.maximum(low, self._corner)
        last = np.maximum(np.minimum(high, self._corner + self.cells.bare.shape), first)
        kept = self.cells.window(_window(first - self._corner, last - self._corner))
        if kept.bare.size:
            for grid, old in zip(cells.window(_window(first - low, last - low)), kept, strict=True):
                grid[:] = old
        self.cells = cells
        self._corner = low


def onto_plane(
    normal: np.ndarray, center: np.ndarray, new_normal: np.ndarray, new_point: np.ndarray
) -> np.ndarray:
    """The transform that tilts a plane about a point of it, and then lifts it, into another."""
    turn = np.outer(new_normal, normal) - np.outer(normal, new_normal)
    rotation = np.eye(3) + turn + turn @ turn / (1 + normal @ new_normal)
    lift = new_normal * (new_normal @ (new_point - center))
    return rigid(rotation, center + lift - rotation @ center)


def _window(low: np.ndarray, high: np.ndarray) -> Window:
    return slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))
