"""The paper's statistics of clutter (its figures 6, 7, 9, 10 and 11), for any labelled scans."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from clutter_perception.files.atomic import replacing
from clutter_perception.frame import Frame
from clutter_perception.paper.features import MOST_NEIGHBOURS, NAMES, compute_features
from clutter_perception.segmentation import LABEL_COLORS, Label
from clutter_perception.surfaces import find_surfaces
from setdown.training.datasets.for_paper import level_by_labels
from setdown.training.datasets.scans import LabelledScan

POINTS_PER_SCAN = 8000
COLORS = {
    "surface": LABEL_COLORS[Label.SURFACE] / 255,
    "clutter": LABEL_COLORS[Label.CLUTTER] / 255,
}
DOMINANT = 0.8
FEWEST_SAMPLES = 5
COLOR_BINS = 48
MOST_DOTS = 30_000


@dataclass
class Statistics:
    """A random sample of each scan's labelled points. A row is 35 features, then the height over
    the table."""

    rows: dict[str, list[np.ndarray]] = field(default_factory=lambda: {name: [] for name in COLORS})
    table_heights: dict[str, list[float]] = field(default_factory=dict)
    """From the scans that know their floor."""

    def add(self, labelled: LabelledScan, rng: np.random.Generator) -> None:
        scan = level_by_labels(labelled)
        if scan is None:
            return
        labels = labelled.labels[scan.indices]
        chosen = rng.permutation(np.flatnonzero(np.isin(labels, (Label.SURFACE, Label.CLUTTER))))[
            :POINTS_PER_SCAN
        ]
        heights = scan.points[chosen, 2] - np.median(scan.points[labels == Label.SURFACE, 2])
        rows = np.column_stack([compute_features(scan, chosen, MOST_NEIGHBOURS), heights])
        if not scan.has_color:
            rows[:, NAMES.index("h") : len(NAMES)] = np.nan
        for name, parts in self.rows.items():
            parts.append(rows[labels[chosen] == Label[name.upper()]])
        height = _height_over_floor(labelled.frame, labelled.surface_points)
        if height is not None:
            self.table_heights.setdefault(labelled.table, []).append(height)

    def values(self, kind: str, *names: str) -> np.ndarray:
        """(names, n), of the points that have them all."""
        columns = [(*NAMES, "height").index(name) for name in names]
        chosen = np.vstack([part[:, columns] for part in self.rows[kind]])
        return chosen[np.isfinite(chosen).all(axis=1)].T

    def describe(self) -> dict[str, Any]:
        def moments(kind: str) -> dict[str, dict[str, float]]:
            found = {name: self.values(kind, name) for name in (*NAMES, "height")}
            return {
                name: {"mean": each.mean(), "deviation": each.std()}
                for name, each in found.items()
                if each.size
            }

        heights = {table: float(np.median(found)) for table, found in self.table_heights.items()}
        return {"table_heights": heights, "features": {kind: moments(kind) for kind in COLORS}}


def draw_figures(statistics: Statistics, folder: Path) -> None:
    for draw in (table_heights, clutter_heights, normals, hue_saturation, feature_means):
        figure = Figure(figsize=(9, 4), layout="constrained")
        draw(figure, statistics)
        with replacing(folder / f"{draw.__name__}.png") as stream:
            figure.savefig(stream, format="png", dpi=100)


def table_heights(figure: Figure, statistics: Statistics) -> None:
    heights = [100 * np.median(found) for found in statistics.table_heights.values()]
    title = f"Heights of the {len(heights)} tables whose floor is known"
    axes = figure.add_subplot(title=title, xlabel="height above the floor (cm)", ylabel="tables")
    axes.hist(heights, range(0, int(max([120, *heights])) + 6, 5), color=COLORS["surface"])


def clutter_heights(figure: Figure, statistics: Statistics) -> None:
    axes = figure.add_subplot(
        title="Heights of readings", xlabel="height above the table (cm)", ylabel="readings"
    )
    for kind, color in COLORS.items():
        heights = 100 * statistics.values(kind, "height")[0]
        axes.hist(heights, 56, range=(-5.5, 50.5), color=color, alpha=0.7, label=kind)
    axes.legend()


def normals(figure: Figure, statistics: Statistics) -> None:
    for place, (kind, color) in enumerate(COLORS.items(), 1):
        axes: Any = figure.add_subplot(1, 2, place, projection="3d", title=f"Normals of {kind}")
        directions = statistics.values(kind, "nx", "ny", "nz")
        axes.scatter(
            *directions[:, :: 1 + directions.shape[1] // MOST_DOTS],
            s=2,
            color=color,
            alpha=0.4,
            lw=0,
        )
        axes.set(
            xlim=(-1, 1),
            ylim=(-1, 1),
            zlim=(-1, 1),
            xlabel="x, away",
            ylabel="y, left",
            zlabel="z, up",
        )
        axes.set(xticks=(-1, 0, 1), yticks=(-1, 0, 1), zticks=(-1, 0, 1))
        axes.set_box_aspect((1, 1, 1), zoom=0.9)
        axes.view_init(25, 160)


def hue_saturation(figure: Figure, statistics: Statistics) -> None:
    spread = figure.add_subplot(
        1, 2, 1, title="Colours", xlabel="hue", ylabel="saturation", xlim=(0, 1), ylim=(0, 1)
    )
    counts = []
    for kind, color in COLORS.items():
        hue, saturation = statistics.values(kind, "h", "s")
        step = 1 + len(hue) // MOST_DOTS
        spread.scatter(
            hue[::step], saturation[::step], s=1.5, color=color, alpha=0.4, lw=0, label=kind
        )
        counts.append(np.histogram2d(saturation, hue, COLOR_BINS, ((0, 1), (0, 1)))[0])
    spread.legend(markerscale=6, loc="upper right")
    total = np.sum(counts, axis=0)
    ruled = np.ma.array(
        np.argmax(counts, axis=0),
        mask=(total < FEWEST_SAMPLES) | (np.max(counts, 0) <= DOMINANT * total),
    )
    axes = figure.add_subplot(
        1, 2, 2, title=f"Where one class has over {DOMINANT:.0%}", xlabel="hue"
    )
    axes.imshow(
        ruled,
        ListedColormap(list(COLORS.values())),
        vmin=0,
        vmax=1,
        origin="lower",
        extent=(0, 1, 0, 1),
    )


def feature_means(figure: Figure, statistics: Statistics) -> None:
    axes = figure.add_subplot(title="Features: mean and standard deviation")
    described = statistics.describe()["features"]
    for offset, (kind, color) in zip((-0.2, 0.2), COLORS.items(), strict=True):
        found = [
            (place, *described[kind][name].values())
            for place, name in enumerate(NAMES)
            if name in described[kind]
        ]
        places, means, deviations = np.reshape(found, (-1, 3)).T
        axes.bar(
            places + offset,
            means,
            0.4,
            yerr=deviations,
            color=color,
            label=kind,
            error_kw={"lw": 0.6},
        )
    axes.set_xticks(range(len(NAMES)), NAMES, rotation=90)
    axes.legend()


def _height_over_floor(frame: Frame, table_points: np.ndarray) -> float | None:
    if frame.up is not None and frame.floor_level is not None:
        return float(np.median(table_points @ frame.up) - frame.floor_level)
    floors = [surface for surface in find_surfaces(frame) if surface.is_floor]
    return float(np.median(floors[0].local(table_points)[:, 2])) if floors else None
