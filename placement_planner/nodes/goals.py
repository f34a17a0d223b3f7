"""Serving the Place action, one goal at a time, each on a thread of its own."""

import time
import traceback
from collections.abc import Callable
from threading import Event, Thread

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future
from setdown_interfaces.action import Place

from clutter_perception.errors import InputError
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.nodes.common.base import SetdownNode
from placement_planner.faults import Code, Fault, Holder
from placement_planner.nodes.lease import Lease

LONGEST_ENDING = 10.0
LAST_WORD = 0.3
"""Seconds that a node that is ending leaves for its last result to go out."""


def as_fault(error: Exception) -> Fault:
    if isinstance(error, Fault):
        return error
    if isinstance(error, InputError):
        return Fault(
            Code.NO_TRANSFORM if isinstance(error, MissingTransform) else Code.INVALID_REQUEST,
            str(error),
        )
    return Fault(Code.UNKNOWN, f"an error in Setdown: {error!r}")


class OneGoalServer:
    """A goal that comes while another runs is rejected."""

    def __init__(
        self,
        node: SetdownNode,
        name: str,
        description: str,
        work: Callable[[ServerGoalHandle], Place.Result],
    ) -> None:
        self._node = node
        self._work = work
        self.is_closing = False
        self._thread: Thread | None = None
        self._idle = Event()
        self._idle.set()
        self._nudge = node.create_guard_condition(lambda: None)
        self._lease = Lease(node, name)
        node.document("action server", Place, name, description)
        self._server = ActionServer(
            node,
            Place,
            name,
            self._execute,
            goal_callback=self._admit,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    @property
    def is_busy(self) -> bool:
        return not self._idle.is_set()

    def is_orphaned(self, handle: ServerGoalHandle) -> bool:
        """Whether the goal's sender promised to keep it alive, and has not."""
        return self._lease.has_lapsed(handle.request.lease)

    def close(self) -> None:
        """The work must end soon after `is_closing` is set."""
        self.is_closing = True
        if self.is_busy and self._thread is not None:
            self._thread.join(LONGEST_ENDING)
            time.sleep(LAST_WORD)

    def _admit(self, _: Place.Goal) -> GoalResponse:
        if self.is_busy or self.is_closing:
            return GoalResponse.REJECT
        self._idle.clear()
        self._lease.renew()
        return GoalResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> Place.Result:
        done = Future()
        thread = Thread(target=self._run, args=(handle, done), daemon=True)
        thread.start()
        self._thread = thread
        result = await done
        result.success = result.error_code == Code.NONE
        if result.success:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        self._tell(result)
        self._idle.set()
        return result

    def _tell(self, result: Place.Result) -> None:
        """A goal's end is news, but no trouble of the node's: a healthy robot may decline."""
        code = Code(result.error_code).name
        self._node.status.value("last goal", "done" if result.success else code)
        if result.success:
            self._node.get_logger().info(f"goal done: {result.error_msg}")
        else:
            holder = Holder(result.holder).name
            self._node.get_logger().warning(
                f"goal ended {code}, holder {holder}: {result.error_msg}"
            )

    def _run(self, handle: ServerGoalHandle, done: Future) -> None:
        try:
            result = self._work(handle)
        except Exception as error:
            fault = as_fault(error)
            if fault.code == Code.UNKNOWN:
                self._node.get_logger().error(traceback.format_exc())
            result = Place.Result(error_code=int(fault.code), error_msg=str(fault))
        done.set_result(result)
        self._nudge.trigger()
