"""The experiment of the paper's section VI: each table is scored by classifiers that never saw
it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.paper.baseline import label_by_height
from clutter_perception.paper.features import compute_features
from clutter_perception.paper.methods import (
    CLASSIFIER_OF,
    classify,
    labels_of,
    nearest_of,
    needs_color,
    robot_sample,
)
from clutter_perception.paper.model import PaperModel
from clutter_perception.paper.scan import scanned_points
from clutter_perception.paper.training import Samples, draw_samples, fit_classifiers
from clutter_perception.segmentation import Label
from setdown.training.datasets.for_paper import NO_SURFACE, level_by_labels
from setdown.training.datasets.scans import LabelledScan

CLASSES = (Label.SURFACE, Label.CLUTTER)
FOLD_POINTS = 12_000
"""What each fold's classifiers learn from."""
PAPER_ROWS = {
    "schuster-range": ("range", 72.01, 79.91),
    "schuster-color": ("color", 59.00, 73.64),
    "schuster-all": ("all", 79.36, 87.31),
    "schuster": ("all + post proc.", 78.70, 90.66),
    "baseline": ("baseline algo", 59.23, 78.64),
}
"""Each method's row in the paper, and its percentages of surface and clutter there, on the authors'
own scans."""


@dataclass
class Scores:
    """For each method and table, the right and the labelled points of each class."""

    tallies: dict[str, dict[str, np.ndarray]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, method: str, table: str, truth: np.ndarray, labels: np.ndarray) -> None:
        statistics = self.tallies[method].setdefault(table, np.zeros((2, len(CLASSES))))
        statistics += np.transpose(
            [((labels[truth == kind] == kind).sum(), (truth == kind).sum()) for kind in CLASSES]
        )

    def percentages(self, method: str, table: str | None = None) -> dict[str, float | None]:
        """Over the points of one table, or of all. None for a class with no point."""
        right, labelled = np.sum(
            [each for name, each in self.tallies[method].items() if table in (None, name)], 0
        )
        shares = [
            round(100 * good / count, 2) if count else None
            for good, count in zip(right, labelled, strict=True)
        ]
        return dict(zip(("surface_percent", "clutter_percent"), shares, strict=True))

    def describe(self) -> dict[str, dict[str, object]]:
        return {
            method: {
                **self.percentages(method),
                "tables": {name: self.percentages(method, name) for name in tables},
            }
            for method, tables in self.tallies.items()
        }

    def print_table(self) -> None:
        print(f"{'method':24}{'% surface':>10}{'% clutter':>10}   in the paper, on its own scans")
        for method in sorted(self.tallies, key=lambda name: [*PAPER_ROWS, name].index(name)):
            ours = "".join(
                "-".rjust(10) if share is None else f"{share:10.2f}"
                for share in self.percentages(method).values()
            )
            theirs = (
                "   {1:.2f}  {2:.2f}  {0}".format(*PAPER_ROWS[method])
                if method in PAPER_ROWS
                else ""
            )
            print(f"{method:24}{ours}{theirs}")


@dataclass(frozen=True)
class _Case:
    """The labelled points of one scan."""

    table: str
    points: np.ndarray
    truth: np.ndarray
    features: np.ndarray
    samples: Samples


class Comparison:
    """Takes scans one at a time and keeps only their features."""

    def __init__(self, methods: Sequence[str], most_neighbours: int, seed: int) -> None:
        self.scores = Scores()
        self._methods = methods
        self._most_neighbours = most_neighbours
        self._seed = seed
        self._learners = [method for method in methods if method in CLASSIFIER_OF]
        self._rng = np.random.default_rng(seed)
        self._cases: list[_Case] = []

    def add(self, labelled: LabelledScan) -> None:
        scan = level_by_labels(labelled)
        if scan is None:
            return
        truth = labelled.labels[scan.indices]
        chosen = np.flatnonzero(np.isin(truth, CLASSES))
        if "baseline" in self._methods:
            self.scores.add("baseline", labelled.table, truth, label_by_height(scan))
        if self._learners:
            features = compute_features(scan, chosen, self._most_neighbours)
            samples = draw_samples(scan, truth, self._most_neighbours, self._rng)
            self._cases.append(
                _Case(labelled.table, scan.points[chosen], truth[chosen], features, samples)
            )

    def add_labels(self, method: str, labelled: LabelledScan, labels: np.ndarray) -> None:
        """Scores another method. It is scored on the same points as the paper's."""
        chosen = scanned_points(labelled.frame)
        self.scores.add(method, labelled.table, labelled.labels[chosen], labels.ravel()[chosen])

    def leave_one_table_out(self) -> None:
        if self._learners and not self._cases:
            raise InputError(NO_SURFACE)
        names = sorted({CLASSIFIER_OF[method] for method in self._learners})
        for table in tqdm(
            sorted({case.table for case in self._cases}), "folds", disable=None, leave=False
        ):
            others = [case.samples for case in self._cases if case.table != table]
            model = PaperModel(fit_classifiers(others, names, FOLD_POINTS, self._seed))
            for case in self._cases:
                if case.table == table:
                    self._score(case, model)

    def _score(self, case: _Case, model: PaperModel) -> None:
        for method in self._learners:
            if CLASSIFIER_OF[method] not in model.classifiers or (
                needs_color(method) and not case.samples.has_color
            ):
                continue
            if method == "schuster-robot":
                few = robot_sample(np.arange(len(case.points)))
                votes = classify(case.points[few], case.features[few], method, model)
                votes = votes[nearest_of(case.points[few], case.points)]
            else:
                votes = classify(case.points, case.features, method, model)
            self.scores.add(method, case.table, case.truth, labels_of(votes))
