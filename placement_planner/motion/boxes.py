"""A grid's occupied voxels as a few boxes, for planners that take primitives."""

import numpy as np

from clutter_perception.compiled import kernel


def boxes_of(blocked: np.ndarray, side: int) -> np.ndarray:
    """(n, 2, 3): the corners, in voxels, of boxes that together hold all that is blocked.

    Args:
        blocked: bool, with a shape that `side` divides.
        side: Voxels. The boxes' faces are at multiples of it.
    """
    coarse = np.zeros([size // side for size in blocked.shape], bool)
    for i, j, k in np.ndindex(side, side, side):
        coarse |= blocked[i::side, j::side, k::side]
    return side * _grow_boxes(coarse)


@kernel
def _grow_boxes(blocked: np.ndarray) -> np.ndarray:
    """From each voxel that no box holds yet, one grows along z, y and x for as long as all in it is
    blocked. Boxes may overlap, which makes them fewer."""
    left = blocked.copy()
    boxes = np.empty((blocked.sum(), 2, 3), np.int64)
    count = 0
    rows, columns, layers = blocked.shape
    for i in range(rows):
        for j in range(columns):
            for k in range(layers):
                if not left[i, j, k]:
                    continue
                x, y, z = i + 1, j + 1, k + 1
                while z < layers and blocked[i, j, z]:
                    z += 1
                while y < columns and blocked[i, y, k:z].all():
                    y += 1
                while x < rows and blocked[x, j:y, k:z].all():
                    x += 1
                left[i:x, j:y, k:z] = False
                boxes[count, 0] = i, j, k
                boxes[count, 1] = x, y, z
                count += 1
    return boxes[:count]
