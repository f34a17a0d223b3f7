"""Finding the colour, depth and camera files of one RGB-D view, by the words in their names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.files.entries import SUFFIXES
from clutter_perception.files.images import is_eight_bit
from clutter_perception.settings import Settings, setting

SAME_MOMENT = 0.05
"""Seconds between a colour and a depth image whose names are their stamps."""


@dataclass(frozen=True)
class RgbdSettings(Settings):
    color: str = setting("", "the colour image, if it is not found by its name")
    depth: str = setting("", "the depth image or array, likewise")
    camera: str = setting("", "the file with the camera matrix, likewise")
    camera_entry: str = setting("", "which camera of that file, if it has several")
    exif: str = setting(
        "auto",
        "whether to turn the colour image as its EXIF says; auto: if only that fits the depth",
        choices=("auto", "apply", "ignore"),
    )


@dataclass(frozen=True)
class RgbdFiles:
    color: Path
    depth: Path
    camera: Path


@dataclass(frozen=True)
class Role:
    """What one of the three files is called."""

    option: str
    usual_name: str
    words: frozenset[str]
    suffixes: tuple[str, ...]
    other_words: frozenset[str]
    """A name with one of these is of something else."""

    def files_in(self, folder: Path) -> list[Path]:
        """Those in the folder; with none, those in its subfolders that are named for the role."""
        paths = _listed(folder)
        found = [path for path in paths if self._has_suffix(path) and self.is_named(path.stem)]
        return found or [
            path
            for subfolder in paths
            if subfolder.is_dir() and self.is_folder(subfolder)
            for path in _listed(subfolder)
            if self._has_suffix(path) and not _words(path.stem) & self.other_words
        ]

    def is_named(self, name: str) -> bool:
        words = _words(name)
        return bool(words & self.words) and not words & self.other_words

    def is_folder(self, folder: Path) -> bool:
        """As `depth` or `depth_images` is, but not a view's own folder, such as `depth_3`."""
        return self.is_named(folder.name) and not _number(folder)

    def _has_suffix(self, path: Path) -> bool:
        return path.suffix.lower() in self.suffixes and path.is_file()


def _role(option: str, usual_name: str, words: str, suffixes: tuple[str, ...], others: str) -> Role:
    return Role(option, usual_name, frozenset(words.split()), suffixes, frozenset(others.split()))


NO_VIEW = (
    "mask label labels truth seg segmentation normal normals confidence pose extrinsic extrinsics"
)
LENS = "camera cam intrinsic intrinsics calib calibration k"
DEPTH = _role(
    "--depth",
    "depth.png",
    "depth depths",
    (".png", ".tif", ".tiff", ".npy", ".pgm", ".pfm"),
    f"{NO_VIEW} vis viz preview colormap colorized colored scale intrinsic intrinsics k",
)
COLOR = _role(
    "--color",
    "rgb.png",
    "rgb rgba color colour colors image images img gray",
    (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".ppm", ".webp", ".npy"),
    f"{NO_VIEW} depth ir infrared intrinsic intrinsics k",
)
CAMERA = _role("--camera", "camera.yaml", f"{LENS} meta metadata", SUFFIXES, NO_VIEW)


def is_rgbd_folder(folder: Path) -> bool:
    return bool(DEPTH.files_in(folder))


def find_rgbd_files(path: Path, settings: RgbdSettings) -> RgbdFiles:
    """The files that `settings` name, and for the others those that belong with them.

    Args:
        path: A folder, or a depth image. Of a folder with numbered views, the first is taken.
        settings: Any files that the user named.
    """
    depth = _given(settings.depth) or (_first_depth(path) if path.is_dir() else path)
    folders = [path] if path.is_dir() else [depth.parent]
    if DEPTH.is_folder(depth.resolve().parent):
        folders.append(depth.resolve().parents[1])
    color = _given(settings.color) or _beside(depth, folders, COLOR)
    camera = _given(settings.camera) or _beside(depth, folders, CAMERA, besides=color)
    return RgbdFiles(color, depth, camera)


def view_number(path: Path) -> str:
    """The whole number in an image's name, or nothing."""
    return number if (number := _number(path)).isdecimal() else ""


def _given(name: str) -> Path | None:
    if name and not Path(name).is_file():
        raise InputError(f"{name} does not exist, or is no file")
    return Path(name) if name else None


def _first_depth(folder: Path) -> Path:
    choices = _narrow(DEPTH.files_in(folder), lambda path: path.stem.lower() == "depth")
    if len(choices) > 1 and all(map(_number, choices)):
        first = min(float(_number(path)) for path in choices)
        choices = [path for path in choices if float(_number(path)) == first]
    choices = _narrow(choices, lambda path: not is_eight_bit(path))
    choices = _narrow(choices, lambda path: bool(_words(path.stem) & {"aligned", "registered"}))
    return _only(choices, folder, DEPTH)


def _beside(depth: Path, folders: list[Path], role: Role, besides: Path | None = None) -> Path:
    """The role's file that has the depth's number, or else none."""
    found = (
        [path for path in role.files_in(folder) if path not in (depth, besides)]
        for folder in folders
    )
    choices = next(filter(None, found), [])
    if (number := _number(depth)) and len(choices) > 1:
        gaps = {path: abs(float(_number(path) or "inf") - float(number)) for path in choices}
        nearest = min(*gaps.values(), SAME_MOMENT)
        matched = [path for path in choices if gaps[path] <= nearest]
        choices = matched or [path for path in choices if not _number(path)]
    choices = _narrow(choices, lambda path: path.stem.lower() == Path(role.usual_name).stem)
    choices = _narrow(choices, lambda path: not _words(path.stem) & {"meta", "metadata"})
    return _only(choices, folders[-1], role)


def _only(choices: list[Path], folder: Path, role: Role) -> Path:
    """Of one name in several formats, that whose suffix the role lists first."""
    if not choices:
        raise InputError(
            f"{folder} has no {role.usual_name}, nor a file of a like name; give it with {role.option}"
        )
    if len({path.with_suffix("") for path in choices}) > 1:
        names = ", ".join(path.name for path in choices[:6])
        raise InputError(
            f"{folder} has several files that would do; choose with {role.option}: {names}"
        )
    return min(choices, key=lambda path: role.suffixes.index(path.suffix.lower()))


def _narrow(paths: list[Path], is_better: Callable[[Path], bool]) -> list[Path]:
    return list(filter(is_better, paths)) or paths


def _listed(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _number(path: Path) -> str:
    """The last in the name: a view's count, or its stamp in seconds."""
    return (re.findall(r"[0-9]+(?:\.[0-9]+)?", path.stem) or [""])[-1]
