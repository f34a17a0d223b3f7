"""The cells and yaws that the rules have left so far."""

from dataclasses import dataclass, field

import numpy as np

from placement_planner.plan import CELL

YAWS = np.arange(12) * np.pi / 12
"""Of the object in the grid's frame. A footprint and a gripper both look the same after a half turn."""


@dataclass
class Sieve:
    cells: np.ndarray
    """(n, 2): rows and columns."""
    allowed: np.ndarray
    """bool (n, yaws)."""
    measures: dict[str, np.ndarray] = field(default_factory=dict)
    """What rules have measured, a row for each cell left."""
    reason: str = ""
    """The rule that ruled out the last cells."""

    @classmethod
    def of(cls, mask: np.ndarray, reason_if_none: str) -> "Sieve":
        cells = np.ascontiguousarray(np.argwhere(mask))
        return cls(cells, np.ones((len(cells), len(YAWS)), bool), reason="" if len(cells) else reason_if_none)

    @property
    def places(self) -> np.ndarray:
        """The cells' middles, in metres."""
        return (self.cells + 0.5) * CELL

    def at(self, grid: np.ndarray) -> np.ndarray:
        return grid[self.cells[:, 0], self.cells[:, 1]]

    def require(self, passes: np.ndarray, rule: str) -> None:
        """Keeps what passes, given for each cell or for each cell and yaw."""
        self.allowed &= passes if passes.ndim == 2 else passes[:, None]
        kept = np.flatnonzero(self.allowed.any(axis=1))
        if len(kept) == len(self.cells):
            return
        if len(kept) == 0:
            self.reason = f"{rule} (this ruled out the last {len(self.cells)} cells)"
        self.cells, self.allowed = self.cells[kept], self.allowed[kept]
        self.measures = {name: values[kept] for name, values in self.measures.items()}
