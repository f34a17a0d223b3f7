"""Training as in section V-B: label edges are left out, and each scan gives as much clutter as
surface."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from clutter_perception.errors import InputError
from clutter_perception.geometry import unit
from clutter_perception.paper.features import ALL, COLOR, RANGE, compute_features
from clutter_perception.paper.scan import LevelledScan
from clutter_perception.paper.trees import Trees
from clutter_perception.segmentation import Label

FEATURES_OF = {"range": RANGE, "color": COLOR, "all": ALL, "robot": ALL}
ROUNDS, DEPTH = 100, 1
"""The defaults of OpenCV's CvBoost, which the paper used."""
ROBOT_DEPTH = 25
ROBOT_SPLIT = 10
ROBOT_PRUNING = 2e-4
EDGE_ANGLE = np.radians(0.6)
"""A point this close to another label, as the sensor sees it, is on an edge."""
MOST_PER_CLASS = 3000


@dataclass(frozen=True)
class Samples:
    """The features of one scan's training points, each class in random order."""

    surface: np.ndarray
    clutter: np.ndarray
    has_color: bool


def draw_samples(
    scan: LevelledScan, labels: np.ndarray, most_neighbours: int, rng: np.random.Generator
) -> Samples:
    surface, clutter = training_points(scan, labels, rng)
    features = compute_features(scan, np.concatenate([surface, clutter]), most_neighbours)
    return Samples(features[: len(surface)], features[len(surface) :], scan.has_color)


def training_points(
    scan: LevelledScan, labels: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Random indices into the scan, away from the edges of `labels`: those of surface, and those of
    clutter."""
    directions = unit(scan.points - scan.origin + 1e-9)
    chosen = []
    for label in (Label.SURFACE, Label.CLUTTER):
        own = rng.permutation(np.flatnonzero(labels == label))[:MOST_PER_CLASS]
        others = KDTree(directions[labels != label], balanced_tree=False)
        chosen.append(
            own[np.isinf(others.query(directions[own], distance_upper_bound=EDGE_ANGLE)[0])]
        )
    return chosen


def balance(scans: Sequence[Samples], total: int) -> tuple[np.ndarray, np.ndarray]:
    """About `total` rows of features, and whether each is surface. A class with too few points
    repeats them."""
    usable = [scan for scan in scans if len(scan.surface) and len(scan.clutter)]
    if not usable:
        raise InputError(
            "no scan has both surface and clutter labelled, away from the labels' edges"
        )
    each = min(max(total // (2 * len(usable)), 1), MOST_PER_CLASS)
    rows = [
        part[np.arange(each) % len(part)]
        for scan in usable
        for part in (scan.surface, scan.clutter)
    ]
    return np.vstack(rows), np.tile(np.repeat([True, False], each), len(usable))


def fit_classifiers(
    scans: Sequence[Samples], names: Iterable[str], total: int, seed: int
) -> dict[str, Trees]:
    """The named classifiers, but for those that need colour if no scan has any."""
    classifiers = {}
    for name in names:
        usable = [scan for scan in scans if scan.has_color or name == "range"]
        if usable:
            fit = fit_tree if name == "robot" else fit_boosted
            classifiers[name] = fit(*balance(usable, total), FEATURES_OF[name], seed)
    return classifiers


def fit_boosted(features: np.ndarray, is_surface: np.ndarray, columns: slice, seed: int) -> Trees:
    booster = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=DEPTH), n_estimators=ROUNDS, random_state=seed
    )
    # Discrete AdaBoost is all that scikit-learn has from 1.6 on, but before that it was not the
    # default.
    if booster.get_params().get("algorithm") == "SAMME.R":
        booster.set_params(algorithm="SAMME")
    try:
        booster.fit(features[:, columns], is_surface)
    except ValueError as error:
        raise InputError(
            f"these scans' features do not tell surface from clutter: {error}"
        ) from error
    weights = booster.estimator_weights_ / booster.estimator_weights_.sum()
    votes = [
        weights[index] * tree.tree_.value[:, 0].argmax(axis=1)
        for index, tree in enumerate(booster.estimators_)
    ]
    return Trees.from_fitted(booster.estimators_, votes, columns.start)


def fit_tree(features: np.ndarray, is_surface: np.ndarray, columns: slice, seed: int) -> Trees:
    tree = DecisionTreeClassifier(
        max_depth=ROBOT_DEPTH,
        min_samples_split=ROBOT_SPLIT,
        ccp_alpha=ROBOT_PRUNING,
        random_state=seed,
    ).fit(features[:, columns], is_surface)
    tallies = tree.tree_.value[:, 0]
    return Trees.from_fitted([tree], [tallies[:, 1] / tallies.sum(axis=1)], columns.start)
