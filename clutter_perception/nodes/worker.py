"""A thread that always works on the newest item, so that no queue can grow."""

import time
import traceback
from collections.abc import Callable
from threading import Condition, Thread
from typing import Generic, TypeVar

from clutter_perception.nodes.status import Status

T = TypeVar("T")


class NewestOnly(Generic[T]):
    def __init__(self, process: Callable[[T], None], status: Status) -> None:
        self._process, self._status = process, status
        self._changed = Condition()
        self._waiting: list[T] = []
        self._is_closed = False
        self._done = self._skipped = 0
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, item: T) -> None:
        """Replaces the item that still waits, if one does."""
        with self._changed:
            self._skipped += len(self._waiting)
            self._waiting = [item]
            self._changed.notify()

    def close(self) -> None:
        """Returns when the item in hand is finished."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                item = self._waiting.pop()
            self._attempt(item)

    def _attempt(self, item: T) -> None:
        start = time.perf_counter()
        try:
            with self._status.reporting("frame"):
                self._process(item)
        except Exception:
            # The next frame may well work, and a dead thread in a live node would go unnoticed.
            self._status.error("frame", traceback.format_exc())
        self._done += 1
        self._status.value("frames", self._done)
        self._status.value("frames skipped", self._skipped)
        self._status.value("last frame ms", 1000 * (time.perf_counter() - start))
