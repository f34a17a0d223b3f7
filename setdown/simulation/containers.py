"""Trays and bins: a floor with four walls, standing on a table."""

from dataclasses import dataclass, replace

import numpy as np

from setdown.simulation.table import Table

WALL = 0.006
"""Metres of thickness, of the walls and the floor."""
SIZES = {
    "tray": ((0.26, 0.36, 0.015), (0.34, 0.48, 0.035)),
    "bin": ((0.26, 0.32, 0.08), (0.36, 0.45, 0.18)),
}
"""The least and the most metres along x, y and z."""


@dataclass(frozen=True, eq=False)
class Container:
    """Its sides lie along the world's axes. It cannot be pushed."""

    name: str
    floor: Table
    """Within the walls."""
    walls: np.ndarray
    """(4, 2, 3): their lowest and highest corners."""

    @classmethod
    def build(cls, name: str, size: np.ndarray, place: np.ndarray) -> "Container":
        """Of an inner `size` in metres, with the middle of its underside at `place`."""
        low = place - (size[0] / 2, size[1] / 2, 0.0)
        high = low + size
        centred = Table.build("rectangle", (size[0], size[1]), place[2] + WALL, WALL, low[0])
        outline = centred.outline + np.array([0.0, place[1]])
        floor = replace(centred, outline=outline, convex_parts=(outline,))
        outer = np.array([low - (WALL, WALL, 0.0), high + np.array([WALL, WALL, 0.0])])
        walls = np.tile(outer, (4, 1, 1))
        for axis in (0, 1):
            walls[2 * axis, 1, axis] = low[axis]
            walls[2 * axis + 1, 0, axis] = high[axis]
        return cls(name, floor, walls)

    @classmethod
    def random(cls, name: str, table: Table, rng: np.random.Generator) -> "Container":
        """A "tray" or a "bin", 4 to 12 cm from the near edge of a table that is large enough."""
        size = rng.uniform(*SIZES[name])
        x = table.outline[:, 0].min() + rng.uniform(0.04, 0.12) + size[0] / 2
        return cls.build(name, size, np.array([x, rng.uniform(-0.18, 0.18), table.height]))

    @property
    def bounds(self) -> np.ndarray:
        """Its lowest and highest corner."""
        return np.array([self.walls[:, 0].min(axis=0), self.walls[:, 1].max(axis=0)])
