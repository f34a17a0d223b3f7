"""`setdown stats`."""

import argparse

import numpy as np

from clutter_perception.errors import InputError
from setdown.options import add_out
from setdown.output.files import write_json
from setdown.training.datasets.figures import Statistics, draw_figures
from setdown.training.datasets.for_paper import NO_SURFACE
from setdown.training.datasets.scans import add_folders, find_scans, read_scans


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folders(parser)
    add_out(parser, "stats")


def run(args: argparse.Namespace) -> None:
    statistics = Statistics()
    rng = np.random.default_rng(0)
    for scan in read_scans(find_scans(args.folders), "features"):
        statistics.add(scan, rng)
    count = len(statistics.rows["surface"])
    if not count:
        raise InputError(NO_SURFACE)
    draw_figures(statistics, args.out)
    write_json(args.out / "result.json", {"scans": count, **statistics.describe()})
    print(f"drew five figures of {count} scans in {args.out}")
