"""What the sensor's rays say of the air over each cell."""

import numpy as np

from clutter_perception.compiled import kernel

SECTORS = 600
"""Around the point beneath the sensor; each is 0.4 to 0.8 degrees wide."""


@kernel
def _sector(x: float, y: float) -> int:
    """Grows with the azimuth, like atan2 but cheaper."""
    turn = y / (abs(x) + abs(y) + 1e-9)
    return min(int((1 + turn if x >= 0 else 3 - turn) * (SECTORS / 4)), SECTORS - 1)


@kernel
def trace_rays(points: np.ndarray, eye: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell: the lowest height at which a ray crossed it, and whether something nearer hides it.

    Points and the eye are in the grid's frame, in cells. The rays are sorted into sectors and rings about the eye.
    Over a cell, the lowest ray is the steepest of those that went at least as far.
    """
    ex, ey, ez = eye[0], eye[1], eye[2]
    rings = int(np.sqrt(max(abs(ex), abs(rows - ex)) ** 2 + max(abs(ey), abs(columns - ey)) ** 2)) + 2
    steepest = np.full((SECTORS, rings), np.inf, np.float32)
    highest = np.full((SECTORS, rings), -np.inf, np.float32)
    for index in range(len(points)):
        x, y, z = points[index, 0] - ex, points[index, 1] - ey, points[index, 2] - ez
        reach = np.sqrt(x * x + y * y)
        if not 0 < reach < 1e6:
            continue
        slope, sector = z / reach, _sector(x, y)
        if z < -ez:  # what a ray saw once it was beneath the surface is not air over it
            reach *= -ez / z
        ring = min(int(reach), rings - 1)
        steepest[sector, ring] = min(steepest[sector, ring], slope)
        if z > 1 - ez:
            highest[sector, ring] = max(highest[sector, ring], slope)
    for sector in range(SECTORS):
        for ring in range(1, rings):
            highest[sector, ring] = max(highest[sector, ring], highest[sector, ring - 1])
            steepest[sector, -ring - 1] = min(steepest[sector, -ring - 1], steepest[sector, -ring])

    air, hidden = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.bool_)
    for row in range(rows):
        for column in range(columns):
            x, y = row + 0.5 - ex, column + 0.5 - ey
            reach = np.sqrt(x * x + y * y) + 1e-6
            sector, ring = _sector(x, y), int(reach)
            slope, cover = steepest[sector, ring], highest[sector, ring]
            for offset in range(1, min(int(SECTORS / (4 * np.pi * reach)), 20) + 2):
                for other in ((sector - offset) % SECTORS, (sector + offset) % SECTORS):
                    cover = max(cover, highest[other, ring])
                    if offset * 4 * np.pi * reach < SECTORS or slope == np.inf:  # in the cell, or between two rays
                        slope = min(slope, steepest[other, ring])
            air[row, column] = ez + slope * reach
            hidden[row, column] = ez + cover * reach > -2
    return air, hidden
