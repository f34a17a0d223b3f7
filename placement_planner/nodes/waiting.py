"""How a thread other than the executor's waits, and calls into rclpy."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from rclpy.node import Node

T = TypeVar("T")

DISCOVERY = 2.0
"""Seconds to wait for a server to show up."""
EXECUTOR_TIMEOUT = 60.0


def wait_until(condition: Callable[[], Any], seconds: float) -> Any:
    """The condition's first true value, or its last. The seconds are real ones."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return value


def on_executor(node: Node, call: Callable[[], T]) -> T:
    """The result of a call that is made on the node's executor.

    rclpy's action client notes a request only after sending it. From another thread, a quick answer
    can come in between, and is then thrown away.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    assert node.executor is not None
    node.executor.create_task(run)
    return outcome.result(EXECUTOR_TIMEOUT)
