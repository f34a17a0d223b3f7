"""The node that talks to the placement planner."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from setdown_interfaces.action import Place
from setdown_interfaces.srv import FindSpots
from vision_msgs.msg import Detection3DArray

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.messages.basics import read_pose, read_vector
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Fault
from placement_planner.nodes.lease import LEASE, KeepAlive
from placement_planner.nodes.waiting import on_executor, wait_until
from setdown.client.answers import Result, Spot
from setdown.client.goal import Goal, OnPhase
from setdown.client.requests import Request
from setdown.launching.own_node import own_node

TICK = 0.03
PLANNING_TIME = 60.0
"""Seconds that the planner may take over one request. Its first compiles kernels."""


class Client(SetdownNode):
    """`connect` makes one. Its goal ends if this process dies, or the connection is closed."""

    NAME = "setdown_client"

    def __init__(self, timeout: float, **options: Any) -> None:
        super().__init__(**options)
        self._timeout = timeout
        self._action = ActionClient(self, Place, "put_down")
        self._service = self.create_client(FindSpots, "find_spots")
        self._keep_alive = KeepAlive(self, "put_down")
        self._goals: list[Goal] = []
        self._objects: Detection3DArray | None = None
        self.listen(Detection3DArray, "objects", self._on_objects, "Named objects.", required=False)
        self.create_timer(TICK, self._tick)

    @property
    def is_ready(self) -> bool:
        """Whether the planner is there to take a goal."""
        return self._action.server_is_ready() and self._keep_alive.is_heard()

    def wait_until_ready(self) -> None:
        """Raises `SetdownError` if the planner does not show up within the timeout."""
        self._await(lambda: self.is_ready, "the action", "put_down")

    def find_spots(self, request: Request) -> list[Spot]:
        """The safe spots, best first, or none. Nothing moves, and no path is checked.

        Raises:
            Fault: With its `code`, if the robot cannot tell, as when it has no scan.
            SetdownError: If it does not answer.
        """
        self._await(self._service.service_is_ready, "the service", "find_spots")
        query = to_message(FindSpots.Request, {"request": request.fields})
        asked = on_executor(self, lambda: self._service.call_async(query))
        if not wait_until(asked.done, max(self._timeout, PLANNING_TIME)):
            raise SetdownError("the planner does not answer find_spots")
        answer = asked.result()
        if answer.error_code not in (Code.NONE, Code.NO_SPOT):
            raise Fault(Code(answer.error_code), answer.error_msg)
        frame = answer.header.frame_id
        return [Spot(frame, read_pose(one.pose), one.score, one.clearance) for one in answer.spots]

    def start(
        self, request: Request, dry_run: bool = False, on_phase: OnPhase | None = None
    ) -> Goal:
        """Sends a goal, and returns without waiting for the robot. A dry run only plans."""
        self.wait_until_ready()
        fields = {"request": request.fields, "dry_run": dry_run, "lease": LEASE}
        goal = Goal(self, self._action, to_message(Place.Goal, fields), on_phase, self._timeout)
        self._goals = [*(one for one in self._goals if not one.is_done), goal]
        return goal

    def place(
        self, request: Request, dry_run: bool = False, on_phase: OnPhase | None = None
    ) -> Result:
        """Sets the object down. A refusal or a stop is a `Result` too. Ctrl-C cancels the goal."""
        goal = self.start(request, dry_run, on_phase)
        try:
            return goal.wait()
        except KeyboardInterrupt:
            goal.cancel()
            raise

    def size_of(self, name: str) -> list[float]:
        """The length, width and height of a recognized object."""
        return read_vector(self._find(name)[1].bbox.size).tolist()

    def place_of(self, name: str) -> tuple[str, np.ndarray]:
        """A frame, and the middle of a recognized object in it."""
        frame_id, detection = self._find(name)
        return frame_id, read_vector(detection.bbox.center.position)

    def close(self) -> None:
        for goal in self._goals:
            if not goal.is_done and not self.has_failed:
                goal.cancel()
                with suppress(SetdownError, TimeoutError):
                    goal.wait(self._timeout)

    def _tick(self) -> None:
        for goal in self._goals:
            if not goal.is_done:
                self._keep_alive.send()
                goal.check()

    def _await(self, is_there: Callable[[], bool], kind: str, name: str) -> None:
        if not wait_until(is_there, self._timeout):
            domain = os.environ.get("ROS_DOMAIN_ID", 0)
            raise SetdownError(
                f"nobody serves {kind} {self.resolve_topic_name(name)} on ROS domain {domain}; "
                "is placement_planner running?"
            )

    def _on_objects(self, message: Detection3DArray) -> None:
        self._objects = message

    def _find(self, name: str) -> tuple[str, Any]:
        if not (message := wait_until(lambda: self._objects, self._timeout)):
            raise SetdownError(
                f"nothing came on {self.resolve_topic_name('objects')}; is object_recognizer running?"
            )
        named = sorted(
            (one for one in message.detections if one.results),
            key=lambda one: one.results[0].hypothesis.score,
        )
        best = {one.results[0].hypothesis.class_id: one for one in named}
        if name not in best:
            raise InputError(
                f"no {name!r} is in view; recognized are: {', '.join(sorted(best)) or 'none'}"
            )
        return message.header.frame_id, best[name]


@contextmanager
def connect(namespace: str = "", timeout: float = 10.0) -> Iterator[Client]:
    """A client with a ROS context and a thread of its own, so the program needs no `rclpy.init`.

    Args:
        namespace: Of the robot's nodes.
        timeout: Seconds to wait for them, in each call.
    """
    with own_node(partial(Client, timeout), namespace) as client:
        yield client
