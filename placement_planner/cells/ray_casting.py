"""What the sensor's rays say of the air over each cell."""

import numpy as np

from clutter_perception.compiled import kernel

SECTORS = 600
"""Around the point beneath the sensor; each is 0.4 to 0.8 degrees wide."""
MOST_RAYS = 40_000
"""Of a much larger cloud, about as many are traced."""


def trace_rays(
    points: np.ndarray,
    transform_cloud_to_cells: np.ndarray,
    eye: np.ndarray,
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell: the lowest height at which a ray crossed it, and whether something nearer
    hides it.

    The transform and the eye are in cells on all three axes. The rays are sorted into rings and
    sectors about the eye. Over a cell, the lowest ray is the steepest of those that went at least
    as far.
    """
    rings = int(np.hypot(*np.maximum(np.abs(eye[:2]), np.abs(shape - eye[:2])))) + 2
    steepest, highest = (
        np.full((rings, SECTORS), start, np.float32) for start in (np.inf, -np.inf)
    )
    _sort_rays(
        points,
        1 + 2 * (len(points) // (2 * MOST_RAYS)),
        transform_cloud_to_cells,
        eye,
        steepest,
        highest,
    )
    air = np.empty(shape, np.float32)
    hidden = np.empty(shape, bool)
    _look_up(steepest, highest, eye, air, hidden)
    return air, hidden


@kernel
def _sector(x: np.float32, y: np.float32) -> int:
    """The sector that holds a direction from the sensor. It grows with the azimuth, as atan2
    does."""
    turn = y / (abs(x) + abs(y) + np.float32(1e-9))
    return min(
        int((np.float32(1) + turn if x >= 0 else np.float32(3) - turn) * np.float32(SECTORS / 4)),
        SECTORS - 1,
    )


@kernel
def _sort_rays(
    points: np.ndarray,
    stride: int,
    transform: np.ndarray,
    eye: np.ndarray,
    steepest: np.ndarray,
    highest: np.ndarray,
) -> None:
    """Leaves the least slope of the rays that reach each ring, and the greatest of those that ended
    on something above the surface by then."""
    (xx, xy, xz, x0) = transform[0]
    (yx, yy, yz, y0) = transform[1]
    (zx, zy, zz, z0) = transform[2]
    x0 = x0 - eye[0]
    y0 = y0 - eye[1]
    z0 = z0 - eye[2]
    ez = eye[2]
    rings = len(steepest)
    for ray in range((len(points) + stride - 1) // stride):
        point = np.uint32(ray * stride)
        a, b, c = points[point, 0], points[point, 1], points[point, 2]
        x = xx * a + xy * b + xz * c + x0
        y = yx * a + yy * b + yz * c + y0
        z = zx * a + zy * b + zz * c + z0
        reach = np.sqrt(x * x + y * y)
        if not 0 < reach < 1e6:
            continue
        slope = z / reach
        reach *= (
            -ez / min(z, -ez) if ez > 0 else np.float32(0)
        )  # Beneath the surface, a ray sees no air over it.
        bin_ = np.uint32(min(int(reach), rings - 1)), np.uint32(_sector(x, y))
        steepest[bin_] = min(steepest[bin_], slope)
        if z + ez > 1:
            highest[bin_] = max(highest[bin_], slope)
    for ring in range(1, rings):
        inner = highest[ring - 1]
        outer = highest[ring]
        for sector in range(SECTORS):
            outer[sector] = max(outer[sector], inner[sector])
        inner = steepest[-ring - 1]
        outer = steepest[-ring]
        for sector in range(SECTORS):
            inner[sector] = min(inner[sector], outer[sector])


@kernel
def _look_up(
    steepest: np.ndarray, highest: np.ndarray, eye: np.ndarray, air: np.ndarray, hidden: np.ndarray
) -> None:
    ex, ey, ez = eye
    rows, columns = air.shape
    reaches = np.empty(columns, np.float32)
    sectors = np.empty(columns, np.int32)
    spreads = np.empty(columns, np.int32)
    for row in range(rows):
        x = np.float32(row + 0.5) - ex
        for column in range(columns):
            y = np.float32(np.int32(column)) + np.float32(0.5) - ey
            reaches[column] = reach = np.sqrt(x * x + y * y) + np.float32(1e-6)
            sectors[column] = _sector(x, y)
            spreads[column] = np.int32(
                min(np.float32(SECTORS / (4 * np.pi)) / reach, np.float32(20))
            )
        for column in range(columns):
            reach = reaches[column]
            sector = sectors[column]
            spread = spreads[column]
            ring = np.uint32(reach)
            slope = steepest[ring, sector]
            cover = highest[ring, sector]
            for offset in range(1, spread + 2):
                for other in (sector - offset, sector + offset - SECTORS):
                    cover = max(cover, highest[ring, other])
                    if offset <= spread or slope == np.inf:  # in the cell, or between two rays
                        slope = min(slope, steepest[ring, other])
            air[row, column] = ez + slope * reach
            hidden[row, column] = ez + cover * reach > -2
