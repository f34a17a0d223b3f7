"""`setdown bench`: runs one benchmark, which prints its table, and stores its figures."""

import argparse
from importlib import import_module
from pathlib import Path

from clutter_perception.errors import InputError
from setdown.options import Parser, add_out
from setdown.output.files import write_json

BENCHES = {
    "head": "the simulated tilting head's accuracy, before and after calibration",
    "segmentation": "surface and clutter on simulated tables, by every method",
    "placement": "objects set down in simulated physics",
    "storing": "twelve groceries stored in each simulated cabinet, beside their own kinds",
    "faults": "simulated placements in which one thing goes wrong",
    "ik": "inverse kinematics on an arm's URDF",
    "recognition": "the recognition study, in the simulator",
    "speed": "labels and candidates against PCL and Open3D, on the same frames",
    "map": "fusing views against Open3D and OctoMap, and the memory of a long drive",
    "stream": "the live segmenter and planner at 30 Hz: rate, latency and memory",
    "scaling": "time and memory with ten times the points or the table",
    "commands": "how soon the commands answer, and what a long replay takes",
}

DEFAULT_ASSETS = Path("../shared/data")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "; ".join(f"{name}: {summary}" for name, summary in BENCHES.items())
    parser.add_argument("name", choices=BENCHES)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="see 'setdown bench NAME --help'")


def run(args: argparse.Namespace) -> None:
    bench = import_module(f"setdown.bench.{args.name}")
    parser = Parser(prog=f"setdown bench {args.name}", description=BENCHES[args.name])
    parser.add_argument(
        "--seed", type=int, default=0, help="picks the scenes and the noise (default: 0)"
    )
    parser.add_argument(
        "--assets",
        type=Path,
        metavar="DIR",
        default=DEFAULT_ASSETS if DEFAULT_ASSETS.is_dir() else None,
        help=f"holds meshes/ and materials/ (default: {DEFAULT_ASSETS} if it is there, else objects are generated)",
    )
    add_out(parser, f"bench-{args.name}")
    bench.add_arguments(parser)
    options = parser.parse_args(args.options)
    if options.seed < 0:
        raise InputError(f"--seed is {options.seed}, but must not be negative")
    if options.assets is not None and not options.assets.is_dir():
        raise InputError(f"--assets {options.assets} is not a folder")
    write_json(options.out / "result.json", bench.measure(options))
