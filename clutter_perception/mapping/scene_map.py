"""The map: all that the views so far have shown, with its age."""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from clutter_perception.compiled import side_by_side
from clutter_perception.geometry import basis_about, inverse, rigid, transform_points
from clutter_perception.mapping.blocks import (
    CELL,
    Extent,
    State,
    empty_blocks,
    make_room,
    read_box,
    write_spheres,
)
from clutter_perception.mapping.carving import carve
from clutter_perception.mapping.cell_evidence import (
    CellReadings,
    Visibility,
    find_visibility,
    read_cells,
)
from clutter_perception.mapping.cell_fusion import Moment, fuse_cells, withdraw_cells
from clutter_perception.mapping.endings import list_endings, mark_endings
from clutter_perception.mapping.glass import glass_chances
from clutter_perception.mapping.local_map import LocalMap
from clutter_perception.mapping.newcomers import find_newcomers
from clutter_perception.mapping.rays import Rays
from clutter_perception.mapping.statistics import BAND
from clutter_perception.mapping.surface_layer import SurfaceLayer, Window
from clutter_perception.mapping.table_map import TableMap
from clutter_perception.mapping.view import View, sweep_between
from clutter_perception.segmentation import HazardMap, Label, Surface
from clutter_perception.settings import Settings, setting
from clutter_perception.surfaces.range_image import flat_points

TICK_NS = 10_000_000
LAST_TICK = 1 << 27
"""A voxel's value holds ticks for a month. After half of that the map starts afresh."""
FAST, TOO_FAST = 0.3, 1.5
"""Values of `View.speed`. A faster view may block space but frees none; then it is not used."""
MOVED = 0.008
"""Of `sweep_between` two poses, past which they are two viewpoints."""
FREEING_NS = 90_000_000
"""From one viewpoint, voxels are freed no more often. The views between only occupy them."""
APART, MOST_HAZARD_MAPS = 0.15, 12
"""Likewise, between the viewpoints whose hazard maps are kept, and their number."""
MOST_SURFACES = 16
STEEPEST = np.radians(20)
"""Between a surface and the layers of voxels."""
HEADROOM = 1.0
"""Metres over a surface that are mapped, however far it is from the sensor."""
BOUNDING_POINTS = 5000
"""About as many tell how far a surface goes."""
LEAST_FLOOR, FLOOR_ERROR = 0.3, np.radians(3)
"""Square metres of floor that show what is level, and how real depth tilts it against a table."""


@dataclass(frozen=True)
class MapSettings(Settings):
    map_memory: float = setting(
        30.0, "seconds after which what is no longer in view is unknown again", 0.1, 3600.0
    )
    map_range: float = setting(
        2.0,
        "metres around the sensor that are mapped, besides the air over work surfaces",
        0.3,
        4.0,
    )


class SceneMap:
    """Arguments and answers are in the views' still frame. Not for two threads at once."""

    def __init__(self, settings: MapSettings | None = None) -> None:
        self.settings = settings or MapSettings()
        self._numbers = count()
        self.layers: list[SurfaceLayer] = []
        """Those that the newest view labelled come first, in its order."""
        self._blocks = empty_blocks()
        self.clear()

    def clear(self) -> None:
        """Forgets all evidence. A surface that the next view shows in the same place keeps its
        number."""
        self.newest: View | None = None
        self._former = self.layers
        self.layers = []
        self.up: np.ndarray | None = None
        self.up_error = 0.0
        """Radians: 0 if a view was told where up is, and more if the floor showed it."""
        self._blocks = empty_blocks(self._blocks.pool)
        self._transform_map_to_still = np.eye(4)
        self._to_voxels = np.eye(4)
        self._hazards: deque[tuple[int, HazardMap, np.ndarray]] = deque(maxlen=MOST_HAZARD_MAPS)
        self._first_ns = 0
        self._tick = 0
        self._viewpoint = 0
        self._anchor = np.eye(4)
        self._freed = (-1, 0)
        """The viewpoint and the stamp of the last view that freed voxels."""

    def add(self, view: View) -> None:
        """Fuses the next view. One that is stamped before the last clears the map first."""
        stamp_ns = view.frame.stamp_ns
        if self._must_restart(view):
            self.clear()
        if view.speed > TOO_FAST:
            return
        if self.newest is None:
            self._begin(view)
        self.newest = view
        self._tick = max(self._tick_at(stamp_ns), self._tick + 1)
        pose = view.transform_cloud_to_still @ rigid(translation=view.frame.origin)
        if sweep_between(self._anchor, pose) > MOVED:
            self._viewpoint += 1
            self._anchor = pose
        now = Moment(self._tick, self._since(stamp_ns), self._viewpoint, view.speed < FAST)
        self._note_up(view)
        labelled = self._match(view, now)
        self._fuse(view, labelled, now)

    def add_object(self, spheres: np.ndarray, stamp_ns: int) -> None:
        """Occupies spheres (n, 4). Only a view from after the stamp can free them again."""
        if self.newest is not None:
            tick = max(self._tick_at(stamp_ns), self._tick)
            write_spheres(self._blocks, self._in_voxels(spheres), tick << 3 | State.CLUTTER, 0)
            for layer in self.layers:
                layer.block(spheres, tick, self._viewpoint)

    def forget(self, spheres: np.ndarray) -> None:
        """Drops the things that were seen in spheres (n, 4), which have turned out to be in the hand."""
        write_spheres(self._blocks, self._in_voxels(spheres), 0, State.BACKGROUND.value)

    def cells(self, layer: SurfaceLayer, height: float, now_ns: int | None = None) -> TableMap:
        """A surface with the air up to `height` metres over it, as far as that is known now. By
        default, now is the stamp of the newest view."""
        return layer.read(self._blocks, self._to_voxels, height, self._since(now_ns))

    def around(self, points: np.ndarray, margin: float, now_ns: int | None = None) -> LocalMap:
        """A copy of the box that holds points (n, 3) with so many metres to spare."""
        assert self.newest is not None
        since = self._since(now_ns)
        places = transform_points(self._to_voxels, points)
        corner = np.floor((places.min(axis=0) - margin / CELL) / 8).astype(int)
        shape = np.ceil((places.max(axis=0) + margin / CELL) / 8).astype(int) - corner
        hazards = [(one, inverse(pose)) for tick, one, pose in self._hazards if tick >= since]
        tables = [self.cells(layer, 0.3, now_ns) for layer in self.layers]
        glass = [
            glass_chances(table, hazards, layer.cells.disputed_at >= since)
            for table, layer in zip(tables, self.layers, strict=True)
        ]
        return LocalMap(
            self._transform_map_to_still @ rigid(translation=8 * CELL * corner),
            read_box(self._blocks, corner, shape, since),
            tuple(tables),
            tuple(glass),
            None if self.up_error else self.up,
            self.newest.frame.stamp_ns,
        )

    def over_surfaces(self) -> LocalMap:
        """A copy of the box that holds the sensor, the surfaces and the air over them."""
        assert self.newest is not None
        corners = [layer.bounds(np.s_[0:, 0:], 0.6) for layer in self.layers]
        eye = self.newest.origin
        reach = self.settings.map_range
        return self.around(np.vstack([eye, *corners]).clip(eye - reach, eye + reach), 0.0)

    def _in_voxels(self, spheres: np.ndarray) -> np.ndarray:
        centers = transform_points(self._to_voxels, spheres[:, :3])
        return np.column_stack([centers, spheres[:, 3] / CELL])

    def _tick_at(self, stamp_ns: int) -> int:
        return 1 + (stamp_ns - self._first_ns) // TICK_NS

    def _since(self, now_ns: int | None) -> int:
        now = self._tick if now_ns is None else max(self._tick_at(now_ns), self._tick)
        return max(now - round(self.settings.map_memory * 1e9 / TICK_NS), 1)

    def _must_restart(self, view: View) -> bool:
        """Time has jumped back or run out, or the voxels were lined up with a wrong guess at up."""
        if self.newest is None:
            return False
        stamp_ns = view.frame.stamp_ns
        if stamp_ns < self.newest.frame.stamp_ns or self._tick_at(stamp_ns) > LAST_TICK:
            return True
        if view.segmentation.refusal or not view.segmentation.surfaces:
            return False
        normal = view.transform_cloud_to_still[:3, :3] @ view.segmentation.surfaces[0].normal
        return bool(normal @ self._transform_map_to_still[:3, 2] < np.cos(STEEPEST))

    def _begin(self, view: View) -> None:
        """Lines the voxels up with the first surface, or at least with up."""
        to_still = view.transform_cloud_to_still
        pose = rigid(translation=view.origin)
        if view.segmentation.surfaces:
            pose = to_still @ view.segmentation.surfaces[0].transform_surface_to_cloud
        elif view.frame.up is not None:
            pose[:3, :3] = basis_about(to_still[:3, :3] @ view.frame.up)
        self._transform_map_to_still = pose
        self._to_voxels = np.diag([1 / CELL] * 3 + [1]) @ inverse(pose)
        self._first_ns = view.frame.stamp_ns

    def _note_up(self, view: View) -> None:
        surfaces = view.segmentation.surfaces
        floors = [one.normal for one in surfaces if one.is_floor and one.area > LEAST_FLOOR]
        if view.frame.up is not None or floors:
            up = floors[0] if view.frame.up is None else view.frame.up
            self.up = view.transform_cloud_to_still[:3, :3] @ up
            self.up_error = FLOOR_ERROR * (view.frame.up is None)

    def _match(self, view: View, now: Moment) -> dict[SurfaceLayer, Surface]:
        """The layer of each surface that the view labels. New ones are added, and old ones go."""
        segmentation = view.segmentation
        self.layers = [layer for layer in self.layers if layer.tick >= now.since]
        labelled: dict[SurfaceLayer, Surface] = {}
        for seen in () if segmentation.refusal else segmentation.surfaces[: segmentation.labelled]:
            pose = view.transform_cloud_to_still @ seen.transform_surface_to_cloud
            surface = replace(seen, transform_surface_to_cloud=pose)
            others = [layer for layer in self.layers if layer not in labelled]
            layer = min(others, key=lambda layer: layer.distance_to(surface), default=None)
            if layer is None or layer.distance_to(surface) == np.inf:
                if not now.frees:
                    continue
                layer = SurfaceLayer(
                    self._number_of(surface), surface, self._transform_map_to_still
                )
            if now.frees:
                layer.follow(surface, now.viewpoint)
                layer.tick = now.tick
            labelled[layer] = surface
        others = [layer for layer in self.layers if layer not in labelled]
        self.layers = [*labelled, *others][:MOST_SURFACES]
        self._former = []
        return labelled

    def _number_of(self, surface: Surface) -> int:
        for layer in self._former:
            if layer.distance_to(surface) < np.inf:
                self._former.remove(layer)
                return layer.number
        return next(self._numbers)

    def _fuse(self, view: View, labelled: dict[SurfaceLayer, Surface], now: Moment) -> None:
        to_still = view.transform_cloud_to_still
        points = flat_points(view.frame)
        labels = np.ascontiguousarray(view.segmentation.labels, np.uint8).ravel()
        stride = 1 + 2 * (len(points) // (2 * BOUNDING_POINTS))
        sampled = stride * np.flatnonzero(labels[::stride] == Label.SURFACE)
        bare = transform_points(to_still, points.take(sampled, axis=0))
        windows = {
            layer: layer.cover(bare[np.abs(surface.local(bare)[:, 2]) < BAND], surface.center)
            for layer, surface in labelled.items()
        }
        poses = {layer: layer.correction(one) @ to_still for layer, one in labelled.items()}
        to_still = next(iter(poses.values()), to_still)
        grids = {
            layer: inverse(poses[layer]) @ layer.transform_grid_to_still(window)
            for layer, window in windows.items()
        }

        to_voxels = self._to_voxels @ to_still
        extent = self._extent(transform_points(to_still, view.frame.origin.astype(float)), windows)
        hazards = view.segmentation.hazards
        make_room(self._blocks)
        frees = now.frees and self._is_freeing_due(view.frame.stamp_ns)

        shapes = [layer.cells.bare[window].shape for layer, window in windows.items()]

        def trace_rays() -> tuple[Rays, np.ndarray, list[Visibility]]:
            rays = Rays.of(view.frame, labels)
            newcomers = find_newcomers(self._blocks, rays, to_voxels, extent, now.since)
            sight = partial(find_visibility, rays, newcomers, hazards)
            return rays, newcomers, list(map(sight, grids.values(), shapes))

        def read_points() -> tuple[list[CellReadings], np.ndarray]:
            cells = list(map(partial(read_cells, view), grids.values(), shapes))
            return cells, list_endings(points, labels, to_voxels, extent)

        (rays, newcomers, sights), (readings, endings) = side_by_side(trace_rays, read_points)

        def write_voxels() -> None:
            if frees or newcomers.any():
                carve(self._blocks, rays, newcomers, to_voxels, extent, now.tick, frees)
            mark_endings(self._blocks, endings, extent.eye, now.tick)

        def write_cells() -> None:
            for (layer, window), new, sight in zip(windows.items(), readings, sights, strict=True):
                fuse_cells(layer.cells.window(window), new, sight, now)
                layer.noise = new.noise
            for layer in self.layers[len(labelled) :]:
                grid = inverse(to_still) @ layer.transform_grid_to_still()
                sight = find_visibility(rays, newcomers, hazards, grid, layer.cells.bare.shape)
                withdraw_cells(layer.cells, sight, now)

        side_by_side(write_voxels, write_cells)
        if hazards is not None and now.frees:
            self._keep_hazards(hazards, to_still)

    def _is_freeing_due(self, stamp_ns: int) -> bool:
        viewpoint, freed_ns = self._freed
        if viewpoint == self._viewpoint and 0 < stamp_ns - freed_ns < FREEING_NS:
            return False
        self._freed = (self._viewpoint, stamp_ns)
        return True

    def _extent(self, sensor: np.ndarray, windows: dict[SurfaceLayer, Window]) -> Extent:
        corners = [layer.bounds(window, HEADROOM) for layer, window in windows.items()]
        bounds = transform_points(self._to_voxels, np.vstack([sensor, *corners]))
        eye = bounds[0]
        bounds = bounds.clip(eye - 500, eye + 500)
        return Extent(eye, self.settings.map_range / CELL, bounds.min(axis=0), bounds.max(axis=0))

    def _keep_hazards(self, hazards: HazardMap, transform_cloud_to_still: np.ndarray) -> None:
        """The newest, and before it those of viewpoints that are well apart."""
        kept = self._hazards
        poses = [pose for _, _, pose in kept]
        is_still = kept and sweep_between(poses[-1], transform_cloud_to_still) < MOVED
        if is_still or (len(kept) > 1 and sweep_between(poses[-2], poses[-1]) < APART):
            kept.pop()
        kept.append((self._tick, hazards, transform_cloud_to_still))
