"""Small flat pieces of the scene, each with its normal."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.surfaces.range_image import RangeImage

HALF_SIDE = 0.015
"""Metres. A surfel is about twice this across, or more where a LIDAR's noise needs it."""
STRIDE = 2
"""Range image cells from one surfel to the next."""


@dataclass(frozen=True)
class Surfels:
    points: np.ndarray
    normals: np.ndarray
    """Unit vectors that face the sensor."""
    areas: np.ndarray
    """The square metres that each stands for."""
    tolerances: np.ndarray
    """How far off a real plane each may be measured, in metres."""

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, chosen: np.ndarray) -> "Surfels":
        """By their indices."""
        return Surfels(*(values.take(chosen, axis=0) for values in vars(self).values()))

    def __add__(self, other: "Surfels") -> "Surfels":
        return Surfels(
            *(
                np.concatenate(pair)
                for pair in zip(vars(self).values(), vars(other).values(), strict=True)
            )
        )


def plane_tolerance(ranges: np.ndarray, noise: float) -> np.ndarray:
    """Metres. A depth camera's error grows with the square of the range."""
    return np.clip(0.009 + 0.003 * ranges * ranges, min(1.5 * noise, 0.03), 0.05)


def find_surfels(range_image: RangeImage) -> Surfels:
    table = _fit(
        range_image.points,
        range_image.ranges,
        range_image.origin,
        range_image.angle,
        range_image.noise,
    )
    return Surfels(
        table[:, :3].copy(),
        table[:, 3:6].copy(),
        table[:, 6].copy(),
        plane_tolerance(table[:, 7], range_image.noise),
    )


def cell_surfels(range_image: RangeImage, cells: np.ndarray, normal: np.ndarray) -> Surfels:
    """One for each cell of a mask, on a plane whose normal is known."""
    points = range_image.points[cells].astype(float)
    ranges = range_image.ranges[cells].astype(float)
    facing = np.maximum((range_image.origin - points) @ normal / ranges, 0.1)
    areas = (ranges * range_image.angle) ** 2 / facing
    tolerances = plane_tolerance(ranges, range_image.noise)
    return Surfels(points, np.tile(normal, (len(points), 1)), areas, tolerances)


@kernel
def _fit(
    points: np.ndarray, ranges: np.ndarray, origin: np.ndarray, angle: float, noise: float
) -> np.ndarray:
    """A row for each surfel: point, normal, area, range. It is fitted to 3 x 3 cells spaced to span
    its size."""
    rows, columns = ranges.shape
    table = np.empty(((rows // STRIDE + 1) * (columns // STRIDE + 1), 8))
    mean = np.empty(3)
    down = np.empty(3)
    across = np.empty(3)
    count = 0
    for row in range(1, rows, STRIDE):
        for column in range(1, columns, STRIDE):
            distance = ranges[row, column]
            if np.isnan(distance):
                continue
            step = min(max(int(max(HALF_SIDE, 3 * noise) / (distance * angle) + 0.5), 2), 6)
            if not (step <= row < rows - step and step <= column < columns - step):
                continue
            mean[:] = 0.0
            down[:] = 0.0
            across[:] = 0.0
            for i in range(-1, 2):
                for j in range(-1, 2):
                    for axis in range(3):
                        value = points[row + i * step, column + j * step, axis]
                        mean[axis] += value / 9
                        down[axis] += i * value / (6 * step)
                        across[axis] += j * value / (6 * step)
            x = down[1] * across[2] - down[2] * across[1]
            y = down[2] * across[0] - down[0] * across[2]
            z = down[0] * across[1] - down[1] * across[0]
            area = np.sqrt(x * x + y * y + z * z)
            facing = (
                x * (origin[0] - mean[0]) + y * (origin[1] - mean[1]) + z * (origin[2] - mean[2])
            ) / area
            if (
                not abs(facing) > 0.1 * distance
            ):  # a hole, or a jump in depth, which looks like a slope seen edge-on
                continue
            sign = np.sign(facing) / area
            x = x * sign
            y = y * sign
            z = z * sign
            roughness = 0.0
            for i in range(-1, 2):
                for j in range(-1, 2):
                    point = points[row + i * step, column + j * step]
                    roughness += (
                        x * (point[0] - mean[0])
                        + y * (point[1] - mean[1])
                        + z * (point[2] - mean[2])
                    ) ** 2
            if np.sqrt(roughness / 9) < max(0.002, 0.7 * noise) + 0.12 * step * distance * angle:
                for axis, value in enumerate(
                    (mean[0], mean[1], mean[2], x, y, z, area * STRIDE**2, np.float64(distance))
                ):
                    table[count, axis] = value
                count += 1
    return table[:count]
