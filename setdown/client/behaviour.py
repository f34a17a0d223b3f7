"""A py_trees behaviour that sets down what the hand holds."""

from collections.abc import Callable

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from clutter_perception.errors import SetdownError
from setdown.client.answers import Result
from setdown.client.connection import Client
from setdown.client.goal import Goal
from setdown.client.requests import Request


class SetDown(Behaviour):
    """RUNNING while the robot works, then SUCCESS or FAILURE. A tick never waits for the robot,
    and a branch that interrupts this one cancels its goal."""

    def __init__(
        self,
        name: str,
        client: Client,
        request: Request | Callable[[], Request],
        dry_run: bool = False,
    ) -> None:
        """A `request` that is a function is called at each start, as to read the blackboard."""
        super().__init__(name)
        self.result: Result | None = None
        """Of the last goal that ended here. Its `holder` tells who has the object."""
        self._client = client
        self._request = request
        self._dry_run = dry_run
        self._goal: Goal | None = None
        self._canceled: Goal | None = None

    def setup(self, **kwargs: object) -> None:
        self._client.wait_until_ready()

    def initialise(self) -> None:
        self.result = None
        self._goal = None

    def update(self) -> Status:
        if self._canceled is not None and not self._canceled.is_done:
            self.feedback_message = "the last goal is still stopping"
            return Status.RUNNING
        try:
            if self._goal is None:
                self._goal = self._start()
            if not self._goal.is_done:
                self.feedback_message = self._goal.phase.name.lower()
                return Status.RUNNING
            self.result = self._goal.wait()
        except SetdownError as error:
            self.feedback_message = str(error)
            return Status.FAILURE
        self.feedback_message = self.result.message
        return Status.SUCCESS if self.result else Status.FAILURE

    def terminate(self, new_status: Status) -> None:
        if self._goal is not None and not self._goal.is_done:
            self._goal.cancel()
            self._canceled = self._goal

    def _start(self) -> Goal:
        if not self._client.is_ready:
            raise SetdownError("nobody serves the action put_down")
        request = self._request() if callable(self._request) else self._request
        return self._client.start(request, self._dry_run)
