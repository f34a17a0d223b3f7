"""Splitting blobs where objects meet, and proposing which of the parts may belong together."""

from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.backbone.painted_photo import point_spacing
from recognition.clouds import close_pairs, components, estimate_normals, groups, thin

VOXEL = 0.005
CREASE = 0.12
"""A point is in a crease when its neighbours' normals lean toward it by this much on average, in
radians."""
FEWEST_VOXELS = 24
MOST_PARTS = 8
NEAR = 0.03
"""Metres across which two parts may be of one object: depth is often missing between them."""
COLOR_BINS = 6
SAME_COLOR = 0.8

Group = frozenset[int]
"""Indices of parts."""


def split(points: np.ndarray) -> list[np.ndarray]:
    """Indices of the parts that creases and steps in depth divide a blob into. Points are relative
    to the sensor.

    Two convex things that touch, lean or are stacked always meet in a crease or a step.
    """
    voxels, owner = thin(points, VOXEL)
    if len(voxels) < 2 * FEWEST_VOXELS:
        return [np.arange(len(points))]
    step = max(point_spacing(voxels), 1.1 * VOXEL)
    pairs = close_pairs(voxels, 2.4 * step)
    normals, _ = estimate_normals(voxels, pairs)
    offsets = voxels[pairs[:, 0]] - voxels[pairs[:, 1]]
    lengths = np.linalg.norm(offsets, axis=1)
    leaning = np.maximum(
        -np.einsum("ij,ij->i", normals[pairs[:, 0]] - normals[pairs[:, 1]], offsets) / lengths, 0
    )
    ends = pairs.ravel()
    smooth = np.bincount(ends, leaning.repeat(2), len(voxels)) <= CREASE * np.bincount(
        ends, minlength=len(voxels)
    )
    region = components(pairs[smooth[pairs].all(axis=1) & (lengths < 1.5 * step)], len(voxels))
    sizes = np.bincount(region)
    largest = np.argsort(-sizes)[:MOST_PARTS]
    cores = np.flatnonzero(np.isin(region, largest[sizes[largest] >= FEWEST_VOXELS]))
    if not len(cores):
        return [np.arange(len(points))]
    return groups(region[cores[cKDTree(voxels[cores]).query(voxels)[1]]][owner])


class Neighbourhood:
    """Which parts are near each other, and how likely each such pair is to be one object."""

    def __init__(self, points: list[np.ndarray], colors: list[np.ndarray]) -> None:
        trees = [cKDTree(thin(each, 2 * VOXEL)[0]) for each in points]
        palettes = [_palette(each) for each in colors]
        self.affinity: dict[Group, float] = {}
        self._alike: list[tuple[int, int]] = []
        self._count = len(points)
        for a, b in combinations(range(len(points)), 2):
            if (trees[a].mins > trees[b].maxes + NEAR).any() or (
                trees[b].mins > trees[a].maxes + NEAR
            ).any():
                continue
            small, large = sorted((trees[a], trees[b]), key=lambda tree: tree.n)
            gaps = large.query(small.data, distance_upper_bound=NEAR)[0]
            if np.isfinite(gaps).any():
                likeness = float(palettes[a] @ palettes[b])
                self.affinity[frozenset((a, b))] = (
                    likeness + 0.7 * np.maximum(1 - gaps / NEAR, 0).mean() - 10 * gaps.min()
                )
                if likeness > SAME_COLOR and np.isfinite(gaps).mean() > 0.4:
                    self._alike.append((a, b))

    def proposals(self) -> list[Group]:
        """The groups that arise as the likeliest pairs are joined one by one, then the other
        pairs."""
        pairs = sorted(self.affinity, key=lambda pair: -self.affinity[pair])
        group_of = {part: frozenset([part]) for part in range(self._count)}
        joined = []
        for a, b in pairs:
            if group_of[a] != group_of[b]:
                joined.append(group_of[a] | group_of[b])
                group_of.update(dict.fromkeys(joined[-1], joined[-1]))
        return list(dict.fromkeys(joined + pairs))

    def strangers(self, parts: set[int]) -> list[Group]:
        """These parts as objects, with no library to go by: those that are close and of one colour
        go together."""
        pairs = np.array([pair for pair in self._alike if parts.issuperset(pair)], int).reshape(
            -1, 2
        )
        found = [frozenset(group.tolist()) for group in groups(components(pairs, self._count))]
        return [group for group in found if group <= parts]


def _palette(colors: np.ndarray) -> np.ndarray:
    """The square root of a coarse histogram of chromaticity and brightness."""
    colors = colors + 6.0
    shares = np.clip(
        (colors[:, :2] / colors.sum(axis=1, keepdims=True) - 1 / 3) * 10 + 2.5, 0, COLOR_BINS - 1
    ).astype(int)
    cells = (shares @ (COLOR_BINS, 1)) * 2 + (colors.max(axis=1, initial=0) > 60)
    return np.sqrt(np.bincount(cells, minlength=2 * COLOR_BINS**2) / max(len(cells), 1))
