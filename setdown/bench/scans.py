"""The scans that the speed benchmarks run on: the user's, or simulated ones."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.frame import Frame
from setdown.simulation.assets import Assets
from setdown.simulation.depth_camera import sense_rgbd
from setdown.simulation.generator import Recipe, random_scene
from setdown.simulation.views import KINECT, random_view
from setdown.training.datasets.labelme import UNSCORED
from setdown.training.datasets.scans import CLOUD_FILES, LABEL_FILES, LabelledScan, Source

SIMULATED_SCANS = 8


def add_scans(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        type=Path,
        nargs="*",
        metavar="DIR",
        help="scans, or folders of them (default: simulated scans)",
    )


def chosen_scans(args: argparse.Namespace) -> Iterator[LabelledScan]:
    """One at a time, with a progress bar."""
    if args.folders:
        return map(_read_scan, tqdm(_find_inputs(args.folders), "scans", disable=None, leave=False))
    print(f"No DIR is given, so the {SIMULATED_SCANS} scans are simulated.")
    seeds = range(SIMULATED_SCANS * args.seed, SIMULATED_SCANS * (args.seed + 1))
    return (
        simulate_scan(seed, args.assets) for seed in tqdm(seeds, "scans", disable=None, leave=False)
    )


def _find_inputs(paths: Sequence[Path]) -> list[Path]:
    """Each path is a scan, or a folder with scans somewhere in it."""
    found = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        inputs = [path] if path.is_file() else list(_inputs_under(path))
        if not inputs:
            raise InputError(
                f"{path} holds no scan: no folder in it has depth.png, {' or '.join(CLOUD_FILES)}"
            )
        found += inputs
    return found


def _inputs_under(folder: Path) -> Iterator[Path]:
    if clouds := [folder / name for name in CLOUD_FILES if (folder / name).exists()]:
        yield clouds[0]
    elif (folder / "depth.png").exists():
        yield folder
    else:
        for subfolder in sorted(filter(Path.is_dir, folder.iterdir())):
            yield from _inputs_under(subfolder)


def _read_scan(path: Path) -> LabelledScan:
    """With no labels in its folder, no point of it is scored."""
    folder = path.parent if path.name in CLOUD_FILES else path
    if labels := [folder / name for name in LABEL_FILES if (folder / name).exists()]:
        return Source(str(folder), labels[0]).read()
    frame = read_frame(path)
    return LabelledScan(str(folder), frame, np.full(frame.shape, UNSCORED, np.uint8))


def depth_millimetres(frame: Frame) -> np.ndarray:
    """The 16-bit depth image of a camera's frame."""
    return np.rint(1000 * np.nan_to_num(frame.points[..., 2])).astype(np.uint16)


def simulate_scan(seed: int, assets: Path | None) -> LabelledScan:
    """A 640x480 view of a messy table. Like a file, it does not know which way is up."""
    rng = np.random.default_rng(seed)
    scene = random_scene(
        seed, Recipe(clutter=0.25, glass=False), Assets(assets, "held_out") if assets else None
    )
    seen = sense_rgbd(scene, KINECT, random_view(scene, rng), rng)
    return LabelledScan(
        f"simulated {seed}", replace(seen.frame, up=None, floor_level=None), seen.truth
    )
