"""A service whose answer may wait for the node's other messages."""

from collections.abc import Callable
from threading import Thread
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.task import Future

from clutter_perception.messages.basics import Fields
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from placement_planner.nodes.goals import as_fault


def serve_slowly(
    node: SetdownNode, kind: Any, name: str, description: str, work: Callable[[Any], Fields]
) -> None:
    """Answers each request in turn on a thread, with the fields from `work`. What that raises goes
    into the answer's `error_code` and `error_msg`."""
    nudge = node.create_guard_condition(lambda: None)

    def run(request: Any, done: Future) -> None:
        try:
            answer = to_message(kind.Response, work(request))
        except Exception as error:
            fault = as_fault(error)
            answer = kind.Response(error_code=int(fault.code), error_msg=str(fault))
        done.set_result(answer)
        nudge.trigger()

    async def answer(request: Any, _: Any) -> Any:
        done = Future()
        Thread(target=run, args=(request, done), daemon=True).start()
        return await done

    node.document("service", kind, name, description)
    node.create_service(kind, name, answer, callback_group=MutuallyExclusiveCallbackGroup())
