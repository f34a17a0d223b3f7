"""The paper's methods by name."""

import numpy as np
from scipy.spatial import KDTree

from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.paper.baseline import label_by_height
from clutter_perception.paper.features import compute_features
from clutter_perception.paper.model import PaperModel
from clutter_perception.paper.ransac import on_level_plane
from clutter_perception.paper.scan import LevelledScan, level_scan
from clutter_perception.segmentation import Label, Surface

CLASSIFIER_OF = {
    "schuster-range": "range",
    "schuster-color": "color",
    "schuster-all": "all",
    "schuster": "all",
    "schuster-robot": "robot",
}
METHODS = (*CLASSIFIER_OF, "baseline")
ROBOT_POINTS = 1000
COMPANIONS = 4
"""A clutter point is isolated if none of this many nearest samples is clutter."""
BELOW, ABOVE, AROUND = 0.06, 1.0, 1.5
"""Metres from the surface's middle. The paper's background was drawn by hand; here it is what lies
beyond these."""


def label_scan(
    frame: Frame, surface: Surface, method: str, model: PaperModel | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `Label`, and the share of the votes that it is surface, in the frame's shape."""
    cloud = frame.points.reshape(-1, 3)
    local = surface.local(cloud)
    region = (
        (local[:, 2] > -BELOW)
        & (local[:, 2] < ABOVE)
        & (np.hypot(local[:, 0], local[:, 1]) < AROUND)
    )
    labels = np.zeros(len(cloud), np.uint8)
    votes = np.zeros(len(cloud), np.float32)
    scan = level_scan(frame, surface)
    chosen = np.flatnonzero(region[scan.indices])
    if method == "schuster-robot":
        chosen = robot_sample(chosen[scan.in_volume[chosen]])
    if len(chosen):
        known = scan.indices[chosen]
        labels[known], votes[known] = _label_chosen(scan, chosen, method, model)
        region[known] = False
        if region.any():
            nearest = known[nearest_of(cloud[known], cloud[region])]
            labels[region] = labels[nearest]
            votes[region] = votes[nearest]
    return labels.reshape(frame.shape), votes.reshape(frame.shape)


def nearest_of(known: np.ndarray, points: np.ndarray) -> np.ndarray:
    return KDTree(known, balanced_tree=False).query(points)[1]


def robot_sample(indices: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(indices)[:ROBOT_POINTS]


def classify(
    points: np.ndarray, features: np.ndarray, method: str, model: PaperModel
) -> np.ndarray:
    """The share of the votes for surface, after the method's post-processing. Above one half is
    surface."""
    trees = model.classifiers.get(CLASSIFIER_OF[method])
    if trees is None:
        raise InputError(
            f"the model was trained on scans with no colour, so it serves schuster-range but not {method}"
        )
    votes = np.clip(trees.vote(features), 0, 1)
    if method == "schuster":
        claimed = np.flatnonzero(votes > 0.5)
        votes[claimed[~on_level_plane(points[claimed], np.random.default_rng(0))]] = 0
    elif method == "schuster-robot" and len(points) > COMPANIONS:
        companions = KDTree(points).query(points, COMPANIONS + 1)[1][:, 1:]
        isolated = (votes <= 0.5) & (votes[companions] > 0.5).all(axis=1)
        votes[isolated] = votes[companions[isolated]].min(axis=1)
    return votes


def labels_of(votes: np.ndarray) -> np.ndarray:
    return np.where(votes > 0.5, Label.SURFACE, Label.CLUTTER).astype(np.uint8)


def needs_color(method: str) -> bool:
    return CLASSIFIER_OF.get(method, "range") != "range"


def _label_chosen(
    scan: LevelledScan, chosen: np.ndarray, method: str, model: PaperModel | None
) -> tuple[np.ndarray, ...]:
    if method == "baseline":
        labels = label_by_height(scan)[chosen]
        return labels, labels == Label.SURFACE
    if needs_color(method) and not scan.has_color:
        raise InputError(
            f"the scan has no colour, which {method} needs; schuster-range and baseline do not"
        )
    model = model or PaperModel.shipped()
    votes = classify(
        scan.points[chosen], compute_features(scan, chosen, model.most_neighbours), method, model
    )
    return labels_of(votes), votes
