"""The robot EL-E's segmentation, which is the paper's baseline: a height histogram, then connected
components."""

import numpy as np
from scipy import ndimage

from clutter_perception.paper.scan import VOLUME_CENTER, VOLUME_WIDTH, LevelledScan
from clutter_perception.segmentation import Label

COLUMN, LAYER = 0.1, 0.0025
"""Metres. The histogram counts the occupied columns of each layer, not its points."""
LAYERS_TO_CLIMB, CLIMB_SHARE = 4, 0.2
"""The table's top is the highest of these layers over the peak that has this share of the peak's
count."""
LAYERS_BELOW = 10
LAYERS_ABOVE = 2
VOXEL = 0.02
FEWEST_VOXELS = 4
REACH = 2.0
"""Metres from the middle of the volume of interest, along each axis, within which points are
labelled."""


def label_by_height(scan: LevelledScan) -> np.ndarray:
    """The table is the largest connected part of the fullest height band. Objects are the
    components over it."""
    labels = np.full(len(scan.points), Label.BACKGROUND, np.uint8)
    if not scan.in_volume.any():
        return labels
    top = _top_layer(scan.points[scan.in_volume])
    layers = np.floor(scan.points[:, 2] / LAYER)
    near = (np.abs(scan.points - VOLUME_CENTER) < REACH).all(axis=1)
    band = np.flatnonzero(near & (layers >= top - LAYERS_BELOW) & (layers < top + LAYERS_ABOVE))
    above = np.flatnonzero(near & (layers >= top + LAYERS_ABOVE))
    parts, sizes = _components(scan.points[band, :2], COLUMN)
    labels[band[parts == np.argmax(sizes)]] = Label.SURFACE
    if len(above):
        parts, sizes = _components(scan.points[above], VOXEL)
        labels[above[sizes[parts] >= FEWEST_VOXELS]] = Label.CLUTTER
    return labels


def _top_layer(points: np.ndarray) -> int:
    columns = ((points[:, :2] + VOLUME_WIDTH / 2) / COLUMN).astype(int)
    layers = (points[:, 2] / LAYER).astype(int)
    occupied = np.zeros((layers.max() + 1, *columns.max(axis=0) + 1), bool)
    occupied[layers, columns[:, 0], columns[:, 1]] = True
    counts = occupied.sum(axis=(1, 2))
    peak = int(np.argmax(counts))
    return peak + int(
        np.flatnonzero(counts[peak : peak + LAYERS_TO_CLIMB + 1] > CLIMB_SHARE * counts[peak])[-1]
    )


def _components(points: np.ndarray, cell: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's component, and each component's number of cells. Cells that share a corner are
    connected."""
    cells = ((points - points.min(axis=0)) / cell).astype(int)
    occupied = np.zeros(cells.max(axis=0) + 1, bool)
    occupied[tuple(cells.T)] = True
    numbers = ndimage.label(occupied, np.ones((3,) * occupied.ndim))[0]
    return numbers[tuple(cells.T)], np.bincount(numbers[occupied])
