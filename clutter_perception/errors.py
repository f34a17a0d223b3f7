"""The errors that Setdown raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SetdownError(Exception):
    """A failure whose one-line message names the cause for the user."""


class InputError(SetdownError):
    """A file, message or setting that cannot be used."""

    path: Path | None = None
    """The file that the message names, once `naming` has seen to that."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the path before the message of an `InputError`, unless it names one already."""
    try:
        yield
    except InputError as error:
        if error.path is None:
            error.path = path
            if not str(error).startswith(str(path)):
                error.args = (f"{path}: {error}",)
        raise
