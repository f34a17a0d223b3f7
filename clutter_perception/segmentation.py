"""What the segmenter says of a frame."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from clutter_perception.geometry import inverse, transform_points
from clutter_perception.view_grid import ViewGrid

NO_SURFACE = (
    "surface: no level surface faces the sensor; a cloud that is not in its sensor's own frame needs sensor_frame, "
    "or for a file --sensor-at and --up"
)
THICKEST_BOARD = 0.04
"""Metres. A point that is no farther beneath a surface belongs to it."""


class Label(IntEnum):
    BACKGROUND = 0
    SURFACE = 1
    CLUTTER = 2


LABEL_COLORS = np.array([(0, 0, 0), (0, 190, 150), (235, 80, 40)], np.uint8)
"""By label. Teal and vermilion stay apart for colour-blind eyes."""


@dataclass(frozen=True)
class Surface:
    """A level surface. Its own frame has the origin on it, amid what was seen of it, and z along
    its normal."""

    transform_surface_to_cloud: np.ndarray
    area: float
    """Square metres of it that were seen."""
    is_floor: bool = False
    is_object: bool = False
    """It is the top or the floor of a thing, and a surface only because a request asked for it."""

    @property
    def normal(self) -> np.ndarray:
        return self.transform_surface_to_cloud[:3, 2]

    @property
    def center(self) -> np.ndarray:
        return self.transform_surface_to_cloud[:3, 3]

    @property
    def plane(self) -> np.ndarray:
        """(a, b, c, d) with the unit normal up, so that a x + b y + c z + d is a point's height."""
        return np.append(self.normal, -self.normal @ self.center)

    def local(self, points: np.ndarray) -> np.ndarray:
        """Cloud points (..., 3) in the surface's own frame."""
        return transform_points(inverse(self.transform_surface_to_cloud), points)


@dataclass(frozen=True)
class Focus:
    """Where a request points. The surface there is labelled, in place of the work surface."""

    point: np.ndarray
    """In the cloud's frame."""
    is_object: bool = False
    """The surface is the top or the floor of the thing at that point."""
    id: int = 0
    """In a stream, tells one request's focus from the next one's."""


@dataclass(frozen=True)
class HazardMap:
    """What may lie along the sensor's rays, also along those that gave no depth."""

    grid: ViewGrid
    chances: np.ndarray
    """(2, rows, columns): that something lies on the surface there, and that glass is in view."""

    def toward(self, points: np.ndarray) -> np.ndarray:
        """Both chances (2, ...) along the rays to cloud points (..., 3); 0 out of view."""
        cells = self.grid.locate(np.ascontiguousarray(points, np.float32).reshape(-1, 3))
        chances = self.chances.reshape(2, -1).take(cells, axis=1) * (cells >= 0)
        return chances.reshape(2, *points.shape[:-1])


@dataclass(frozen=True)
class Segmentation:
    """Labels in the frame's shape, for the first `labelled` of `surfaces`. With no surface, all is
    background."""

    surfaces: tuple[Surface, ...]
    labels: np.ndarray
    """uint8 `Label` values."""
    probability: np.ndarray
    """float32: the probability that the point is bare work surface."""
    refusal: str = ""
    """Why nothing may be set down on this surface, such as that it is the floor. Empty if something
    may."""
    hazards: HazardMap | None = None
    """None for a scan with no colour, and from the paper's methods."""
    labelled: int = 1
    """How many surfaces the labels refer to: all the boards of a cabinet, and else one."""
    focus: int = 0
    """The id of the Focus message that the segmenter's node had then, or 0."""

    def surface_under(self, points: np.ndarray) -> np.ndarray:
        """For cloud points (n, 3), the index of the labelled surface next beneath each, or else of
        the lowest."""
        planes = np.array([surface.plane for surface in self.surfaces[: self.labelled]])
        heights = points @ planes[:, :3].T + planes[:, 3]
        is_over = heights > -THICKEST_BOARD
        return np.where(is_over, heights, 1e3 - heights).argmin(axis=1)

    def each_surface(self, points: np.ndarray) -> list["Segmentation"]:
        """One segmentation for each labelled surface alone, given the frame's points."""
        if self.labelled == 1:
            return [self]
        marked = np.flatnonzero(self.labels)
        owners = np.full(self.labels.shape, -1, np.int8)
        owners.put(marked, self.surface_under(points.reshape(-1, 3)[marked]))
        return [
            replace(
                self,
                surfaces=(surface,),
                labels=self.labels * (owners == index),
                probability=self.probability * (owners == index),
                labelled=1,
            )
            for index, surface in enumerate(self.surfaces[: self.labelled])
        ]
