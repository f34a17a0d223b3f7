"""Named arrays in one file, with a format name and version, and no pickle."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.atomic import replacing


@dataclass(frozen=True)
class ArrayFormat:
    name: str
    version: int
    description: str
    """What such a file is, in a user's words."""
    oldest: int | None = None
    """The oldest version that is read, if that is not `version`."""

    def write(self, path: Path, arrays: Mapping[str, Any]) -> None:
        packed = BytesIO()  # NumPy 1.26 does not close its archive if the disk fills up
        np.savez_compressed(packed, format=self.name, version=self.version, **arrays)
        with replacing(path) as stream:
            stream.write(packed.getbuffer())

    @contextmanager
    def reading(self, path: Path) -> Iterator[dict[str, np.ndarray]]:
        """The file's arrays. If the block finds one missing or misshapen, the file is refused as
        damaged."""
        try:
            with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
                arrays = dict(file)
            if str(arrays.get("format")) != self.name:
                raise InputError(f"{path} is not {self.description}")
            version = arrays["version"]
            if not (self.oldest or self.version) <= version <= self.version:
                raise InputError(
                    f"{path} has format version {version}, but this Setdown reads {self.version}"
                )
            yield arrays
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise InputError(f"{path} is damaged, or is not {self.description}: {error}") from error
