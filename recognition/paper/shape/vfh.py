"""The Viewpoint Feature Histogram (Rusu et al., 2010), bin for bin as PCL 1.13 fills it.

Points are in metres in the sensor's frame, with unit normals that face the sensor.
"""

import numpy as np

from clutter_perception.geometry import unit

ANGLE_BINS = 45
DISTANCE_BINS = 45
"""One for each centimetre from the centroid, so the histogram knows the object's size."""
VIEWPOINT_BINS = 128


def vfh(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """4 x 45 + 128 bins; each of the five parts sums to about 100."""
    centroid = points.mean(axis=0)
    centimetres = np.linalg.norm(points - centroid, axis=1) * 100
    shape = [
        angle_histograms(points, normals, centroid, normals.mean(axis=0)),
        count(centimetres + 0.5, DISTANCE_BINS),
    ]
    viewpoint = viewpoint_histogram(normals, centroid)
    return (
        np.concatenate([np.concatenate(shape) / max(len(points) - 1, 1), viewpoint / len(points)])
        * 100
    )


def angle_histograms(
    points: np.ndarray, normals: np.ndarray, centroid: np.ndarray, normal: np.ndarray
) -> np.ndarray:
    """Counts of the three Darboux-frame features between the centroid, with its normal, and each
    point."""
    offsets = points - centroid
    lines = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-12)
    # The frame stands on whichever end has its normal nearer to the line between them.
    swap = (np.abs(lines @ normal) < np.abs((lines * normals).sum(axis=1)))[:, None]
    source = np.where(swap, normals, normal)
    target = np.where(swap, normal, normals)
    lines = np.where(swap, -lines, lines)
    across = np.cross(lines, source)
    defined = np.linalg.norm(across, axis=1) > 0
    source = source[defined]
    target = target[defined]
    lines = lines[defined]
    across = unit(across[defined])
    theta = np.arctan2(
        (np.cross(source, across) * target).sum(axis=1), (source * target).sum(axis=1)
    )
    features = theta, (across * target).sum(axis=1), (source * lines).sum(axis=1)
    # PCL spreads the bins over -pi to pi for the two cosines as well.
    return np.concatenate(
        [count(ANGLE_BINS * (feature + np.pi) / (2 * np.pi), ANGLE_BINS) for feature in features]
    )


def viewpoint_histogram(normals: np.ndarray, centroid: np.ndarray) -> np.ndarray:
    """Counts of the cosine between each normal and the direction from the centroid to the
    sensor."""
    return count(VIEWPOINT_BINS * (1 - normals @ unit(centroid)) / 2, VIEWPOINT_BINS)


def count(positions: np.ndarray, bins: int) -> np.ndarray:
    return np.bincount(np.clip(positions.astype(int), 0, bins - 1), minlength=bins).astype(float)
