"""`setdown train`."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from clutter_perception.classifier import hazard_map
from clutter_perception.classifier.model import Model, layer_arrays
from clutter_perception.classifier.training import train_hazard_map, train_model
from clutter_perception.errors import InputError
from clutter_perception.paper.methods import CLASSIFIER_OF
from setdown.options import add_settings, read_settings
from setdown.training.datasets.for_paper import train_paper_model
from setdown.training.datasets.options import DEFAULT, LEARNED_METHODS, TrainingSettings
from setdown.training.datasets.scans import LabelledScan, add_folders, find_scans, read_scans

MODEL_NAME = "model.npz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folders(parser, required=False)
    parser.add_argument(
        "--part",
        choices=("segmenter", "hazards", "recognizer"),
        default="segmenter",
        help="what to train; the recognizer needs --assets (default: %(default)s)",
    )
    parser.add_argument(
        "--method", choices=LEARNED_METHODS, default=DEFAULT, help="(default: %(default)s)"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("setdown-out", "train", MODEL_NAME),
        metavar="FILE",
        help=f"a name ending in .npz, or a folder for {MODEL_NAME} (default: %(default)s)",
    )
    parser.add_argument(
        "--simulated",
        type=int,
        default=0,
        metavar="N",
        help="learn afresh, from N simulated scans as well",
    )
    parser.add_argument(
        "--assets", type=Path, metavar="DIR", help="meshes/ and materials/ for the simulated scans"
    )
    add_settings(parser, TrainingSettings, "training")


def run(args: argparse.Namespace) -> None:
    trainers = {
        "segmenter": _train_segmenter,
        "hazards": _train_hazards,
        "recognizer": _train_recognizer,
    }
    trainers[args.part](args)


def _train_recognizer(args: argparse.Namespace) -> None:
    if args.assets is None or args.folders or args.simulated < 0:
        raise InputError("the recognizer is fitted on simulated scenes alone: give --assets DIR")
    # The simulator takes seconds to import.
    from setdown.training.recognizer.fit import SCENES, fit_recognizer

    fit_recognizer(args.assets, args.simulated or SCENES, _folder(args.out))


def _train_hazards(args: argparse.Namespace) -> None:
    if args.simulated <= 0:
        raise InputError("the hazard map is learned from simulated scans: give --simulated N")
    layers = train_hazard_map((scan.frame, scan.truth) for scan in _simulated(args))
    hazard_map.FORMAT.write(_folder(args.out) / hazard_map.SHIPPED.name, layer_arrays(layers))


def _folder(out: Path) -> Path:
    return out.parent if out.suffix == ".npz" else out


def _train_segmenter(args: argparse.Namespace) -> None:
    settings = read_settings(args, TrainingSettings)
    if args.simulated < 0 or not (args.folders or args.simulated):
        raise InputError("give a folder of labelled scans, or --simulated with a number above 0")
    out = args.out if args.out.suffix == ".npz" else args.out / MODEL_NAME
    out.parent.mkdir(parents=True, exist_ok=True)
    sources = find_scans(args.folders)
    if out.resolve() in {source.labels_path.with_suffix(".npz").resolve() for source in sources}:
        raise InputError(f"--out {out} is one of the labelled scans")
    scans = (scan for part in (read_scans(sources, "reading"), _simulated(args)) for scan in part)
    if args.method == DEFAULT:
        start = None if args.simulated else Model.load()
        train_model(((scan.frame, scan.truth) for scan in scans), settings.seed, start).save(out)
    else:
        model = train_paper_model(scans, settings.neighbours, settings.seed)
        if CLASSIFIER_OF[args.method] not in model.classifiers:
            raise InputError(
                f"no scan has colour, which {args.method} needs; schuster-range does not"
            )
        model.save(out)
    print(
        f"learned from {len(sources) + args.simulated} scans; use it with: --method {args.method} --model {out}"
    )


def _simulated(args: argparse.Namespace) -> Iterable[LabelledScan]:
    if not args.simulated:
        return ()
    # The simulator takes seconds to import.
    from setdown.simulation.assets import Assets
    from setdown.training.segmenter import simulated_scans

    scans = simulated_scans(args.simulated, args.assets and Assets(args.assets, "train"))
    progress = tqdm(scans, "simulating", args.simulated, unit="scan", disable=None, leave=False)
    return (LabelledScan("simulated", frame, truth) for frame, truth in progress)
