"""The cells and yaws that the rules have left so far."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from placement_planner.plan import CELL

YAWS = tuple(step * np.pi / 12 for step in range(12))
"""Of the object in the grid's frame. A footprint and a gripper both look the same after a half
turn."""


@dataclass
class CandidateSet:
    cells: np.ndarray
    """(n,): indices into a flattened grid."""
    columns: int
    """Of the grid."""
    allowed: np.ndarray
    """bool (n, yaws), or (n, 1) until a rule has told one yaw from another."""
    yaws: tuple[float, ...] = YAWS
    """Those that are tried."""
    measures: dict[str, np.ndarray] = field(default_factory=dict)
    """What rules have measured, a row for each cell left."""
    reason: str = ""
    """With no cell left: the rule that ruled out the last, and how many cells each rule took."""
    ruled_out: Counter[str] = field(default_factory=Counter)
    """Cells by the rule's keyword, in the order in which the rules applied."""

    @classmethod
    def of(
        cls, mask: np.ndarray, reason_if_none: str, yaws: tuple[float, ...] = YAWS
    ) -> "CandidateSet":
        cells = np.flatnonzero(mask)
        return cls(
            cells,
            mask.shape[1],
            np.ones((len(cells), 1), bool),
            yaws,
            reason="" if len(cells) else reason_if_none,
        )

    @property
    def places(self) -> np.ndarray:
        """The cells' middles (n, 2), in metres."""
        rows = self.cells // self.columns
        return ((np.array([rows, self.cells - rows * self.columns]) + 0.5) * CELL).T

    def at(self, grid: np.ndarray) -> np.ndarray:
        return grid.take(self.cells)

    def require(self, passes: np.ndarray, rule: str) -> None:
        """Keeps what passes, given for each cell or for each cell and yaw.

        `rule` is "keyword: what is wrong if no cell passes".
        """
        self.allowed = self.allowed & (passes if passes.ndim == 2 else passes[:, None])
        kept = np.flatnonzero(self.allowed.any(axis=1))
        if len(kept) == len(self.cells):
            return
        self.ruled_out[rule.partition(":")[0]] += len(self.cells) - len(kept)
        if len(kept) == 0:
            self.reason = f"{rule}. {_account(self.ruled_out)}"
        self.cells = _rows(self.cells, kept)
        self.allowed = _rows(self.allowed, kept)
        self.measures = {name: _rows(values, kept) for name, values in self.measures.items()}


def _account(ruled_out: Counter[str]) -> str:
    """A sentence whose counts add up to all the cells."""
    (first, count), *later = ruled_out.items()
    parts = [f"the {first} rule left out {count:,}"]
    parts += [f"the {keyword} rule {count:,}" for keyword, count in later]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"Of the surface's {ruled_out.total():,} cells, {listed}"


def _rows(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """With each yaw's values together in memory, where NumPy is ten times quicker to compare the
    yaws."""
    return values.T.take(kept, axis=-1).T
