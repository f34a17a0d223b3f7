"""Cabinets and open racks: boards over one another, facing the world's origin."""

from dataclasses import dataclass, replace

import numpy as np

from setdown.simulation.table import Table

BOARD = 0.018
"""Metres of thickness, of boards and panels."""
POST = 0.03
SPACINGS = (0.25, 0.40)
"""The least and the most metres from one board's top to the next."""
DISTANCES = (0.55, 0.62)
"""Metres from the robot to the front. An arm needs room there to draw its level hand back."""
LOWEST_IN_USE = (0.5, 0.62)
"""Metres from the floor to the lowest board that the robot is asked to use."""
IN_USE = 3
RACK_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Cabinet:
    boards: tuple[Table, ...]
    """From the lowest up. The last is the roof."""
    panels: np.ndarray
    """(n, 2, 3): the lowest and highest corners of the sides and the back, or of a rack's posts."""

    @classmethod
    def build(
        cls, heights: np.ndarray, size: tuple[float, float], distance: float, is_rack: bool = False
    ) -> "Cabinet":
        """Centred on y = 0.

        Args:
            heights: Metres from the floor to each board's top, rising.
            size: A board's depth and width, in metres.
            distance: Metres along x from the world's origin to the front.
            is_rack: With four posts, in place of sides and a back.
        """
        boards = tuple(
            Table.build("rectangle", size, float(height), BOARD, distance) for height in heights
        )
        back = distance + size[0]
        side = size[1] / 2
        if is_rack:
            outlines = [
                (x, y, x + POST, y + POST)
                for x in (distance, back - POST)
                for y in (-side - POST, side)
            ]
        else:
            outlines = [(distance, y, back, y + BOARD) for y in (-side - BOARD, side)]
            outlines.append((back, -side - BOARD, back + BOARD, side + BOARD))
        panels = [((x0, y0, 0.0), (x1, y1, heights[-1])) for x0, y0, x1, y1 in outlines]
        return cls(boards, np.array(panels))

    @classmethod
    def random(cls, rng: np.random.Generator, widths: tuple[float, float]) -> "Cabinet":
        """With `IN_USE` boards at working height, one below them and a roof."""
        spacings = rng.uniform(*SPACINGS, IN_USE + 1)
        heights = np.append(0.0, np.cumsum(spacings)) - spacings[0] + rng.uniform(*LOWEST_IN_USE)
        size = (rng.uniform(0.3, 0.42), rng.uniform(*widths))
        return cls.build(heights, size, rng.uniform(*DISTANCES), rng.random() < RACK_SHARE)

    @property
    def in_use(self) -> tuple[Table, ...]:
        """The boards between the lowest and the roof."""
        return self.boards[1:-1]

    @property
    def outside(self) -> Table:
        """The roof, as far as the panels reach."""
        roof = self.boards[-1]
        middle = roof.center[:2]
        return replace(roof, outline=roof.outline + POST * np.sign(roof.outline - middle))

    def headroom(self, board: Table) -> float:
        """Metres from a board up to the underside of the next."""
        above = self.boards[self.boards.index(board) + 1]
        return above.height - above.thickness - board.height
