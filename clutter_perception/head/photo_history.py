"""Keeps recent images, undecoded, so that the one nearest to a sweep's time can be had when the
sweep is over."""

from typing import Any

import numpy as np

from clutter_perception.messages.basics import SECOND, read_stamp
from clutter_perception.messages.transforms import JUMP_NS

MOST_BYTES = 128 * 2**20
MOST_IMAGES = 300
OLDEST_NS = 300 * SECOND


class PhotoHistory:
    """Holds `Image` or `CompressedImage` messages. When it is full it thins them out, the old ones
    most."""

    def __init__(self) -> None:
        self._messages: dict[int, Any] = {}

    def add(self, message: Any) -> None:
        stamp_ns = read_stamp(message.header.stamp)
        if stamp_ns < max(self._messages, default=0) - JUMP_NS:
            self._messages.clear()
        self._messages[stamp_ns] = message
        room = min(MOST_IMAGES, max(8, MOST_BYTES // max(1, len(message.data))))
        while len(self._messages) > room:
            stamps = np.array(sorted(self._messages))
            loss = (stamps[2:] - stamps[:-2]) / (stamps[-1] - stamps[1:-1])
            too_old = stamps[-1] - stamps[1] > OLDEST_NS
            del self._messages[int(stamps[0 if too_old else 1 + np.argmin(loss)])]

    def nearest(self, stamp_ns: int) -> Any | None:
        """Forgets the images before the one that it gives."""
        if not self._messages:
            return None
        chosen = min(self._messages, key=lambda stamp: abs(stamp - stamp_ns))
        self._messages = {
            stamp: message for stamp, message in self._messages.items() if stamp >= chosen
        }
        return self._messages[chosen]
