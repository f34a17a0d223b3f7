"""A thread that always works on the newest item, so that no queue can grow."""

import os
import time
import traceback
from collections.abc import Callable
from threading import Condition, Thread
from typing import Generic, TypeVar

from clutter_perception.nodes.common.status import Status

T = TypeVar("T")

SLOW = 5.0
GRACE = 3.0
"""Seconds. A first frame may compile for much longer, and a node must end promptly all the same."""


class NewestOnly(Generic[T]):
    def __init__(self, process: Callable[[T], None], status: Status, niceness: int = 0) -> None:
        """`niceness` lowers the priority of this thread alone, as Linux allows."""
        self._process = process
        self._status = status
        self._niceness = niceness
        self._changed = Condition()
        self._waiting: list[T] = []
        self._is_closed = False
        self._done = self._skipped = 0
        self._started: float | None = None
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, item: T) -> None:
        """Replaces the item that still waits, if one does."""
        with self._changed:
            self._skipped += len(self._waiting)
            self._waiting = [item]
            self._changed.notify()

    def check(self) -> None:
        """Reports a frame that takes long."""
        if (started := self._started) is not None and time.perf_counter() - started > SLOW:
            cause = (
                "the first after an install compiles Setdown's kernels"
                if self._done == 0
                else "is the CPU overloaded?"
            )
            self._status.warn("slow", f"a frame has taken over {SLOW:g} s; {cause}")
        else:
            self._status.clear("slow")

    def close(self) -> None:
        """Returns when the item in hand is finished, or has had its `GRACE`."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join(GRACE)

    def _work(self) -> None:
        os.nice(self._niceness)
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                item = self._waiting.pop()
            self._attempt(item)

    def _attempt(self, item: T) -> None:
        start = self._started = time.perf_counter()
        try:
            with self._status.reporting("frame"):
                self._process(item)
        except Exception:
            # The next frame may well work, and a dead thread in a live node would go unnoticed.
            if not self._is_closed:
                self._status.error("frame", traceback.format_exc())
        self._started = None
        self._done += 1
        self._status.value("frames", self._done)
        self._status.value("frames skipped", self._skipped)
        self._status.value("last frame ms", 1000 * (time.perf_counter() - start))
