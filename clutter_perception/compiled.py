"""How loops over points and cells are compiled, and shared between two cores."""

import hashlib
import inspect
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import EnumType
from functools import cache, partial
from pathlib import Path
from threading import Event
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.extending import is_jitted

T = TypeVar("T")
U = TypeVar("U")
Function = TypeVar("Function", bound=Callable[..., Any])

FAST_MATH = {"contract", "arcp", "reassoc", "afn", "nsz"}
BUILT = Path(__file__).with_name("built_kernels")
"""Numba's cache, as the package's build left it. A checkout has none."""
ONE_CORE = Event()
"""Set by a process that leaves the second core to others."""


def kernel(function: Function) -> Function:
    """Compiles a function with Numba: quick with arithmetic, while NaN and infinity keep their
    meaning.

    The machine code is cached beside the source or in the user's cache folder. Where neither can be
    written, each process compiles it.

    Numba builds constants and other kernels into that code, but renews it only when the function's
    own file changes. It names the cache's files after the function, so a digest of all that the
    module has imported goes into that name.
    """
    digest = _digest(function.__globals__)
    function.__qualname__ += f"_{digest[:12]}"
    compiled: Any = njit(nogil=True, error_model="numpy", fastmath=FAST_MATH)(function)
    with suppress(RuntimeError, OSError):
        compiled.enable_caching()
        _adopt_built(function.__qualname__, Path(compiled.stats.cache_path))
    return cast(Function, compiled)


def _adopt_built(name: str, cache_folder: Path) -> None:
    """Copies a kernel's files from the build into a cache that lacks them. Numba passes them over
    if they are for another processor or another version of itself."""
    for path in BUILT.glob(f"*.{name}-*"):
        if not (cache_folder / path.name).exists():
            partial_copy = shutil.copy(path, cache_folder / f"{path.name}.{os.getpid()}")
            Path(partial_copy).replace(cache_folder / path.name)


def _digest(namespace: dict[str, Any]) -> str:
    """A hash of what a module's kernels can take from other files, this one among them."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for name, value in namespace.items():
        if name.startswith("__"):
            continue
        if isinstance(value, ModuleType):
            if any(map(is_jitted, vars(value).values())):
                digest.update(_module_digest(value.__name__).encode())
        elif is_jitted(value):
            if value.__module__ != namespace["__name__"]:
                digest.update(_module_digest(value.__module__).encode())
        elif isinstance(value, EnumType):
            digest.update(repr(list(value)).encode())
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | tuple | np.generic):
            digest.update(repr(value).encode())
    return digest.hexdigest()


@cache
def _module_digest(name: str) -> str:
    """A hash of a module that has kernels: of its source, and of what they take from elsewhere."""
    module = sys.modules[name]
    source = Path(inspect.getfile(module)).read_bytes()
    return hashlib.sha256(source + _digest(vars(module)).encode()).hexdigest()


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
