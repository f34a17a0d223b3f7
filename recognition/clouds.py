"""Thinning, normals and connected parts of small point clouds."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist


def thin(points: np.ndarray, voxel: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the points in each cube of side `voxel`, and each point's index among those
    means."""
    cells = np.floor(points / voxel).astype(np.int64)
    keys = (cells[:, 0] << 42) + (cells[:, 1] << 21) + cells[:, 2]
    _, owner, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(owner, axis) for axis in points.T]) / counts[:, None], owner


def diameter(points: np.ndarray) -> float:
    """About the greatest distance between two of the points."""
    return float(pdist(points[:: 1 + len(points) // 200]).max(initial=0))


def close_pairs(points: np.ndarray, radius: float) -> np.ndarray:
    """The index pairs (m, 2) of points within `radius` of each other, each pair once."""
    return cKDTree(points).query_pairs(radius, output_type="ndarray")


def link_matrix(pairs: np.ndarray, count: int) -> sparse.coo_matrix:
    return sparse.coo_matrix(
        (np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count)
    )


def components(pairs: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` things, the number of the group that the pairs join it to."""
    return connected_components(link_matrix(pairs, count), directed=False)[1]


def groups(labels: np.ndarray) -> list[np.ndarray]:
    """The indices that share each label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def estimate_normals(points: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's unit normal, facing the origin, from those it is paired with; and its curvature,
    which is the share of their variance that lies along the normal."""
    links = link_matrix(pairs, len(points))
    centred = points - points.mean(axis=0)
    terms = np.column_stack(
        [np.ones(len(points)), centred, (centred[:, :, None] * centred[:, None]).reshape(-1, 9)]
    )
    sums = terms + links @ terms + links.T @ terms
    means = sums[:, 1:] / sums[:, :1]
    spreads, axes = np.linalg.eigh(
        means[:, 3:].reshape(-1, 3, 3) - means[:, :3, None] * means[:, None, :3]
    )
    normals = axes[:, :, 0]
    normals *= np.where((normals * points).sum(axis=1, keepdims=True) > 0, -1, 1)
    return normals, np.abs(spreads[:, 0]) / np.maximum(spreads.sum(axis=1), 1e-18)
