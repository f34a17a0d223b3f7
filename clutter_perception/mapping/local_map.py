"""A copy of a part of the map, on which an arm's motion is planned and watched."""

from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.mapping.table_map import TableMap

ON_SURFACE = 0.06
"""Metres above or below a surface within which a place belongs to it."""


@dataclass(frozen=True)
class LocalMap:
    """All is in one frame, which `moved` changes."""

    transform_grid_to_frame: np.ndarray
    """The grid's origin is the corner of the first voxel."""
    states: np.ndarray
    """uint8 `State` values of 1 cm voxels."""
    surfaces: tuple[TableMap, ...]
    glass: tuple[np.ndarray, ...]
    """For each surface, its `glass_chances`."""
    up: np.ndarray | None
    """Against gravity, if TF gave it."""
    stamp_ns: int
    """Of the newest view."""

    def moved(self, transform: np.ndarray) -> "LocalMap":
        return replace(
            self,
            transform_grid_to_frame=transform @ self.transform_grid_to_frame,
            surfaces=tuple(surface.moved(transform) for surface in self.surfaces),
            up=None if self.up is None else transform[:3, :3] @ self.up,
        )

    def surface_at(self, place: np.ndarray) -> int | None:
        """The index of the surface that a place is on. Of a tray and its table, it is the one that
        is bare there."""
        misses: list[float] = []
        for surface in self.surfaces:
            cell, height = surface.locate(place)
            is_on = abs(height) < ON_SURFACE and surface.table.take(cell)
            misses.append(abs(float(height)) + (not surface.bare.take(cell)) if is_on else np.inf)
        return int(np.argmin(misses)) if min(misses, default=np.inf) < np.inf else None
