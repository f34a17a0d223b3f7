"""`setdown evaluate`."""

import argparse
from collections.abc import Sequence

from tqdm import tqdm

from clutter_perception.backbone.patch_tokens import load_backbone
from clutter_perception.classifier.model import Model
from clutter_perception.errors import InputError
from clutter_perception.paper.methods import METHODS
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from setdown.options import add_out, add_settings, read_settings
from setdown.output.files import write_json
from setdown.training.datasets.comparison import Comparison
from setdown.training.datasets.options import DEFAULT, TrainingSettings
from setdown.training.datasets.scans import Source, add_folders, find_scans, read_scans
from setdown.training.segmenter.adaptation import adapt_model

SHIPPED = "default-shipped"
CHOICES = (*METHODS, SHIPPED, DEFAULT)
UNTRAINED = {"baseline", SHIPPED}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folders(parser)
    parser.add_argument(
        "--method",
        action="append",
        choices=CHOICES,
        help=f"a row to score; give it again for more (default: all). All but baseline and {SHIPPED} are trained anew",
    )
    add_out(parser, "evaluate")
    add_settings(parser, TrainingSettings, "training")


def run(args: argparse.Namespace) -> None:
    settings = read_settings(args, TrainingSettings)
    methods = list(dict.fromkeys(args.method or CHOICES))
    sources = find_scans(args.folders)
    tables = sorted({source.table for source in sources})
    if len(tables) < 2 and not UNTRAINED.issuperset(methods):
        raise InputError(
            f"leaving one table out takes at least two, but all scans are of {tables[0]}; "
            f"give each table a folder of its own, or use --method {SHIPPED}"
        )
    args.out.mkdir(parents=True, exist_ok=True)
    comparison = Comparison(methods, settings.neighbours, settings.seed)
    shipped = Segmenter(SegmenterSettings()) if SHIPPED in methods else None
    for scan in read_scans(sources, "features"):
        comparison.add(scan)
        if shipped:
            comparison.add_labels(SHIPPED, scan, shipped.segment(scan.frame).labels)
    comparison.leave_one_table_out()
    if DEFAULT in methods:
        for table in tqdm(tables, "folds of the default method", disable=None, leave=False):
            _score_default(comparison, sources, table, settings.seed)
    if not any(tally.any() for row in comparison.scores.tallies.values() for tally in row.values()):
        raise InputError(
            "nothing could be scored: the scans need surface and clutter labels, and most methods colour"
        )
    print(
        f"scans: {len(sources)}, tables: {len(tables)}; no method was trained on the table that it is scored on"
    )
    comparison.scores.print_table()
    for method in methods:
        if method not in comparison.scores.tallies:
            print(
                f"{method:24}not scored: too few tables have the labels or the colour that it needs"
            )
    write_json(
        args.out / "result.json", {"scans": len(sources), "methods": comparison.scores.describe()}
    )


def _score_default(
    comparison: Comparison, sources: Sequence[Source], table: str, seed: int
) -> None:
    others = (source.read() for source in sources if source.table != table)
    model = adapt_model(
        Model.load(), ((scan.frame, scan.truth) for scan in others), load_backbone(""), seed
    )
    segmenter = Segmenter(SegmenterSettings(), model)
    for scan in (source.read() for source in sources if source.table == table):
        comparison.add_labels(DEFAULT, scan, segmenter.segment(scan.frame).labels)
