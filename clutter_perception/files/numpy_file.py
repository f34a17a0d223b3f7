"""NumPy's files, as other programs save them. None is ever unpickled."""

import zlib
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.limits import MOST_POINTS

MOST_BYTES = 48 * MOST_POINTS
"""Of a file's arrays: the largest scan, with all its numbers as 64-bit floats."""
DAMAGE = (
    BadZipFile,
    EOFError,
    MemoryError,  # of a header that claims an immense shape
    NotImplementedError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    zlib.error,
)


def read_npy(path: Path) -> np.ndarray:
    _check_size(path.stat().st_size, path)
    try:
        with path.open("rb") as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)
    except DAMAGE as error:
        raise InputError(f"{path} is not a readable array of numbers: {error}") from error


def read_npz(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as stream:
        try:
            with np.lib.npyio.NpzFile(stream) as file:
                assert file.zip is not None
                _check_size(sum(entry.file_size for entry in file.zip.infolist()), path)
                return {name: np.asarray(file[name]) for name in file}
        except (OSError, *DAMAGE) as error:
            raise InputError(f"{path} is not a readable archive of numbers: {error}") from error


def _check_size(size: int, path: Path) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{path} holds {size:,} bytes; the limit is {MOST_BYTES:,}")
