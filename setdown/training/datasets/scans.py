"""Finding and reading labelled scans."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from clutter_perception.errors import InputError
from clutter_perception.files import read_frame
from clutter_perception.files.images import read_grey
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Label
from setdown.training.datasets.labelme import UNSCORED, VALUES, read_labelme
from setdown.training.datasets.stored_frame import load_frame

LABEL_FILES = ("truth.png", "truth.npy", "rgb.json")
"""Of a scan that is a folder, in order of precedence."""
CLOUD_FILES = ("cloud.pcd", "cloud.ply")


@dataclass(frozen=True)
class LabelledScan:
    table: str
    frame: Frame
    truth: np.ndarray
    """uint8 in the frame's shape, with the values of `truth.png`."""
    is_draft: bool = False

    @property
    def labels(self) -> np.ndarray:
        """Flattened, with every kind of clutter as `Label.CLUTTER`."""
        truth = self.truth.ravel()
        return np.where(truth == UNSCORED, UNSCORED, np.minimum(truth, Label.CLUTTER)).astype(
            np.uint8
        )

    @property
    def surface_points(self) -> np.ndarray:
        """The readings that are labelled bare surface."""
        return self.frame.points[
            (self.truth == Label.SURFACE) & np.isfinite(self.frame.points[..., 0])
        ]


@dataclass(frozen=True)
class Source:
    table: str
    labels_path: Path

    def read(self) -> LabelledScan:
        path = self.labels_path
        is_draft = False
        if path.name in LABEL_FILES:
            clouds = [path.parent / name for name in CLOUD_FILES if (path.parent / name).exists()]
            frame = read_frame(clouds[0] if clouds else path.parent)
            truth = _read_truth(path, frame.shape)
        else:
            frame, pixels, size = load_frame(path.with_suffix(".npz"))
            drawing = read_labelme(path, size)
            shown = np.isfinite(pixels[..., 0])
            columns, rows = np.clip(pixels[shown], 0, (size[1] - 1, size[0] - 1)).astype(int).T
            truth = np.full(frame.shape, UNSCORED, np.uint8)
            is_draft = drawing.is_draft
            truth[shown] = drawing.truth[rows, columns]
        return LabelledScan(self.table, frame, truth, is_draft)


def add_folders(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "folders",
        type=Path,
        nargs="+" if required else "*",
        metavar="DIR",
        help="labelled scans: one folder for each table, or one folder whose subfolders are the tables",
    )


def find_scans(folders: Sequence[Path]) -> list[Source]:
    """Of several folders, each is one table. Of a single one, each subfolder is."""
    sources: dict[Path, Source] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        paths = list(_label_files(folder))
        if not paths:
            raise InputError(
                f"{folder} holds no labelled scan: neither NAME.json beside the NAME.npz of 'setdown export', "
                f"nor a scan's folder with {' or '.join(LABEL_FILES)}"
            )
        for path in paths:
            below = path.parent.relative_to(folder).parts[: int(len(folders) == 1)]
            sources.setdefault(path.resolve(), Source(str(folder.joinpath(*below)), path))
    return list(sources.values())


def read_scans(sources: Sequence[Source], title: str) -> Iterator[LabelledScan]:
    """One at a time. Afterwards says how many still have the labels that `setdown export` drew."""
    drafts = 0
    for source in tqdm(sources, title, unit="scan", disable=None, leave=False):
        scan = source.read()
        drafts += scan.is_draft
        yield scan
    if drafts:
        print(
            f"note: {drafts} of {len(sources)} scans have Setdown's own draft labels, uncorrected",
            file=sys.stderr,
        )


def _label_files(folder: Path) -> Iterator[Path]:
    for root, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from [Path(root, name) for name in LABEL_FILES if name in names][:1]
        for path in (Path(root, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() == ".json" and path.name not in LABEL_FILES:
                if path.with_suffix(".npz").exists():
                    yield path
                elif path.with_suffix(".png").exists():
                    raise InputError(
                        f"{path} has no {path.stem}.npz beside it, which holds its scan"
                    )


def _read_truth(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    if path.suffix == ".json":
        if len(shape) != 2:
            raise InputError(f"{path} labels an image, but its scan is an unorganised cloud")
        return read_labelme(path, shape).truth
    try:
        truth = (
            read_grey(path)
            if path.suffix == ".png"
            else np.asarray(np.load(path, allow_pickle=False))
        )
    except (EOFError, ValueError) as error:
        raise InputError(f"{path} is not a readable NumPy array: {error}") from error
    if truth.size != np.prod(shape) or (truth.ndim == len(shape) and truth.shape != shape):
        raise InputError(f"{path} has the shape {truth.shape}, but its scan has {shape}")
    known = np.isin(truth, list(VALUES.values()))
    if not known.all():
        raise InputError(
            f"{path} holds the value {truth[~known][0]}, but labels are 0 to 4, or {UNSCORED}"
        )
    return truth.astype(np.uint8).reshape(shape)
