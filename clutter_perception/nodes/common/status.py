"""What a node says of itself, in its log and on /diagnostics."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from clutter_perception.errors import SetdownError

HARDWARE_ID = "setdown"
TROUBLE = "trouble"
"""The key under which a node with several troubles lists each."""
LOG_INTERVAL = 5.0
"""Seconds between two log lines about the same trouble."""


class Status:
    """The node's troubles, each under a key until it is cleared, and its figures. Any thread may
    use it."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._lock = Lock()
        self._troubles: dict[str, tuple[bytes, str]] = {}
        self._logged: dict[str, tuple[float, str]] = {}
        self._values: dict[str, str] = {}

    def warn(self, key: str, text: str) -> None:
        if self._note(key, DiagnosticStatus.WARN, text):
            self._node.get_logger().warning(text)

    def error(self, key: str, text: str) -> None:
        if self._note(key, DiagnosticStatus.ERROR, text):
            self._node.get_logger().error(text)

    @property
    def is_fine(self) -> bool:
        return not self._troubles

    def clear(self, key: str) -> None:
        with self._lock:
            self._troubles.pop(key, None)

    def value(self, key: str, value: object) -> None:
        with self._lock:
            self._values[key] = f"{value:.4g}" if isinstance(value, float) else str(value)

    @contextmanager
    def reporting(self, key: str) -> Iterator[None]:
        """A `SetdownError` in the block becomes a trouble, which the next block that ends well
        clears."""
        try:
            yield
        except SetdownError as error:
            self.error(key, str(error))
        else:
            self.clear(key)

    def _note(self, key: str, level: bytes, text: str) -> bool:
        """Whether the trouble is news for the log."""
        now = time.monotonic()
        with self._lock:
            logged_at, logged_text = self._logged.get(key, (-LOG_INTERVAL, ""))
            is_news = (
                text != logged_text or key not in self._troubles
            ) and now - logged_at >= LOG_INTERVAL
            self._troubles[key] = level, text
            if is_news:
                self._logged[key] = now, text
        return is_news

    def publish(self) -> None:
        with self._lock:
            troubles = sorted(self._troubles.values(), reverse=True)
            values = [KeyValue(key=key, value=value) for key, value in self._values.items()]
        # A message cannot be split again, since a trouble may hold a semicolon itself.
        values += [KeyValue(key=TROUBLE, value=text) for _, text in troubles if len(troubles) > 1]
        status = DiagnosticStatus(
            level=troubles[0][0] if troubles else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(text for _, text in troubles) or "OK",
            hardware_id=HARDWARE_ID,
            values=values,
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
