"""OUR-CVFH (Aldoma et al., 2012): one histogram for each reference frame of each smooth cluster.

The thresholds and the octants' order are PCL's. Counts are not normalised, so they carry the
object's size.
"""

import numpy as np

from clutter_perception.geometry import unit
from recognition.clouds import close_pairs, components, estimate_normals, groups
from recognition.paper.shape.vfh import VIEWPOINT_BINS, angle_histograms, viewpoint_histogram

MOST_CURVATURE = 0.03
CLUSTER_RADIUS = 0.015
SMOOTH_ANGLE = 0.125
"""Radians between the normals of neighbours in a cluster, and between each of them and the
cluster's mean."""
FEWEST_POINTS = 50
AXIS_RATIO = 0.8
"""Two axes whose signs are about as hard to settle, by this ratio, both give frames."""
AMBIGUOUS_SIGN = 0.925
SHELLS = 13
OCTANT_BLUR = 0.01
"""Metres within which a point is shared between neighbouring octants."""


def our_cvfh(points: np.ndarray, normals: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """(m, 303): 3 x 45 angle bins, 8 x 13 octant bins and 64 viewpoint bins.

    An object with no smooth cluster is taken as one cluster.
    """
    clusters = smooth_clusters(points[curvature <= MOST_CURVATURE]) or [
        (points, unit(normals.mean(axis=0)))
    ]
    histograms = []
    for members, normal in clusters:
        centroid = members.mean(axis=0)
        angles = angle_histograms(points, normals, centroid, normal)
        viewpoint = viewpoint_histogram(normals, centroid)[VIEWPOINT_BINS // 2 :]
        for axes in reference_frames(members - centroid, points - centroid, normal):
            histograms.append(
                np.concatenate([angles, _octant_histograms((points - centroid) @ axes), viewpoint])
            )
    return np.array(histograms)


def smooth_clusters(points: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The points and mean normal of each region over which the normal turns slowly, cut to its
    flattest part."""
    if len(points) < FEWEST_POINTS:
        return []
    pairs = close_pairs(points, CLUSTER_RADIUS)
    normals, _ = estimate_normals(points, pairs)
    smooth = np.einsum("ij,ij->i", normals[pairs[:, 0]], normals[pairs[:, 1]]) > np.cos(
        SMOOTH_ANGLE
    )
    clusters = []
    for region in groups(components(pairs[smooth], len(points))):
        if len(region) >= FEWEST_POINTS:
            core = region[
                normals[region] @ unit(normals[region].mean(axis=0)) > np.cos(SMOOTH_ANGLE)
            ]
            if len(core) >= 3:
                clusters.append((points[core], unit(normals[core].mean(axis=0))))
    return clusters


def reference_frames(
    cluster: np.ndarray, surface: np.ndarray, normal: np.ndarray
) -> list[np.ndarray]:
    """The cluster's SGURFs, as columns x, y, z: one, or two or four where symmetry leaves the
    choice open.

    The axes come from the cluster and their signs from the whole surface. Both are given about the
    cluster's centroid.
    """
    distances = np.linalg.norm(cluster, axis=1)
    _, axes = np.linalg.eigh((cluster * (distances.max() - distances)[:, None]).T @ cluster)
    z_axis = axes[:, 0] if axes[:, 0] @ normal >= 0 else -axes[:, 0]
    tangents = []
    doubts = []
    for axis in (axes[:, 2], axes[:, 1]):
        along = surface @ axis
        ahead = along[along >= 0].sum() + 1e-12
        behind = -along[along < 0].sum() + 1e-12
        tangents.append(axis if ahead >= behind else -axis)
        doubts.append(min(ahead, behind) / max(ahead, behind))
    if min(doubts) / max(doubts) <= AXIS_RATIO:
        tangents = [tangents[int(np.argmin(doubts))]]
    elif min(doubts) > AMBIGUOUS_SIGN:
        tangents += [-axis for axis in tangents]
    return [np.column_stack([x_axis, np.cross(x_axis, z_axis), z_axis]) for x_axis in tangents]


def _octant_histograms(local: np.ndarray) -> np.ndarray:
    distances = np.linalg.norm(local, axis=1)
    shells = np.clip(
        np.ceil(SHELLS * distances / max(distances.max(), 1e-12)).astype(int) - 1, 0, SHELLS - 1
    )
    positive = 0.5 + 0.5 * np.sign(local) * (1 - np.exp(-(local**2) / (2 * OCTANT_BLUR**2)))
    x, y, z = np.stack([1 - positive.T, positive.T], axis=1)
    weights = (x[:, None, None] * y[None, :, None] * z[None, None]).reshape(8, -1)
    return np.concatenate([np.bincount(shells, octant, SHELLS) for octant in weights])
