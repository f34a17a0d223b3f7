"""The paper's comparison, rerun on simulated tables with its head and geometry, and our default
beside it."""

import argparse
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.paper.features import MOST_NEIGHBOURS
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.simulation.assets import Assets
from setdown.simulation.color_camera import Optics
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.lidar import Lidar, sense_sweep
from setdown.simulation.views import paper_view
from setdown.training.datasets.comparison import PAPER_ROWS, Comparison, Scores
from setdown.training.datasets.options import DEFAULT
from setdown.training.datasets.scans import LabelledScan

TABLES = 26
LOW_TABLES = 9
VIEWS = 4
LOW_HEIGHTS = (0.38, 0.58)
HIGH_HEIGHTS = (0.68, 0.92)
COVERED = (0.15, 0.6)
"""The share of a top under clutter. It gives about as many points of clutter as of surface, as in
the paper."""
RANGE_NOISE = (0.01, 0.02)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tables", type=int, default=TABLES, help="fewer, for a quick look (default: %(default)s)"
    )
    parser.add_argument(
        "--default-only",
        action="store_true",
        help="leave out the paper's rows, which take the time",
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if not 2 <= args.tables <= 200:
        raise InputError(f"--tables is {args.tables}, but must be from 2 to 200")
    assets = args.assets and Assets(args.assets, "held_out")
    comparison = Comparison(
        [] if args.default_only else list(PAPER_ROWS), MOST_NEIGHBOURS, args.seed % 2**31
    )
    segmenter = Segmenter(SegmenterSettings())
    scans = simulate_scans(args.tables, args.seed, assets)
    for scan in tqdm(scans, "scans", args.tables * VIEWS, disable=None, leave=False):
        comparison.add(scan)
        comparison.add_labels(DEFAULT, scan, segmenter.segment(scan.frame).labels)
    comparison.leave_one_table_out()
    scores = comparison.scores
    objects = (
        f"the held-out meshes and materials of {args.assets}"
        if assets
        else "generated objects and materials only"
    )
    print(
        f"Simulated: {args.tables} tables x {VIEWS} views, with {objects}. The paper's scans are not available."
    )
    scores.print_table()
    reversals = [] if args.default_only else _reversals(scores)
    if not args.default_only:
        print(
            "The paper's order of the rows holds" + (", except that:" if reversals else "."),
            *reversals,
            sep="\n  ",
        )
    return {
        "headline": scores.percentages(DEFAULT),
        "methods": scores.describe(),
        "reversals": reversals,
    }


def simulate_scans(tables: int, seed: int, assets: Assets | None) -> Iterator[LabelledScan]:
    """Each table from four sides."""
    rng = np.random.default_rng(seed)
    for number in range(tables):
        height = rng.uniform(
            *(LOW_HEIGHTS if number < round(tables * LOW_TABLES / TABLES) else HIGH_HEIGHTS)
        )
        recipe = Recipe(rng.uniform(*COVERED), height, glass=False, free_standing=True)
        scene = random_scene(int(rng.integers(2**31)), recipe, assets)
        for view in range(VIEWS):
            head = paper_view(scene, 2 * np.pi * view / VIEWS + rng.normal(0, 0.15))
            seen = sense_sweep(scene, head, rng, Lidar(_noise(rng)), Optics.random(rng))
            yield LabelledScan(f"table {number + 1}", seen.frame, seen.truth)


def _noise(rng: np.random.Generator) -> float:
    """Such that light and dark surfaces alike stay within `RANGE_NOISE`."""
    return rng.uniform(RANGE_NOISE[0], RANGE_NOISE[1] / 1.5)


def _reversals(scores: Scores) -> list[str]:
    """The pairs of rows that come in the other order than in the paper."""
    found = []
    for column, kind in enumerate(("surface", "clutter"), 1):
        ours = {
            method: scores.percentages(method)[f"{kind}_percent"] or 0.0 for method in PAPER_ROWS
        }
        best_first = sorted(PAPER_ROWS, key=lambda method: PAPER_ROWS[method][column], reverse=True)
        for better, worse in combinations(best_first, 2):
            if ours[better] < ours[worse]:
                found.append(f"on {kind}, {worse} beats {better}")
    return found
