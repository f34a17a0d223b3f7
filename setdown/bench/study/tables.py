"""The study's figures as a summary, as the paper's tables and as a plot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from clutter_perception.files.atomic import replacing
from setdown.bench.study.published import PUBLISHED
from setdown.bench.study.scoring import Outcome, figures
from setdown.simulation.study.objects import Objects
from setdown.simulation.study.scenes import SETUPS

GROUPS = {
    "table": "One object on a table",
    "floor": "One object on the floor",
    "six": "Six objects on a table",
}
MEANS = {
    group: [name for name, setup in SETUPS.items() if setup.group == group] for group in GROUPS
}
HALF_HIDDEN = [name for name, setup in SETUPS.items() if setup.half_hidden]
SCORE_BANDS = (0.0, 0.8, 0.9, 0.97, 1.001)

Rows = dict[str, dict[str, float]]
"""One method's figures, by setup or group."""


def summarise(outcomes: Sequence[Outcome]) -> Rows:
    """As in the paper, a group's figures are the means of its setups'."""
    rows = {
        name: figures([o for o in outcomes if o["setup"] == name])
        for names in MEANS.values()
        for name in names
    }
    for group, names in (MEANS | {"hidden": HALF_HIDDEN}).items():
        rows[group] = {
            key: float(np.mean([rows[name][key] for name in names])) for key in rows[names[0]]
        }
    return rows


def headline(rows: Rows, outcomes: Sequence[Outcome], objects: Objects) -> dict[str, float]:
    found = {
        f"{g}_{key}": rows[g][key] for g in (*GROUPS, "hidden") for key in ("recall", "precision")
    }
    found["six_ms"] = rows["six"]["ms"]
    for key, resized in (("strangers_named", False), ("other_sizes_named", True)):
        sightings = [o for o in outcomes if o["setup"] == "strangers"]
        sightings = [
            o for o in sightings if objects.is_enrolled_in_another_size(o["names"][0]) == resized
        ]
        if sightings:
            found[key] = float(np.mean([not sighting["missed"] for sighting in sightings]))
    return found


def reliability(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """For each band of scores: how many names were given, their mean score and the share that was
    right."""
    scores, right = (
        np.array([answer for each in outcomes for answer in each["answers"]]).reshape(-1, 2).T
    )
    bands = np.digitize(scores, SCORE_BANDS)
    return [
        {
            "names": int(inside.sum()),
            "score": float(scores[inside].mean()),
            "right": float(right[inside].mean()),
        }
        for inside in (bands == band for band in np.unique(bands))
    ]


def tables(results: dict[str, Rows]) -> str:
    """Markdown: accuracy and time for each group, as in the paper but with a method to a row."""
    parts = []
    for group, title in GROUPS.items():
        columns = [*MEANS[group], group]
        head = f"| method | {' | '.join(columns[:-1])} | mean |"
        accuracy = [f"{head} plain recall |", "|---" * (len(columns) + 2) + "|"]
        times = [head, "|---" * (len(columns) + 1) + "|"]
        for method, rows in results.items():
            cells = [_cells(rows[column], PUBLISHED[column].get(method)) for column in columns]
            accuracy.append(
                f"| `{method}` | {' | '.join(cell[0] for cell in cells)} | {rows[group]['recall']:.2f} |"
            )
            times.append(f"| `{method}` | {' | '.join(cell[1] for cell in cells)} |")
        parts += [f"{title}: the paper's recall/precision, ours (theirs)", "\n".join(accuracy)]
        parts += [f"{title}: milliseconds of one core, ours (theirs)", "\n".join(times)]
    return "\n\n".join(parts) + "\n"


def plot(results: dict[str, Rows], path: Path) -> None:
    height = 1.6 + 0.3 * len(results)
    for_legend = 0.35 / height
    figure = Figure(
        figsize=(10, height),
        layout=ConstrainedLayoutEngine(rect=(0, for_legend, 1, 1 - for_legend)),
    )
    for axes, (group, title) in zip(
        figure.subplots(1, 3, sharey=True), GROUPS.items(), strict=True
    ):
        for part, (key, color) in enumerate(
            (("paper_recall", "tab:blue"), ("precision", "tab:orange"))
        ):
            heights = np.arange(len(results)) + 0.36 * part - 0.18
            theirs = [PUBLISHED[group].get(method, (np.nan, np.nan))[part] for method in results]
            label = key.replace("paper_recall", "recall, in the paper's measure")
            axes.barh(
                heights,
                [rows[group][key] for rows in results.values()],
                0.34,
                color=color,
                label=label,
            )
            axes.plot(
                theirs,
                heights,
                "kd",
                markersize=4,
                clip_on=False,
                label="the paper" if part else None,
            )
        axes.set(title=title, xlim=(0, 1), ylim=(len(results) - 0.5, -0.5))
        axes.set_yticks(range(len(results)), list(results))
    figure.legend(*axes.get_legend_handles_labels(), loc="lower center", ncols=3, frameon=False)
    with replacing(path) as stream:
        figure.savefig(stream, format="png", dpi=90)


def _cells(ours: dict[str, float], theirs: tuple[float, ...] | None) -> tuple[str, str]:
    accuracy = f"{ours['paper_recall']:.2f}/{ours['precision']:.2f}"
    time = f"{ours['ms']:.0f}"
    return (
        (f"{accuracy} ({theirs[0]:.2f}/{theirs[1]:.2f})", f"{time} ({theirs[2]:.0f})")
        if theirs
        else (accuracy, time)
    )
