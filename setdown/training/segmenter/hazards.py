"""Learns the weights of the second look, from simulated scans and starting from the shipped
segmenter's."""

import argparse
from pathlib import Path

from tqdm import tqdm

from clutter_perception.classifier.hazard_map import FORMAT, SHIPPED
from clutter_perception.classifier.model import layer_arrays
from clutter_perception.classifier.training import train_hazard_map
from setdown.options import add_out
from setdown.simulation.assets import Assets
from setdown.training.segmenter import simulated_scans


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m setdown.training.segmenter", description=__doc__
    )
    parser.add_argument("--scans", type=int, default=3600, help="(default: %(default)s)")
    parser.add_argument("--assets", type=Path, metavar="DIR", help="holds meshes/ and materials/")
    add_out(parser, "second-look")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    scans = simulated_scans(args.scans, args.assets and Assets(args.assets, "train"))
    layers = train_hazard_map(
        tqdm(scans, "simulating", args.scans, unit="scan", disable=None, leave=False)
    )
    FORMAT.write(args.out / SHIPPED.name, layer_arrays(layers))
    print(f"to use them, copy {args.out / SHIPPED.name} into {SHIPPED.parent}")


if __name__ == "__main__":
    main()
