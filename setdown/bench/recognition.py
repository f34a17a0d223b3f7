"""`setdown bench recognition`: section 4 of Martinez et al.'s study, in the simulator."""

import argparse
import hashlib
import json
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

import recognition
from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing
from clutter_perception.nodes.common.throughput import keep_freed_memory, stop_blas_spinning
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from recognition.paper.methods import PAPER_METHODS, PaperMethods
from recognition.proposals.frame_context import Method
from recognition.recognizer import METHODS, RecognizerSettings, build_method
from setdown.bench.study import tables
from setdown.bench.study.photographs import enroll_from_photographs
from setdown.bench.study.scoring import Outcome, SharedContext, outcome
from setdown.simulation.study.library import enroll
from setdown.simulation.study.objects import Objects, load_objects
from setdown.simulation.study.scenes import SETUPS, trial

TRIALS = 160


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trials", type=int, default=TRIALS, help=f"for each setup (default: {TRIALS})"
    )
    parser.add_argument(
        "--method",
        nargs="+",
        action="extend",
        choices=METHODS,
        metavar="M",
        help=f"any of {', '.join(METHODS)}; the headline is the first one's (default: all but 'default')",
    )
    parser.add_argument(
        "--teach",
        choices=("turntable", "photographs"),
        default="turntable",
        help="enrol from twelve RGB-D views, or from six phone photographs (default: %(default)s)",
    )
    parser.add_argument(
        "--weights", default="", help=RecognizerSettings.tunables()["weights"].description
    )


def measure(args: argparse.Namespace) -> dict[str, Any]:
    if args.trials < 1:
        raise InputError(f"--trials is {args.trials}, but must be at least 1")
    if args.assets is None:
        print(
            "There are no scanned meshes (--assets), so the objects are generated.", file=sys.stderr
        )
    stop_blas_spinning()
    keep_freed_memory()
    objects = load_objects(args.assets)
    usual = ["sift-vfh", *PAPER_METHODS] if args.teach == "turntable" else ["default"]
    names = list(dict.fromkeys(args.method or usual))
    work = args.out / f"work-{args.teach}-{_fingerprint(objects)}"
    segmenter = Segmenter(SegmenterSettings())
    if args.teach == "photographs":
        paper = PaperMethods(enroll_from_photographs(objects, work / "library"))
    else:
        paper = PaperMethods(enroll(objects, work / "library", segmenter))
    methods = {
        name: build_method(RecognizerSettings(method=name, weights=args.weights), paper)
        for name in names
    }
    outcomes = _run(
        objects, methods, segmenter, args.seed, args.trials, work / f"seed-{args.seed}.jsonl"
    )
    by_method = {
        name: [each for each in outcomes if each["method"] == name]
        for name in METHODS
        if name in names
    }
    results = {name: tables.summarise(found) for name, found in by_method.items()}
    headlines = {name: tables.headline(results[name], by_method[name], objects) for name in names}
    text = tables.tables(results)
    print(
        text,
        *(f"{names[0]} {key}: {value:.3f}" for key, value in headlines[names[0]].items()),
        sep="\n",
    )
    with replacing(args.out / "tables.md") as stream:
        stream.write(text.encode())
    tables.plot(results, args.out / "plot.png")
    return {
        "headline": headlines[names[0]],
        "seed": args.seed,
        "trials": args.trials,
        "teach": args.teach,
        "objects": "generated" if args.assets is None else "scanned",
        "methods": {
            name: {
                "headline": headlines[name],
                "setups": rows,
                "reliability": tables.reliability(by_method[name]),
            }
            for name, rows in results.items()
        },
    }


def _run(
    objects: Objects,
    methods: dict[str, Method],
    segmenter: Segmenter,
    seed: int,
    trials: int,
    log: Path,
) -> list[Outcome]:
    """Takes the setups in turn, so that an interrupted run has as many trials of each."""
    done = _read_log(log)
    wanted = [
        (name, number)
        for number in range(trials)
        for name in SETUPS
        if name != "strangers" or objects.strangers
    ]
    with log.open("a", encoding="utf-8") as stream:
        for setup, number in tqdm(wanted, "trials", unit="trial"):
            if not (missing := [name for name in methods if (setup, number, name) not in done]):
                continue
            seen, names = trial(objects, setup, number, seed)
            start = time.process_time()
            context = SharedContext(seen.frame, segmenter.segment(seen.frame))
            segmenting = time.process_time() - start
            for name in missing:
                detections, seconds = context.run(methods[name])
                entry = {"setup": setup, "trial": number, "method": name, "names": names}
                entry |= outcome(detections, seen.instances, names) | {
                    "ms": round(1000 * (segmenting + seconds), 1)
                }
                done[setup, number, name] = entry
                # The line break comes first, to end any line that an interruption cut short.
                stream.write("\n" + json.dumps(entry))
            stream.flush()
    return [done[setup, number, name] for setup, number in wanted for name in methods]


def _read_log(log: Path) -> dict[tuple[str, int, str], Outcome]:
    done = {}
    for line in log.read_bytes().splitlines() if log.exists() else []:
        with suppress(ValueError):
            entry = json.loads(line)
            done[entry["setup"], entry["trial"], entry["method"]] = entry
    return done


def _fingerprint(objects: Objects) -> str:
    """Of the objects and of the code that decides the outcomes, so that a run resumes only its own
    work."""
    root = Path(recognition.__file__).parents[1]
    digest = hashlib.sha256(
        json.dumps([body.name for body in objects.enrolled + objects.strangers]).encode()
    )
    for folder in (
        "recognition",
        "clutter_perception",
        "setdown/simulation",
        "setdown/bench/study",
    ):
        for path in sorted([*(root / folder).rglob("*.py"), *(root / folder).rglob("*.npz")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
