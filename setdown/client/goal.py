"""One placement under way."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from rclpy.action import ActionClient
from rclpy.node import Node

from clutter_perception.errors import SetdownError
from clutter_perception.messages.basics import SECOND, read_stamp
from placement_planner.faults import Phase
from placement_planner.nodes.waiting import on_executor, wait_until
from setdown.client.answers import Result

OnPhase = Callable[[Phase, float], None]
"""Told each phase as it begins, with the seconds since the goal's start, on the client's thread."""
ABSENCE = 1.0
"""Seconds for which the planner may be missing, in case its result is on its way."""


class Goal:
    """Any thread may use it."""

    def __init__(
        self,
        node: Node,
        client: ActionClient,
        message: Any,
        on_phase: OnPhase | None,
        timeout: float,
    ) -> None:
        self.phase = Phase.IDLE
        """The last that the robot has begun."""
        self._node = node
        self._client = client
        self._on_phase = on_phase
        self._handle: Any = None
        self._is_canceled = False
        self._outcome: Future[Result] = Future()
        self._deadline = time.monotonic() + timeout
        sent = on_executor(node, lambda: client.send_goal_async(message, self._on_feedback))
        on_executor(node, lambda: sent.add_done_callback(self._on_answer))

    @property
    def is_done(self) -> bool:
        return self._outcome.done()

    def wait(self, timeout: float = float("inf")) -> Result:
        """The result, once there is one.

        Raises:
            TimeoutError: After so many seconds. The goal goes on.
            SetdownError: If the planner did not take the goal, or has disappeared.
        """
        if not wait_until(self._outcome.done, timeout):
            raise TimeoutError(f"the goal is still in phase {self.phase.name}")
        return self._outcome.result()

    def cancel(self) -> None:
        """Asks the robot to stop. `wait` then tells who has the object."""

        def ask() -> None:
            self._is_canceled = True
            if self._handle is not None and not self.is_done:
                self._handle.cancel_goal_async()

        on_executor(self._node, ask)

    def check(self) -> None:
        """Notes a planner that is gone. The client's timer calls it."""
        if self._handle is not None and self._client.server_is_ready():
            self._deadline = time.monotonic() + ABSENCE
        elif time.monotonic() > self._deadline:
            self._fail("the planner has disappeared; the placement server stops by itself")

    def _on_answer(self, sent: Any) -> None:
        if not sent.result().accepted:
            self._fail("the planner did not take the goal; it takes one at a time")
            return
        self._handle = sent.result()
        self._handle.get_result_async().add_done_callback(self._on_result)
        if self._is_canceled:
            self._handle.cancel_goal_async()

    def _on_feedback(self, news: Any) -> None:
        self.phase = Phase(news.feedback.phase)
        if self._on_phase is not None:
            try:
                self._on_phase(self.phase, read_stamp(news.feedback.elapsed) / SECOND)
            except Exception as error:  # `wait` raises it, and the goal's lease lapses.
                if not self.is_done:
                    self._outcome.set_exception(error)

    def _on_result(self, answer: Any) -> None:
        if not self.is_done:
            self._outcome.set_result(Result.of(answer.result().result))

    def _fail(self, reason: str) -> None:
        if not self.is_done:
            self._outcome.set_exception(SetdownError(reason))
