"""Ending a goal when its sender dies. A ROS action by itself outlives its client."""

import time

from std_msgs.msg import Empty

from clutter_perception.nodes.common.base import SetdownNode

LEASE = 0.5
"""Seconds that Setdown's own clients ask for."""
RENEWAL = 0.1


class Lease:
    """The server's side."""

    def __init__(self, node: SetdownNode, action: str) -> None:
        self._clock = node.get_clock()
        self.renew()
        node.listen(
            Empty,
            f"{action}/keep_alive",
            lambda _: self.renew(),
            "Keeps a goal with a `lease` going.",
            required=False,
        )

    def renew(self) -> None:
        self._renewed = self._times()

    def has_lapsed(self, seconds: float) -> bool:
        """By both clocks, since simulated time may race or stand still. 0 seconds never lapse."""
        ages = [now - then for now, then in zip(self._times(), self._renewed, strict=True)]
        return 0 < seconds < min(ages)

    def _times(self) -> tuple[float, float]:
        return time.monotonic(), self._clock.now().nanoseconds / 1e9


class KeepAlive:
    """The client's side."""

    def __init__(self, node: SetdownNode, action: str) -> None:
        self._publisher = node.publisher(
            Empty, f"{action}/keep_alive", "While a goal of this node's runs."
        )
        self._sent = 0.0

    def is_heard(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def send(self) -> None:
        """To be called often, by the thread that waits for the result."""
        if time.monotonic() - self._sent >= RENEWAL:
            self._publisher.publish(Empty())
            self._sent = time.monotonic()
