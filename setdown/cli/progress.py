"""Showing that a command is compiling kernels, and has not hung."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.event import Event, Listener, install_listener
from tqdm import tqdm

LINE = "compiling kernels for this machine, once: {n} done in {elapsed}"


class _Counter(Listener):
    def __init__(self) -> None:
        self.bar: tqdm | None = None

    def on_start(self, event: Event) -> None:
        if self.bar is None:
            self.bar = tqdm(bar_format=LINE, leave=False)

    def on_end(self, event: Event) -> None:
        if self.bar is not None and "." not in event.data["dispatcher"].py_func.__qualname__:
            self.bar.update()


@contextmanager
def showing_compilation() -> Iterator[None]:
    """Counts on stderr. With all kernels cached it shows nothing."""
    counter = _Counter()
    try:
        with install_listener("numba:compile", counter):
            yield
    finally:
        if counter.bar is not None:
            counter.bar.close()
