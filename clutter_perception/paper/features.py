"""The 35 features of section V-A, in the order of its equations 1 and 2."""

import numpy as np

from clutter_perception.paper.neighbourhoods import BINS, describe_neighbourhoods
from clutter_perception.paper.scan import LevelledScan

SLICES = 80
SLICE_HEIGHT = 0.025
MOST_NEIGHBOURS = 50
ROUNDING = 1e-5
"""Keeps a colour that lies exactly on the edge of two bins in the upper one."""
RANGE_NAMES = ("zhist", "nx", "ny", "nz", "ev1", "ev2")
HISTOGRAM_NAMES = tuple(
    f"hist_{channel}{number + 1}" for channel in "hsvi" for number in range(BINS)
)
NAMES = (*RANGE_NAMES, *"hsvi", *HISTOGRAM_NAMES, "tex1", "tex2", "sh_h", "sh_s", "sh_i")
RANGE = slice(0, len(RANGE_NAMES))
COLOR = slice(len(RANGE_NAMES), len(NAMES))
ALL = slice(0, len(NAMES))


def compute_features(
    scan: LevelledScan, chosen: np.ndarray, most_neighbours: int = MOST_NEIGHBOURS
) -> np.ndarray:
    """float32 (chosen, 35), for indices into the scan."""
    bins = np.minimum(scan.appearance * BINS + ROUNDING, BINS - 1).astype(np.uint8)
    normals, histograms = describe_neighbourhoods(scan.points, bins, chosen, most_neighbours)
    normals[np.einsum("ij,ij->i", normals, scan.origin - scan.points[chosen]) < 0] *= -1
    slices = np.floor(scan.points[:, 2] / SLICE_HEIGHT).astype(int)
    slices[(slices < 0) | (slices >= SLICES)] = SLICES
    inside = scan.in_volume
    shares, spreads, alike = _describe_slices(scan.points[inside], slices[inside], bins[inside])
    own = slices[chosen]
    similar = [alike[own, channel, bins[chosen, channel]] for channel in (0, 1, 3)]
    columns = [
        shares[own],
        normals,
        spreads[own],
        scan.appearance[chosen],
        histograms,
        scan.texture[chosen],
        *similar,
    ]
    return np.column_stack(columns).astype(np.float32)


def _describe_slices(
    points: np.ndarray, slices: np.ndarray, bins: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each slice's share of the points, its two largest variances, and its histograms. One more
    slice stays empty."""
    counts = np.bincount(slices, minlength=SLICES + 1)
    spreads = np.zeros((SLICES + 1, 2))
    for number in np.flatnonzero(counts > 1):
        spreads[number] = np.linalg.eigvalsh(np.cov(points[slices == number].T))[:0:-1]
    tallies = [
        np.bincount(slices * BINS + channel, minlength=(SLICES + 1) * BINS) for channel in bins.T
    ]
    histograms = (
        np.reshape(tallies, (-1, SLICES + 1, BINS)).swapaxes(0, 1)
        / np.maximum(counts, 1)[:, None, None]
    )
    return counts / max(len(points), 1), spreads, histograms
