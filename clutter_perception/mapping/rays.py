"""How far the sensor saw in each direction."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.mapping.blocks import CELL
from clutter_perception.robot.self_filter import VEIL
from clutter_perception.segmentation import Label
from clutter_perception.surfaces.outlines import convex_outline
from clutter_perception.surfaces.range_image import flat_points, mean_direction
from clutter_perception.view_grid import ViewGrid, project_directions, view_axes

ANGLE = np.radians(0.5)
"""The side of a bundle of rays."""
BRIDGED = np.ones((5, 5), np.uint8)
"""Gaps of up to four bundles, from speckle or between scan lines, take the nearest range around."""
LENS = 0.02
"""Metres from the sensor within which a sphere is its own housing, and hides nothing."""
BASELINE, WIDEST_SHADOW = 0.05, 0.35
"""Metres from a depth camera to its projector, and the most radians beside the robot in which that
leaves no depth."""
MOST_RAYS = 150_000
"""Of a much larger cloud, about as many are used."""


class Ending(IntEnum):
    """What stopped a bundle of rays."""

    OUT_OF_VIEW = 0
    HOLE = 1
    """It gave no depth."""
    ROBOT = 2
    SPECKLE = 3
    """It gave none, but its neighbours did."""
    SURFACE = 4
    THING = 5


@dataclass(frozen=True)
class Rays:
    """Both images have the grid's shape."""

    grid: ViewGrid
    ranges: np.ndarray
    """float32: the metres along each bundle that were seen to be empty."""
    endings: np.ndarray
    """uint8 `Ending` values."""

    @classmethod
    def of(cls, frame: Frame, labels: np.ndarray) -> "Rays":
        """A bundle reaches its nearest reading of a thing. One that met only bare surface reaches
        its farthest, since it comes down at a slant, and range noise ends some rays early."""
        points = flat_points(frame)
        stride = 1 + 2 * (len(points) // (2 * MOST_RAYS))
        points = _every(points, stride)
        origin = np.asarray(frame.origin, np.float32)
        forward = mean_direction(points, origin)
        down, across = np.empty((2, len(points)), np.float32)
        low, high, _ = project_directions(points, down, across, origin, view_axes(forward))
        rows, columns = (np.maximum(high - low, 0) / ANGLE).astype(int) + 1
        grid = ViewGrid(origin, forward, low, ANGLE, (int(rows), int(columns)))
        ranges, endings = _gather(points, labels[::stride], down, across, origin, low, grid.shape)
        in_view = convex_outline(endings > 0)
        to_robot, in_shadow = _robot_ranges(grid, frame.masks)
        is_robot = in_view & (endings == 0) & np.isfinite(to_robot)
        ranges[is_robot] = to_robot[is_robot]
        endings[is_robot] = Ending.ROBOT
        is_stopped = endings > 0
        padded = cv2.copyMakeBorder(is_stopped.view(np.uint8), 2, 2, 2, 2, cv2.BORDER_CONSTANT)
        is_bridged = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, BRIDGED)[2:-2, 2:-2] > 0
        filled = np.where(is_bridged, cv2.erode(ranges, BRIDGED), np.float32(0))
        gaps = np.where(is_bridged, np.uint8(Ending.SPECKLE), in_view.view(np.uint8))
        gaps[in_shadow & (gaps == Ending.HOLE)] = Ending.ROBOT
        return cls(grid, np.where(is_stopped, ranges, filled), np.where(is_stopped, endings, gaps))

    def axes_from(self, transform_cloud_to_voxels: np.ndarray) -> np.ndarray:
        """The rotation from the voxels' axes to the view's: across, down and forward."""
        return (self.grid.axes @ (CELL * transform_cloud_to_voxels[:3, :3]).T).astype(np.float32)


def _robot_ranges(grid: ViewGrid, spheres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each bundle: the metres to the middle of the nearest sphere that hides it, inf with none,
    and whether it may be in a sphere's shadow."""
    if not len(spheres):
        return np.full(grid.shape, np.inf, np.float32), np.zeros(grid.shape, bool)
    relative = (spheres - np.append(grid.origin, 0.0)).astype(np.float32)
    directions = np.ascontiguousarray(grid.directions().reshape(-1, 3).T, np.float32)
    ranges, in_shadow = _nearest_spheres(directions, relative)
    return ranges.reshape(grid.shape), in_shadow.reshape(grid.shape)


@kernel
def _nearest_spheres(directions: np.ndarray, spheres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sphere is widened by the veil that the self-filter cuts around it."""
    xs, ys, zs = directions[0], directions[1], directions[2]
    ranges = np.full(len(xs), np.inf, np.float32)
    shadows = np.full(len(xs), -1, np.float32)
    for x, y, z, radius in spheres:
        distance = np.sqrt(x * x + y * y + z * z)
        if distance > radius + LENS:
            angle = np.arcsin(radius / distance) + VEIL
            outline = np.float32(distance * np.cos(angle))
            shadow = np.float32(distance * np.cos(angle + min(BASELINE / distance, WIDEST_SHADOW)))
            for index in range(len(xs)):
                along = xs[index] * x + ys[index] * y + zs[index] * z
                ranges[index] = min(ranges[index], distance if along > outline else ranges[index])
                shadows[index] = max(shadows[index], along - shadow)
    return ranges, shadows > 0


@kernel
def _every(points: np.ndarray, stride: int) -> np.ndarray:
    """Five times quicker than NumPy's copy of such a slice."""
    chosen = np.empty(((len(points) + stride - 1) // stride, 3), np.float32)
    for index in range(len(chosen)):
        for axis in range(3):
            chosen[index, axis] = points[np.uint32(index * stride), axis]
    return chosen


@kernel
def _gather(
    points: np.ndarray,
    labels: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    origin: np.ndarray,
    corner: np.ndarray,
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    """Each bundle's range, inf with no reading, and its `Ending`."""
    rows, columns = shape
    nearest = np.full(shape, np.inf, np.float32)
    farthest = np.zeros(shape, np.float32)
    scale = np.float32(1 / ANGLE)
    for index in range(len(points)):
        if np.isnan(down[index]):
            continue
        bundle = (
            np.uint32(min(int((down[index] - corner[0]) * scale), rows - 1)),
            np.uint32(min(int((across[index] - corner[1]) * scale), columns - 1)),
        )
        x = points[index, 0] - origin[0]
        y = points[index, 1] - origin[1]
        z = points[index, 2] - origin[2]
        square = x * x + y * y + z * z
        if labels[index] == Label.SURFACE:
            farthest[bundle] = max(farthest[bundle], square)
        else:
            nearest[bundle] = min(nearest[bundle], square)
    endings = np.zeros(shape, np.uint8)
    for row in range(rows):
        for column in range(columns):
            if nearest[row, column] < np.inf:
                endings[row, column] = Ending.THING.value
            elif farthest[row, column] > 0:
                endings[row, column] = Ending.SURFACE.value
                nearest[row, column] = farthest[row, column]
    return np.sqrt(nearest), endings
