"""SURF (Bay et al., 2008): box-filter Hessian blobs, described by 64 sums of Haar wavelet
responses."""

import math

import cv2
import numpy as np
from numba import njit

from clutter_perception.compiled import kernel

OCTAVES = 4
FIRST_STEP = 2
"""Pixels between the samples of the first octave."""
SCALE_PER_LOBE = 0.4
"""A 9-pixel filter, whose lobes are 3 pixels, stands for a Gaussian of 1.2."""

_AROUND = np.array(
    [(x, y) for x in range(-6, 7) for y in range(-6, 7) if x * x + y * y < 36], np.float64
)
_AROUND_WEIGHTS = np.exp(-(_AROUND**2).sum(axis=1) / (2 * 2.5**2))
_WINDOW_WEIGHTS = np.exp(-((np.arange(20) - 9.5) ** 2) / (2 * 5.0**2))


def surf(grey: np.ndarray, threshold: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (x, y, scale, angle), and descriptors: 64 values of unit length, then the Laplacian's
    sign.

    `threshold` is the least determinant of the Hessian, for grey levels from 0 to 1. Only the
    `most` strongest blobs are kept.
    """
    # Differences of these sums are right even where the sums themselves wrap round.
    sums = cv2.integral(grey, sdepth=cv2.CV_32S)
    found = [_blobs(sums, octave, threshold) for octave in range(OCTAVES)]
    places = np.concatenate(found)
    # The last column holds each blob's strength until its angle is known.
    places = places[np.argsort(-places[:, 3], kind="stable")[:most]]
    descriptors = np.zeros((len(places), 65), np.float32)
    _describe(sums, places, descriptors)
    descriptors[:, :64] /= np.maximum(
        np.linalg.norm(descriptors[:, :64], axis=1, keepdims=True), 1e-9
    )
    return places, descriptors


def _blobs(sums: np.ndarray, octave: int, threshold: float) -> np.ndarray:
    """Rows of (x, y, scale, strength)."""
    step = FIRST_STEP << octave
    lobes = (2 << octave) * np.arange(1, 5) + 1
    layers = np.zeros((4, (sums.shape[0] - 1) // step, (sums.shape[1] - 1) // step), np.float32)
    combed = _comb(sums, step)
    for layer, lobe in zip(layers, lobes, strict=True):
        _fill_determinants(combed, int(lobe), layer)
    peaks = _refine(layers, np.array(_peaks(layers, threshold), int).reshape(-1, 3))
    scales = SCALE_PER_LOBE * (lobes[0] + peaks[:, 0] * (lobes[1] - lobes[0]))
    strengths = layers[tuple(np.rint(peaks).astype(int).T)]
    return np.column_stack([peaks[:, 2] * step, peaks[:, 1] * step, scales, strengths])


@njit(inline="always")
def _box(sums: np.ndarray, top: int, left: int, height: int, width: int) -> np.int32:
    y0 = np.uint32(top)
    x0 = np.uint32(left)
    y1 = np.uint32(top + height)
    x1 = np.uint32(left + width)
    return np.int32(sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0])


@kernel
def _comb(sums: np.ndarray, step: int) -> np.ndarray:
    """By row, column % step and column // step, so that what a row of samples reads lies side by
    side."""
    combed = np.empty((len(sums), step, sums.shape[1] // step + 1), np.int32)
    for row in range(len(sums)):
        for phase in range(step):
            source = sums[row, phase::step]
            target = combed[row, phase]
            for index in range(len(source)):
                target[index] = source[index]
    return combed


@kernel
def _add_boxes(
    totals: np.ndarray, combed: np.ndarray, top: int, left: int, height: int, width: int, gain: int
) -> None:
    """Adds the sum over a box to the first total, over the box one step to its right to the next,
    and so on."""
    (start, phase) = divmod(left, combed.shape[1])
    (end, end_phase) = divmod(left + width, combed.shape[1])
    a, b = combed[top, phase, start:], combed[top, end_phase, end:]
    c, d = combed[top + height, phase, start:], combed[top + height, end_phase, end:]
    for index in range(len(totals)):
        totals[index] += gain * (a[index] - b[index] - c[index] + d[index])


@kernel
def _fill_determinants(combed: np.ndarray, lobe: int, layer: np.ndarray) -> None:
    step = combed.shape[1]
    size = 3 * lobe
    half = 3 * lobe // 2
    wide = 2 * lobe - 1
    scale = 1.0 / (255.0 * size * size) ** 2
    first = half // step + 1
    x = first * step
    filters = np.empty((3, max(layer.shape[1] - 2 * first, 0)), np.int32)
    xx, yy, xy = filters[0], filters[1], filters[2]
    for row in range(first, layer.shape[0] - first):
        y = row * step
        determinants = layer[row, first:]
        filters.fill(0)
        _add_boxes(xx, combed, y - lobe + 1, x - half, wide, size, 1)
        _add_boxes(xx, combed, y - lobe + 1, x - lobe // 2, wide, lobe, -3)
        _add_boxes(yy, combed, y - half, x - lobe + 1, size, wide, 1)
        _add_boxes(yy, combed, y - lobe // 2, x - lobe + 1, lobe, wide, -3)
        _add_boxes(xy, combed, y - lobe, x - lobe, lobe, lobe, 1)
        _add_boxes(xy, combed, y + 1, x + 1, lobe, lobe, 1)
        _add_boxes(xy, combed, y - lobe, x + 1, lobe, lobe, -1)
        _add_boxes(xy, combed, y + 1, x - lobe, lobe, lobe, -1)
        for index in range(len(xx)):
            determinants[index] = (
                float(xx[index]) * yy[index] - 0.81 * xy[index] * xy[index]
            ) * scale


@kernel
def _peaks(layers: np.ndarray, threshold: float) -> list[tuple[int, int, int]]:
    """The (layer, row, column) of each sample above the threshold and its 26 neighbours."""
    peaks = []
    for layer in range(1, 3):
        for row in range(1, layers.shape[1] - 1):
            for column in range(1, layers.shape[2] - 1):
                value = layers[layer, row, column]
                if value > threshold and layers[layer + 1, row, column] != 0:
                    for near in range(27):
                        if (
                            near != 13
                            and layers[
                                layer + near // 9 - 1,
                                row + near // 3 % 3 - 1,
                                column + near % 3 - 1,
                            ]
                            >= value
                        ):
                            break
                    else:
                        peaks.append((layer, row, column))
    return peaks


def _refine(layers: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """The peaks moved to the top of a fitted quadratic, without those for which that is a sample or
    more away."""
    strides = np.array(layers.strides) // layers.itemsize
    flat = peaks @ strides

    def at(offset: np.ndarray) -> np.ndarray:
        return layers.take(flat + offset @ strides).astype(float)

    steps = np.eye(3, dtype=int)
    gradient = np.stack([(at(a) - at(-a)) / 2 for a in steps], axis=-1)
    hessian = np.empty((len(peaks), 3, 3))
    for i, a in enumerate(steps):
        for j, b in enumerate(steps):
            mixed = i != j
            hessian[:, i, j] = (
                (at(a + b) + at(-a - b) - at(a - b) - at(b - a)) / 4
                if mixed
                else at(a) + at(-a) - 2 * at(0 * a)
            )
    solvable = np.linalg.det(hessian) != 0
    shifts = -np.linalg.solve(hessian[solvable], gradient[solvable, :, None])[..., 0]
    return (peaks[solvable] + shifts)[np.abs(shifts).max(axis=1, initial=0) < 1]


@njit(inline="always")
def _haar(sums: np.ndarray, x: float, y: float, half: int) -> tuple[float, float]:
    """The wavelet responses along x and y. Past the image's edge they repeat."""
    left = min(max(int(x + 1), half), sums.shape[1] - 1 - half) - half
    top = min(max(int(y + 1), half), sums.shape[0] - 1 - half) - half
    whole = _box(sums, top, left, 2 * half, 2 * half)
    return (
        float(whole - 2 * _box(sums, top, left, 2 * half, half)),
        float(whole - 2 * _box(sums, top, left, half, 2 * half)),
    )


@kernel
def _orientation(sums: np.ndarray, x: float, y: float, scale: float) -> float:
    """The direction of the longest sum of responses within a sixth of a turn."""
    sectors = np.zeros((36, 2))
    for sample in range(len(_AROUND)):
        dx, dy = _haar(
            sums,
            x + _AROUND[sample, 0] * scale,
            y + _AROUND[sample, 1] * scale,
            int(2 * scale + 0.5),
        )
        sector = int((math.atan2(dy, dx) / math.pi + 1) * 18) % 36
        sectors[sector, 0] += dx * _AROUND_WEIGHTS[sample]
        sectors[sector, 1] += dy * _AROUND_WEIGHTS[sample]
    best_x = best_y = 0.0
    for first in range(36):
        sum_x = sum_y = 0.0
        for sector in range(first, first + 6):
            sum_x += sectors[sector % 36, 0]
            sum_y += sectors[sector % 36, 1]
        if sum_x**2 + sum_y**2 > best_x**2 + best_y**2:
            best_x = sum_x
            best_y = sum_y
    return math.atan2(best_y, best_x)


@kernel
def _describe(sums: np.ndarray, places: np.ndarray, descriptors: np.ndarray) -> None:
    """Fills in each place's angle and descriptor."""
    for index in range(len(places)):
        x = places[index, 0]
        y = places[index, 1]
        scale = places[index, 2]
        places[index, 3] = angle = _orientation(sums, x, y, scale)
        cos = math.cos(angle)
        sin = math.sin(angle)
        half = max(int(scale + 0.5), 1)
        for row in range(20):
            for column in range(20):
                u = (column - 9.5) * scale
                v = (row - 9.5) * scale
                dx, dy = _haar(sums, x + cos * u - sin * v, y + sin * u + cos * v, half)
                weight = _WINDOW_WEIGHTS[row] * _WINDOW_WEIGHTS[column]
                along = weight * (cos * dx + sin * dy)
                across = weight * (cos * dy - sin * dx)
                cell = 4 * (row // 5 * 4 + column // 5)
                descriptors[index, cell] += along
                descriptors[index, cell + 1] += across
                descriptors[index, cell + 2] += abs(along)
                descriptors[index, cell + 3] += abs(across)
        right = _haar(sums, x + 2 * scale, y, half)[0]
        left = _haar(sums, x - 2 * scale, y, half)[0]
        below = _haar(sums, x, y + 2 * scale, half)[1]
        above = _haar(sums, x, y - 2 * scale, half)[1]
        descriptors[index, 64] = 1.0 if right - left + below - above > 0 else 0.0
