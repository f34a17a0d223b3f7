"""The node behind `setdown place`."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import rclpy
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidNamespaceException
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from setdown_interfaces.action import Place
from vision_msgs.msg import Detection3DArray

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.messages.basics import (
    SECOND,
    read_stamp,
    read_vector,
)
from clutter_perception.nodes.common.base import SetdownNode, Spinning
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.faults import Code, Holder, Phase
from placement_planner.messages import held_object_fields
from placement_planner.nodes.lease import LEASE, KeepAlive
from placement_planner.nodes.waiting import on_executor, wait_until
from placement_planner.request_messages import point_fields
from placement_planner.robot.held_object import HeldObject

HOLDERS = {
    Holder.UNKNOWN: "it is not known who has the object",
    Holder.GRIPPER: "the gripper still has the object",
    Holder.TABLE: "the table has the object",
    Holder.NOBODY: "the gripper does not have the object",
}


class PlaceClient(SetdownNode):
    NAME = "setdown_place"

    def __init__(self, timeout: float, **options: Any) -> None:
        super().__init__(**options)
        self._timeout = timeout
        self._client = ActionClient(self, Place, "put_down")
        self._keep_alive = KeepAlive(self, "put_down")
        self._objects: list[Detection3DArray] = []
        self.listen(
            Detection3DArray, "objects", self._objects.append, "The named objects.", required=False
        )

    def size_of(self, name: str) -> list[float]:
        return read_vector(self._find(name)[1].bbox.size).tolist()

    def place_of(self, name: str) -> tuple[str, np.ndarray]:
        frame_id, detection = self._find(name)
        return frame_id, read_vector(detection.bbox.center.position)

    def put_down(
        self,
        held: HeldObject,
        preferred: tuple[str, np.ndarray] | None,
        radius: float | None,
        dry_run: bool,
        frame_id: str = "base_link",
    ) -> bool:
        """Prints the phases and the result. Ctrl-C cancels the goal, and so does this process's death.

        The points of the request's targets are in `frame_id`.
        """
        request = held_object_fields(held, frame_id)
        if preferred:
            request["preferred"] = point_fields(preferred[1], preferred[0])
            request["preferred_radius"] = radius or 0.0
        if not wait_until(
            lambda: self._client.server_is_ready() and self._keep_alive.is_heard(), self._timeout
        ):
            where = f"{self.resolve_topic_name('put_down')} on ROS domain {os.environ.get('ROS_DOMAIN_ID', 0)}"
            raise SetdownError(f"nobody serves the action {where}; is placement_planner running?")
        goal = to_message(Place.Goal, {"request": request, "dry_run": dry_run, "lease": LEASE})
        sent = on_executor(self, lambda: self._client.send_goal_async(goal, _show))
        try:
            return _tell(self._result(sent))
        except KeyboardInterrupt:
            if wait_until(sent.done, self._timeout) and sent.result().accepted:
                on_executor(self, sent.result().cancel_goal_async)
                _tell(self._result(sent))
            raise

    def _result(self, sent: Future) -> Place.Result:
        if not wait_until(sent.done, self._timeout) or not sent.result().accepted:
            raise SetdownError("the planner did not take the goal; it takes one at a time")
        answer = on_executor(self, sent.result().get_result_async)
        while not wait_until(answer.done, 0.02):
            self._keep_alive.send()
            if not self._client.server_is_ready() and not wait_until(answer.done, 1.0):
                raise SetdownError(
                    "the planner has disappeared; the placement server stops by itself"
                )
        return answer.result().result

    def _find(self, name: str) -> tuple[str, Any]:
        if not wait_until(lambda: self._objects, self._timeout):
            raise SetdownError(
                f"nothing came on {self.resolve_topic_name('objects')}; is object_recognizer running?"
            )
        message = self._objects[-1]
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
def place_client(namespace: str, timeout: float) -> Iterator[PlaceClient]:
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    with ExitStack() as endings:
        endings.callback(context.try_shutdown)
        try:
            client = PlaceClient(timeout, context=context, namespace=namespace)
        except InvalidNamespaceException as error:
            raise InputError(f"{namespace!r} is no ROS namespace") from error
        endings.callback(Spinning(client).stop)
        yield client


def _show(news: Any) -> None:
    print(
        f"{read_stamp(news.feedback.elapsed) / SECOND:5.1f} s  {Phase(news.feedback.phase).name.lower()}",
        flush=True,
    )


def _tell(result: Place.Result) -> bool:
    if result.pose.header.frame_id:
        x, y, z = read_vector(result.pose.pose.position)
        print(f"spot: {x:.3f} {y:.3f} {z:.3f} in {result.pose.header.frame_id}")
    failure = (
        f"{Code(result.error_code).name}: {result.error_msg}; {HOLDERS[Holder(result.holder)]}"
    )
    print(result.error_msg if result.success else failure)
    return result.success
