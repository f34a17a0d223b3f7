"""A table top's shape."""

from dataclasses import dataclass

import cv2
import numpy as np

from clutter_perception.errors import InputError

SHAPES = ("rectangle", "round", "L", "ring")
RIM_POINTS = 48
RING_HOLE = 0.45
"""A ring's inner radius over its outer."""


@dataclass(frozen=True, eq=False)
class Table:
    """Polygons are (n, 2) in the world, counter-clockwise."""

    shape: str
    height: float
    thickness: float
    outline: np.ndarray
    hole: np.ndarray | None
    convex_parts: tuple[np.ndarray, ...]

    @classmethod
    def build(
        cls,
        shape: str,
        size: tuple[float, float],
        height: float,
        thickness: float = 0.03,
        edge_distance: float = 0.4,
    ) -> "Table":
        """A top of `size` along x and y, centred on y = 0, whose near edge is at x =
        `edge_distance`."""
        angles = np.linspace(0, 2 * np.pi, RIM_POINTS, endpoint=False)
        rim = np.column_stack([np.cos(angles), np.sin(angles)])
        hole = None
        if shape == "rectangle":
            outline = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
            parts = [outline]
        elif shape == "round":
            outline = rim
            parts = [rim]
        elif shape == "L":
            outline = np.array([[-1, -1], [0.2, -1], [0.2, 0.2], [1, 0.2], [1, 1], [-1, 1]])
            parts = [outline[[0, 1, 2, 5]], outline[2:]]
        elif shape == "ring":
            outline = rim
            hole = RING_HOLE * rim
            parts = [
                np.array([rim[i - 1], rim[i], hole[i], hole[i - 1]]) for i in range(RIM_POINTS)
            ]
        else:
            raise InputError(
                f"the table's shape is {shape!r}, but must be one of {', '.join(SHAPES)}"
            )

        def placed(polygon: np.ndarray) -> np.ndarray:
            return polygon * size / 2 + (edge_distance + size[0] / 2, 0.0)

        inner = None if hole is None else placed(hole)
        return cls(shape, height, thickness, placed(outline), inner, tuple(map(placed, parts)))

    @property
    def center(self) -> np.ndarray:
        """The middle of the top's bounding box."""
        return np.append((self.outline.min(axis=0) + self.outline.max(axis=0)) / 2, self.height)

    def contains(self, xy: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Whether each point (..., 2) is over the top, at least `margin` metres from its edges."""
        inside = _depth_inside(self.outline, xy) >= margin
        return inside if self.hole is None else inside & (_depth_inside(self.hole, xy) <= -margin)

    def pieces(self) -> list[np.ndarray]:
        """The top as convex solids, each given by its world vertices."""
        levels = (self.height - self.thickness, self.height)
        return [
            np.array([(x, y, z) for z in levels for x, y in part]) for part in self.convex_parts
        ]


def _depth_inside(polygon: np.ndarray, xy: np.ndarray) -> np.ndarray:
    contour = polygon.astype(np.float32)
    points = np.asarray(xy, float)
    depths = [
        cv2.pointPolygonTest(contour, point, True) for point in points.reshape(-1, 2).tolist()
    ]
    return np.reshape(depths, points.shape[:-1])
