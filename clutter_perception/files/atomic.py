"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes become `path` only if the block ends well. Makes the folder if need
    be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
            sync(stream)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sync(stream: BinaryIO) -> None:
    """Returns once the stream's bytes are on the disk."""
    stream.flush()
    os.fsync(stream.fileno())
