"""Compiled loops over a voxel grid. All is in voxel units, with voxel [i, j, k] at (i, j, k)."""

import numpy as np

from clutter_perception.compiled import kernel

BLOCK = 8192


@kernel
def fill_box(
    grid: np.ndarray, transform_voxel_to_box: np.ndarray, box: np.ndarray, value: bool
) -> None:
    """Sets the voxels whose centres lie between the box's two corners."""
    matrix = transform_voxel_to_box
    for i in range(grid.shape[0]):
        for j in range(grid.shape[1]):
            low = 0.0
            high = grid.shape[2] - 1.0
            for row in range(3):
                start = matrix[row, 0] * i + matrix[row, 1] * j + matrix[row, 3]
                slope = matrix[row, 2] if abs(matrix[row, 2]) > 1e-12 else 1e-12
                first = (box[0, row] - start) / slope
                second = (box[1, row] - start) / slope
                low = max(low, min(first, second))
                high = min(high, max(first, second))
            if low <= high:
                for k in range(int(np.ceil(low)), int(high) + 1):
                    grid[i, j, k] = value


@kernel
def fill_spheres(grid: np.ndarray, spheres: np.ndarray, value: bool) -> None:
    for index in range(len(spheres)):
        x = spheres[index, 0]
        y = spheres[index, 1]
        z = spheres[index, 2]
        radius = spheres[index, 3]
        for i in range(max(int(x - radius), 0), min(int(x + radius) + 1, grid.shape[0])):
            for j in range(max(int(y - radius), 0), min(int(y + radius) + 1, grid.shape[1])):
                for k in range(max(int(z - radius), 0), min(int(z + radius) + 1, grid.shape[2])):
                    if (i - x) ** 2 + (j - y) ** 2 + (k - z) ** 2 <= radius**2:
                        grid[i, j, k] = value


def squared_distances(free: np.ndarray, farthest: int) -> np.ndarray:
    """uint16: from each voxel to the nearest that is not free or lies on the grid's border, up to
    `farthest`."""
    squares = np.zeros(free.shape, np.uint16)
    squares[1:-1, 1:-1, 1:-1] = free[1:-1, 1:-1, 1:-1] * np.uint16(farthest**2)
    flat = squares.ravel()
    for stride in free.strides:
        flat = _spread(flat, stride, farthest)
    return flat.reshape(free.shape)


@kernel
def _spread(source: np.ndarray, stride: int, farthest: int) -> np.ndarray:
    """One axis of the distance transform. A shift that wraps around crosses the border first, and
    so never wins."""
    result = source.copy()
    for start in range(0, len(source), BLOCK):
        for shift in range(1 - farthest, farthest):
            offset = shift * stride
            cost = np.uint16(shift * shift)
            low = max(start, -offset)
            high = min(start + BLOCK, len(source), len(source) - offset)
            if low < high:
                into = result[low:high]
                shifted = source[low + offset : high + offset]
                for index in range(len(into)):
                    into[index] = min(into[index], np.uint16(shifted[index] + cost))
    return result


@kernel
def is_blocked(
    squares: np.ndarray,
    floor: np.ndarray,
    matrix: np.ndarray,
    spheres: np.ndarray,
    margin: float,
    lifts: np.ndarray,
) -> bool:
    """Whether any of the spheres (rows, n, 4) is within `margin` of a blocked voxel, or within its
    own `lifts` of the floor. The spheres are in metres, and `matrix` takes them to voxel units."""
    scale = np.sqrt(matrix[0, 0] ** 2 + matrix[0, 1] ** 2 + matrix[0, 2] ** 2)
    for row in range(spheres.shape[0]):
        for index in range(spheres.shape[1] - 1, -1, -1):
            a, b, c = spheres[row, index, 0], spheres[row, index, 1], spheres[row, index, 2]
            x = matrix[0, 0] * a + matrix[0, 1] * b + matrix[0, 2] * c + matrix[0, 3]
            y = matrix[1, 0] * a + matrix[1, 1] * b + matrix[1, 2] * c + matrix[1, 3]
            z = matrix[2, 0] * a + matrix[2, 1] * b + matrix[2, 2] * c + matrix[2, 3]
            if not (
                0 <= x < squares.shape[0] - 1
                and 0 <= y < squares.shape[1] - 1
                and 0 <= z < squares.shape[2] - 1
            ):
                return True
            radius = scale * spheres[row, index, 3]
            if z - radius - lifts[index] < floor[int(x + 0.5), int(y + 0.5)]:
                return True
            i = int(x)
            j = int(y)
            k = int(z)
            needed = radius + margin + 0.5
            if squares[i, j, k] < (needed + 1.75) ** 2:
                distance = 0.0
                for corner in range(8):
                    di = corner & 1
                    dj = corner >> 1 & 1
                    dk = corner >> 2
                    weight = (1 - abs(i + di - x)) * (1 - abs(j + dj - y)) * (1 - abs(k + dk - z))
                    distance += weight * np.sqrt(float(squares[i + di, j + dj, k + dk]))
                if distance < needed:
                    return True
    return False
