"""Matching the messages of several topics by their stamps."""

from collections import deque
from typing import Any

from clutter_perception.messages.basics import read_stamp


class Pairing:
    """Holds the last few messages of each stream, until every stream has one from the same moment.

    Stamps match within the tolerance, and within about half the quickest stream's period: else one
    lost message would pair all that follow with their neighbours.
    """

    def __init__(self, streams: int, tolerance_ns: int = 0, depth: int = 5) -> None:
        self.tolerance_ns = tolerance_ns
        self.gap_ns = 0
        """How far apart the nearest stamps were when a match last failed; 0 after a match."""
        self._waiting: list[deque[tuple[int, Any]]] = [deque(maxlen=depth) for _ in range(streams)]
        self._last: dict[int, int] = {}
        self._periods: dict[int, int] = {}

    @property
    def is_stuck(self) -> bool:
        """Whether every stream has filled its queue without a match."""
        return all(len(queue) == queue.maxlen for queue in self._waiting)

    def add(self, stream: int, message: Any) -> tuple[Any, ...] | None:
        """One message of each stream if this one completes a set. What came before the set is
        dropped."""
        stamp = read_stamp(message.header.stamp)
        if stamp > self._last.get(stream, stamp):
            self._periods[stream] = stamp - self._last[stream]
        self._last[stream] = stamp
        self._waiting[stream].append((stamp, message))
        if not all(self._waiting):
            return None
        # Among equal stamps the last to arrive wins.
        nearest = [
            min(reversed(queue), key=lambda entry: abs(entry[0] - stamp)) for queue in self._waiting
        ]
        self.gap_ns = max(abs(other - stamp) for other, _ in nearest)
        if self.gap_ns > min(
            [self.tolerance_ns, *(0.6 * period for period in self._periods.values())]
        ):
            return None
        self.gap_ns = 0
        for queue, entry in zip(self._waiting, nearest, strict=True):
            while queue.popleft() is not entry:
                pass
        return tuple(one for _, one in nearest)
