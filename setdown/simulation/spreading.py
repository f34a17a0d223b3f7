"""Image filters that keep to one surface, so that light does not leak across an object's
outline."""

import numpy as np
from numba import njit

from clutter_perception.compiled import kernel

SAME_SURFACE = 0.006
"""Metres off a point's tangent plane at which a neighbour's weight halves."""


@njit(inline="always")
def _kinship(
    points: np.ndarray, normals: np.ndarray, i: int, j: int, row: int, column: int
) -> float:
    offset = cosine = 0.0
    for k in range(3):
        offset += (points[row, column, k] - points[i, j, k]) * normals[i, j, k]
        cosine += normals[row, column, k] * normals[i, j, k]
    return (max(cosine, 0.0) ** 4 + 1e-4) / (1 + (offset / SAME_SURFACE) ** 2)


@kernel
def smooth_along_surfaces(
    values: np.ndarray, points: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """The mean of each 3 x 3 block of values (rows, columns, n)."""
    rows, columns, channels = values.shape
    result = np.zeros_like(values)
    for i, j in np.ndindex(rows, columns):
        total = 0.0
        for row in range(max(i - 1, 0), min(i + 2, rows)):
            for column in range(max(j - 1, 0), min(j + 2, columns)):
                weight = _kinship(points, normals, i, j, row, column)
                total += weight
                for k in range(channels):
                    result[i, j, k] += weight * values[row, column, k]
        for k in range(channels):
            result[i, j, k] /= total
    return result


@kernel
def spread(
    light: np.ndarray,
    stride: int,
    points: np.ndarray,
    normals: np.ndarray,
    albedo: np.ndarray,
    gloss: np.ndarray,
) -> np.ndarray:
    """Each pixel's radiance, from the irradiance and sheen (rows, columns, 6) found at every
    `stride`-th pixel."""
    radiance = np.empty_like(albedo)
    for i in range(gloss.shape[0]):
        top = i // stride
        down = i % stride / stride
        for j in range(gloss.shape[1]):
            left = j // stride
            across = j % stride / stride
            red = green = blue = total = 0.0
            for row in range(top, min(top + 1 + (down > 0), light.shape[0])):
                for column in range(left, min(left + 1 + (across > 0), light.shape[1])):
                    weight = (down if row > top else 1 - down) * (
                        across if column > left else 1 - across
                    )
                    weight *= _kinship(points, normals, i, j, row * stride, column * stride)
                    total += weight
                    red += weight * (
                        albedo[i, j, 0] * light[row, column, 0]
                        + gloss[i, j] * light[row, column, 3]
                    )
                    green += weight * (
                        albedo[i, j, 1] * light[row, column, 1]
                        + gloss[i, j] * light[row, column, 4]
                    )
                    blue += weight * (
                        albedo[i, j, 2] * light[row, column, 2]
                        + gloss[i, j] * light[row, column, 5]
                    )
            radiance[i, j, 0] = red / total
            radiance[i, j, 1] = green / total
            radiance[i, j, 2] = blue / total
    return radiance
