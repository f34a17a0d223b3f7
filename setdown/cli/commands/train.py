"""`setdown train`. The simulator and JAX take seconds to import, so each is imported when needed."""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from clutter_perception.backbone.patch_tokens import load_backbone
from clutter_perception.backbone.weights import WEIGHTS_HELP
from clutter_perception.classifier.model import Model
from clutter_perception.errors import InputError
from clutter_perception.paper.methods import CLASSIFIER_OF
from clutter_perception.paper.model import PaperModel
from clutter_perception.segmentation import Label
from setdown.options import add_settings, read_settings
from setdown.training.datasets.for_paper import train_paper_model
from setdown.training.datasets.options import DEFAULT, LEARNED_METHODS, TrainingSettings
from setdown.training.datasets.scans import LabelledScan, add_folders, find_scans, read_scans
from setdown.training.segmenter.adaptation import adapt_model

MODEL_NAME = "model.npz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folders(parser, required=False)
    parser.add_argument(
        "--part",
        choices=("segmenter", "recognizer"),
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
        "--start", type=Path, metavar="FILE", help="the model to begin with (default: the shipped)"
    )
    parser.add_argument(
        "--simulated", type=int, default=0, metavar="N", help="first learn from N simulated scans"
    )
    parser.add_argument(
        "--assets", type=Path, metavar="DIR", help="meshes/ and materials/ for the simulated scans"
    )
    parser.add_argument("--weights", default="", metavar="DIR", help=WEIGHTS_HELP)
    add_settings(parser, TrainingSettings, "training")


def run(args: argparse.Namespace) -> None:
    out = args.out if args.out.suffix == ".npz" else args.out / MODEL_NAME
    if args.part == "recognizer":
        _train_recognizer(args, out.parent)
        return
    settings = read_settings(args, TrainingSettings)
    if args.simulated < 0 or not (args.folders or args.simulated):
        raise InputError("give a folder of labelled scans, or --simulated with a number above 0")
    if out.exists() and not _is_model(out):
        raise InputError(f"--out {out} exists and is not a model, so it is left alone")
    sources = find_scans(args.folders)
    out.parent.mkdir(parents=True, exist_ok=True)
    scans = read_scans(sources, "reading")
    if args.method == DEFAULT:
        backbone = load_backbone(args.weights)
        model = Model.load(args.start) if args.start else Model.load()
        if args.simulated:
            model = _train_on_simulation(args, model, out.with_suffix(".work"), settings.seed)
        if sources:
            labelled = ((scan.frame, scan.truth) for scan in scans)
            model = adapt_model(model, labelled, backbone, settings.seed)
        model.save(out)
    else:
        paper = train_paper_model(
            chain(scans, _simulated(args)), settings.neighbours, settings.seed
        )
        if CLASSIFIER_OF[args.method] not in paper.classifiers:
            raise InputError(
                f"no scan has colour, which {args.method} needs; schuster-range does not"
            )
        paper.save(out)
    count = len(sources) + args.simulated
    print(f"learned from {count} scans; use it with: --method {args.method} --model {out}")


def _is_model(path: Path) -> bool:
    for kind in (Model, PaperModel):
        try:
            return bool(kind.load(path))
        except InputError:
            continue
    return False


def _train_on_simulation(args: argparse.Namespace, start: Model, work: Path, seed: int) -> Model:
    from setdown.simulation.assets import Assets
    from setdown.training.segmenter.from_simulation import train_on_simulation

    assets = args.assets and Assets(args.assets, "train")
    backbone = load_backbone(args.weights)
    model = train_on_simulation(args.simulated, assets, backbone, start, seed, work)
    print(f"{work} holds the simulated scans for another run, and may be deleted")
    return model


def _simulated(args: argparse.Namespace) -> Iterator[LabelledScan]:
    """Those that show a table."""
    if not args.simulated:
        return
    from setdown.simulation.assets import Assets
    from setdown.training.segmenter.scans import simulated_scans

    scans = simulated_scans(args.simulated, args.assets and Assets(args.assets, "train"))
    for scan in tqdm(scans, "simulating", args.simulated, unit="scan", disable=None, leave=False):
        if (scan.truth == Label.SURFACE).any():
            yield LabelledScan("simulated", scan.frame, scan.truth)


def _train_recognizer(args: argparse.Namespace, out: Path) -> None:
    if args.assets is None or args.folders or args.simulated < 0:
        raise InputError("the recognizer is fitted on simulated scenes alone: give --assets DIR")
    from setdown.training.recognizer.fit import SCENES, fit_recognizer

    fit_recognizer(args.assets, args.simulated or SCENES, out)
