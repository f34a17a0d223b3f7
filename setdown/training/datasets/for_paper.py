"""Labelled scans as the paper's methods take them."""

from collections.abc import Iterable

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import basis_about, rigid
from clutter_perception.paper.model import PaperModel
from clutter_perception.paper.scan import LevelledScan, level_scan
from clutter_perception.paper.training import FEATURES_OF, draw_samples, fit_classifiers
from clutter_perception.segmentation import Surface
from setdown.training.datasets.scans import LabelledScan

FEWEST_SURFACE_POINTS = 30
TRAINING_POINTS = 60_000
NO_SURFACE = "no scan has any bare surface labelled"


def level_by_labels(labelled: LabelledScan) -> LevelledScan | None:
    """Levelled by its labelled surface, as the paper's scans were by points picked on the floor.
    None without one."""
    frame = labelled.frame
    table = labelled.surface_points.astype(float)
    if len(table) < FEWEST_SURFACE_POINTS:
        return None
    for _ in range(3):
        # An outline that strays over the table's edge takes in points of the floor.
        center = table.mean(axis=0)
        normal = np.linalg.eigh(np.cov(table.T))[1][:, 0]
        offsets = np.abs((table - center) @ normal)
        table = table[offsets <= 4 * np.median(offsets)]
    normal *= np.copysign(1, normal @ (frame.origin - center))
    return level_scan(frame, Surface(rigid(basis_about(normal), center), area=0.0))


def train_paper_model(scans: Iterable[LabelledScan], most_neighbours: int, seed: int) -> PaperModel:
    """One model for all of the paper's methods."""
    rng = np.random.default_rng(seed)
    samples = [
        draw_samples(scan, labelled.labels[scan.indices], most_neighbours, rng)
        for labelled in scans
        if (scan := level_by_labels(labelled)) is not None
    ]
    if not samples:
        raise InputError(NO_SURFACE)
    return PaperModel(fit_classifiers(samples, FEATURES_OF, TRAINING_POINTS, seed), most_neighbours)
