"""The parts of an object that lie too low for the depth to show, such as a spoon's handle.

The segmenter finds them by their colour, and labels them clutter just as it does paper and cables.
"""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.segmentation import Surface
from recognition.clouds import close_pairs, components, diameter, groups, thin

CELL = 0.004
WIDEST = 0.045
"""Metres. What is wider is a sheet that the object stands on."""
REACH = (0.025, 0.25)
"""Metres by which a limb may stick out. Less is a shadow's fringe, and more is a cable."""
TOUCH = 0.012
LARGEST_TIP = 0.06
"""Metres across, of a second blob that is the raised end of a limb and no object of its own."""
HIGHEST_OWNER = 0.05
"""Metres. What has a limb flat on the table is lying down itself."""


def join_limbs(
    blobs: list[np.ndarray], flat: np.ndarray, points: np.ndarray, surface: Surface
) -> list[np.ndarray]:
    """The blobs with their limbs.

    Args:
        blobs: The indices of each thing that stands.
        flat: The indices of the clutter that is in none of them.
        points: (n, 3): the frame's, in metres.
        surface: What they are on.
    """
    lying = [
        number
        for number, blob in enumerate(blobs)
        if np.quantile(surface.local(points[blob[::4]])[:, 2], 0.98) < HIGHEST_OWNER
    ]
    if not lying or not len(flat):
        return blobs
    trees = {n: cKDTree(thin(surface.local(points[blobs[n]]), CELL)[0][:, :2]) for n in lying}
    cells, owner = thin(surface.local(points[flat]) * (1, 1, 0), CELL)
    piece_of = components(close_pairs(cells, 2.5 * CELL), len(cells))
    parts = list(blobs)
    links = []
    for members, indices in zip(groups(piece_of), groups(piece_of[owner]), strict=True):
        places = cells[members, :2]
        if (
            len(places) < 4
            or not REACH[0] <= diameter(places) <= REACH[1]
            or _width(places) > WIDEST
        ):
            continue
        gaps = np.array([tree.query(places)[0] for tree in trees.values()])
        touched = np.flatnonzero(gaps.min(axis=1) < TOUCH)
        reaches = gaps[touched].max(axis=1)
        if len(touched) and reaches.max() >= REACH[0]:
            # It may pass close by a neighbour, but it starts from its own object.
            own = touched[reaches.argmax()]
            for number in (lying[each] for each in touched):
                if number == lying[own] or diameter(trees[number].data) < LARGEST_TIP:
                    links.append((number, len(parts)))
            parts.append(flat[indices])
    whole_of = components(np.array(links, int).reshape(-1, 2), len(parts))
    return [np.concatenate([parts[part] for part in whole]) for whole in groups(whole_of)]


def _width(places: np.ndarray) -> float:
    """The diameter in metres of the largest disc that fits into the cells at these places."""
    cells = np.rint((places - places.min(axis=0)) / CELL).astype(int) + 2
    shape = np.zeros(cells.max(axis=0) + 3, np.uint8)
    shape[tuple(cells.T)] = 1
    closed = cv2.morphologyEx(shape, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    return 2 * CELL * float(cv2.distanceTransform(closed, cv2.DIST_L2, 3).max() - 0.5)
