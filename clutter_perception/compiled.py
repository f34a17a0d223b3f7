"""How loops over points and cells are compiled, and shared between two cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from threading import Event
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

T = TypeVar("T")
U = TypeVar("U")
Function = TypeVar("Function", bound=Callable[..., Any])

ONE_CORE = Event()
"""Set by a process that leaves the second core to others."""


def kernel(function: Function) -> Function:
    """Quick with arithmetic while NaN and infinity keep their meaning, and cached beside the source
    or in the user's cache folder. Where neither can be written, each process compiles it."""
    compiled: Any = njit(
        nogil=True, error_model="numpy", fastmath={"contract", "arcp", "reassoc", "afn", "nsz"}
    )(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def side_by_side(first: Callable[[], T], second: Callable[[], U]) -> tuple[T, U]:
    """Calls both at once. If the other core is busy, the caller does both and waits for nothing.

    Numba's own threads either spin while they wait, which starves the next node, or must not be
    used from two threads.
    """
    if ONE_CORE.is_set():
        return first(), second()
    offered = _helper(os.getpid()).submit(second)
    return first(), second() if offered.cancel() else offered.result()


def in_halves(work: Callable[..., T], split: Sequence[np.ndarray], *shared: object) -> tuple[T, T]:
    """Calls `work(*split, *shared)` on both halves of the split arrays, side by side. An empty one
    stays empty."""
    middle = len(split[0]) // 2
    first, second = (
        [*(array[half] for array in split), *shared] for half in (np.s_[:middle], np.s_[middle:])
    )
    return side_by_side(partial(work, *first), partial(work, *second))


@cache
def _helper(process: int) -> ThreadPoolExecutor:
    """One for each process, since a thread does not survive a fork."""
    return ThreadPoolExecutor(1, f"kernels-{process}")
