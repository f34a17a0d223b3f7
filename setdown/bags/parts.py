"""The files that make up a bag."""

import re
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

import zstandard

from clutter_perception.errors import InputError
from clutter_perception.files.yaml_file import read_yaml

ROS1_SUFFIXES = (".bag", ".active")
ROS2_SUFFIXES = (".mcap", ".db3")
PACKED_SUFFIXES = (".zstd", ".zst")


class Part(NamedTuple):
    name: str
    """The file's own."""
    path: Path
    """Where it can be read: unpacked, and under a plain name. rosbags knows only suffixes in lower
    case, and SQLite takes #, % and ? in a path for parts of an address."""


def is_bag(path: Path) -> bool:
    """By its name, or by the names in its folder."""
    if path.is_dir():
        return bool(_files_in(path))
    return path.name.lower() == "metadata.yaml" or _suffix(path) in ROS1_SUFFIXES + ROS2_SUFFIXES


def open_parts(path: Path, stack: ExitStack) -> tuple[list[Part], str]:
    """The parts in the order of recording, which last as long as the stack, and what is missing."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name.lower() == "metadata.yaml":
        path = path.parent
    if path.is_dir():
        files, damage = _recorded_files(path)
    elif is_bag(path):
        files, damage = [path], ""
    else:
        raise InputError(
            f"{path} is not a bag: give a ROS 2 bag's folder, or a .mcap, .db3 or .bag file"
        )
    folder = Path(stack.enter_context(TemporaryDirectory()))
    parts = [
        Part(file.name, folder / f"{index}{_suffix(file)}") for index, file in enumerate(files)
    ]
    for file, part in zip(files, parts, strict=True):
        if file.suffix.lower() in PACKED_SUFFIXES:
            _unpack(file, part.path)
        else:
            part.path.symlink_to(file.resolve())
    return parts, damage


def _recorded_files(folder: Path) -> tuple[list[Path], str]:
    present = _files_in(folder)
    if not present:
        raise InputError(f"{folder} is not a bag that can be read: it holds no .mcap or .db3 file")
    listed = _listed_names(folder)
    missing = [name for name in listed if name.lower() not in present]
    if listed and not missing:
        return [present[name.lower()] for name in listed], ""
    files = sorted(present.values(), key=_numbers)
    if len(files) >= len(listed) > 0:
        return files, ""  # they have only been renamed
    ends = [numbers[-1] for numbers in map(_numbers, files) if numbers]
    if not listed and len(ends) > 1:
        missing = [f"number {end + 1}" for end in ends[:-1] if end + 1 not in ends and end < 1000]
    damage = (
        f"a part of the bag is missing, with any TF and calibration in it: {', '.join(missing)}"
    )
    return files, damage if missing else ""


def _files_in(folder: Path) -> dict[str, Path]:
    """By name in lower case, less any packing's suffix. An unpacked copy goes before the packed."""
    return {
        _unpacked_name(file).lower(): file
        for file in sorted(folder.iterdir(), reverse=True)
        if _suffix(file) in ROS2_SUFFIXES and file.is_file() and not file.name.startswith(".")
    }


def _listed_names(folder: Path) -> list[str]:
    """Those in metadata.yaml, if that can be read."""
    with suppress(InputError, KeyError, OSError, TypeError):
        metadata = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        return [_unpacked_name(PurePath(name)) for name in metadata["relative_file_paths"]]
    return []


def _unpack(packed: Path, unpacked: Path) -> None:
    """As far as it is whole. Whoever reads the result finds it cut off."""
    with packed.open("rb") as source, unpacked.open("wb") as target, suppress(zstandard.ZstdError):
        reader = zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)
        shutil.copyfileobj(reader, target)


def _unpacked_name(path: PurePath) -> str:
    return path.stem if path.suffix.lower() in PACKED_SUFFIXES else path.name


def _suffix(path: Path) -> str:
    return PurePath(_unpacked_name(path)).suffix.lower()


def _numbers(path: Path) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", PurePath(_unpacked_name(path)).stem)]
