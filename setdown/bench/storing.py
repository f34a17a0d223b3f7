"""`setdown bench storing`: twelve groceries go into each simulated cabinet, beside their kinds."""

import argparse
from collections import Counter
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from recognition.recognizer import Recognizer, RecognizerSettings
from setdown.bench.journal import Journal, Record, add_trial_options
from setdown.bench.placement import Design, setup_of
from setdown.simulation.contents.groceries import Product, random_products
from setdown.simulation.robot.choice import add_robot_options, chosen_robot
from setdown.simulation.robot.hardware import STIFFNESS
from setdown.simulation.robot.storing import Storing, enroll_products

CABINETS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trial_options(parser, CABINETS)
    add_robot_options(parser)
    parser.add_argument(
        "--weights", default="", help=RecognizerSettings.tunables()["weights"].description
    )


def measure(args: argparse.Namespace) -> Record:
    journal = Journal(args)
    design = Design(args.seed, chosen_robot(args), args.assets, STIFFNESS, "shelf", "rgbd")
    with TemporaryDirectory() as folder:
        enroll_products(
            _products(args.seed), Path(folder), np.random.default_rng((args.seed, 0, 1))
        )
        settings = RecognizerSettings(objects=folder, weights=args.weights)
        _recognizer(settings)
        cabinets = journal.complete(partial(_fill, design, settings), bool)
    groceries = [record for cabinet in cabinets for record in cabinet["groceries"]]

    def count(name: str) -> int:
        return sum(record.get(name, 0) for record in groceries)

    headline = {
        "cabinets": len(cabinets),
        "groceries": len(groceries),
        "stored_percent": 100 * count("stored") / len(groceries),
        "beside_percent": 100 * count("beside") / len(groceries),
        "declined": len(groceries) - count("attempted"),
        "fell": count("fell"),
        "collisions": count("collision"),
        "median_minutes": float(np.median([cabinet["minutes"] for cabinet in cabinets])),
        "most_minutes": max(cabinet["minutes"] for cabinet in cabinets),
    }
    print("Simulated; the groceries are generated.")
    print(*(f"{name:<22}{value:>10.4g}" for name, value in headline.items()), sep="\n")
    codes = dict(Counter(record["code"] for record in groceries))
    return {"headline": headline, "codes": codes, "options": journal.options}


@cache
def _products(seed: int) -> list[Product]:
    return random_products(np.random.default_rng(seed))


@cache
def _recognizer(settings: RecognizerSettings) -> Recognizer:
    return Recognizer(settings)


def _fill(design: Design, settings: RecognizerSettings, index: int, _: Record) -> Record:
    products = _products(design.seed)
    return Storing(setup_of(design), products, _recognizer(settings), design.seed, index).run()
