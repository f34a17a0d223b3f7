"""From labelled points to cells."""

import cv2
import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse, rigid, transform_points
from clutter_perception.raster import flat_points
from clutter_perception.segmentation import Label, Segmentation
from placement_planner.cells.shapes import convex_outline
from placement_planner.cells.sight import trace_rays
from placement_planner.plan import CELL, TableMap

BORDER = 0.3
"""Metres of map around the surface, for what stands beside it."""
FARTHEST = 4.0
"""Metres from the surface's middle. The map ends there."""
BENEATH, CEILING = -0.03, 1.0
"""Metres. Readings outside these heights are not on or over the surface."""
LOW = 0.05
"""Metres. A reading under this height is on the cell; a higher one may only hang over it."""
NEAREST_READING = 0.0065
"""Metres. Each quarter of a bare cell has a reading of the surface this near its middle. So speckle is
bridged, but nothing the size of a coin."""
MOST_RAYS = 60_000


def map_table(frame: Frame, segmentation: Segmentation) -> TableMap:
    """The work surface, which the segmentation must have."""
    points, labels = flat_points(frame), np.ascontiguousarray(segmentation.labels, np.uint8).ravel()
    probability = np.ascontiguousarray(segmentation.probability, np.float32).ravel()
    rays = slice(None, None, 1 + 2 * (len(points) // (2 * MOST_RAYS)))
    surface = segmentation.surfaces[0]
    local = surface.local(points[rays])
    (x, y), (rows, columns) = _bounds(local[labels[rays] == Label.SURFACE])
    transform_grid_to_cloud = surface.transform_surface_to_cloud @ rigid(translation=(x, y, 0))
    transform_cloud_to_grid = inverse(transform_grid_to_cloud)
    eye = transform_points(transform_cloud_to_grid, frame.origin).astype(np.float32)

    sums, extremes, marks, samples = _gather(
        points, labels, probability, transform_cloud_to_grid.astype(np.float32), eye, rows, columns
    )
    count, height_sum, probability_sum = sums
    top, bottom, overhead = extremes
    clutter, seen_through, littered = marks
    air, hidden = trace_rays((local - np.array([x, y, 0], np.float32)) / np.float32(CELL), eye / CELL, rows, columns)
    bare = _covered(samples) & ~littered & ~seen_through
    return TableMap(
        transform_grid_to_cloud=transform_grid_to_cloud,
        bare=bare,
        clutter=clutter,
        table=_outline(
            (count > 0) | bare, clutter & (littered | (overhead < BORDER)), hidden, seen_through & (count == 0)
        ),
        certainty=np.where(count > 0, probability_sum / np.maximum(count, 1), _mean(probability_sum, count, 3)),
        level=np.where(bare, _mean(height_sum, count, 3), _mean(height_sum, count, 21)),
        top=top,
        bottom=bottom,
        seen_air=np.minimum(air * CELL, bottom),
        overhead=overhead,
    )


def _bounds(local: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    spans = np.array([(local[:, axis].min(initial=0), local[:, axis].max(initial=0)) for axis in range(2)], float)
    low, high = np.clip(spans, -FARTHEST, FARTHEST).T
    rows, columns = np.ceil((high - low + 2 * BORDER) / CELL).astype(int)
    return low - BORDER, (int(rows), int(columns))


def _mean(total: np.ndarray, count: np.ndarray, side: int) -> np.ndarray:
    """Over the readings in a square of cells; 0 with none."""
    total, count = (cv2.boxFilter(values, -1, (side, side), normalize=False) for values in (total, count))
    return np.where(count > 0.5, total / np.maximum(count, 1), np.float32(0))


def _outline(surface: np.ndarray, clutter: np.ndarray, hidden: np.ndarray, void: np.ndarray) -> np.ndarray:
    """Where there is table: what was seen of it, what clutter covers or hides, and enclosed holes in the depth."""
    doubtful = ~convex_outline(surface | clutter) | void | ~(surface | clutter | hidden)
    count, regions = cv2.connectedComponents(doubtful.view(np.uint8), connectivity=4)
    is_open = np.zeros(count, bool)
    is_open[regions[void]] = is_open[regions[0, 0]] = True
    return ~(is_open[regions] & doubtful)


@kernel
def _gather(
    points: np.ndarray,
    labels: np.ndarray,
    probability: np.ndarray,
    transform: np.ndarray,
    eye: np.ndarray,
    rows: int,
    columns: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Sums and extremes for each cell, and for each quarter cell the place of one reading of the surface."""
    sums, marks = np.zeros((3, rows, columns), np.float32), np.zeros((3, rows, columns), np.bool_)
    extremes = np.full((3, rows, columns), np.inf, np.float32)
    extremes[0] = -np.inf
    samples = np.full((2 * rows, 2 * columns, 2), np.nan, np.float32)
    per_metre = np.float32(1 / CELL)
    (xx, xy, xz, x0), (yx, yy, yz, y0), (zx, zy, zz, z0) = (
        transform[0] * per_metre,
        transform[1] * per_metre,
        transform[2],
    )
    ex, ey, ez = eye[0] * per_metre, eye[1] * per_metre, eye[2]
    for index in range(len(points)):
        a, b, c = points[index, 0], points[index, 1], points[index, 2]
        x, y, z = xx * a + xy * b + xz * c + x0, yx * a + yy * b + yz * c + y0, zx * a + zy * b + zz * c + z0
        label = labels[index]
        beneath = label != Label.SURFACE and z < BENEATH
        if beneath:  # its ray crossed the surface's plane somewhere, and met no table there
            share = ez / (ez - z)
            x, y = ex + (x - ex) * share, ey + (y - ey) * share
        if not (0 <= x < rows and 0 <= y < columns and z < CEILING):
            continue
        row, column = np.uint32(x), np.uint32(y)
        if beneath:
            marks[1, row, column] = True
            continue
        extremes[0, row, column] = max(extremes[0, row, column], z)
        extremes[1, row, column] = min(extremes[1, row, column], z)
        if label == Label.SURFACE:
            sums[0, row, column] += np.float32(1)
            sums[1, row, column] += z
            sums[2, row, column] += probability[index]
            samples[np.uint32(x + x), np.uint32(y + y), 0] = x
            samples[np.uint32(x + x), np.uint32(y + y), 1] = y
        else:
            marks[0, row, column] |= label == Label.CLUTTER
            if z < LOW:
                marks[2, row, column] = True
            else:
                extremes[2, row, column] = min(extremes[2, row, column], z)
    return sums, extremes, marks, samples


@kernel
def _covered(samples: np.ndarray) -> np.ndarray:
    rows, columns = samples.shape[0] // 2, samples.shape[1] // 2
    covered = np.zeros((rows, columns), np.bool_)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            covered[row, column] = (
                _has_reading(samples, 2 * row, 2 * column)
                and _has_reading(samples, 2 * row + 1, 2 * column)
                and _has_reading(samples, 2 * row, 2 * column + 1)
                and _has_reading(samples, 2 * row + 1, 2 * column + 1)
            )
    return covered


@kernel
def _has_reading(samples: np.ndarray, row: int, column: int) -> bool:
    if not np.isnan(samples[row, column, 0]):
        return True
    x, y = (row + 0.5) / 2, (column + 0.5) / 2
    for i in range(row - 1, row + 2):
        for j in range(column - 1, column + 2):
            if (samples[i, j, 0] - x) ** 2 + (samples[i, j, 1] - y) ** 2 < (NEAREST_READING / CELL) ** 2:
                return True
    return False
