"""What every Setdown node has: parameters, diagnostics, TF, and a clean start and end."""

import signal
import sys
import time
from collections.abc import Callable
from functools import cached_property
from threading import Event, Thread
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import rclpy
from rclpy.callback_groups import CallbackGroup, MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.executors import Executor, MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.signals import SignalHandlerOptions

from clutter_perception.errors import SetdownError
from clutter_perception.nodes.common.inputs import ExpectedAction, Input, qos_profile, type_name
from clutter_perception.nodes.common.parameters import Parameters
from clutter_perception.nodes.common.status import Status
from clutter_perception.nodes.common.tf import Transforms
from clutter_perception.nodes.common.throughput import (
    stop_blas_spinning,
    widen_shared_memory,
)
from clutter_perception.nodes.common.worker import NewestOnly
from clutter_perception.settings import Settings

S = TypeVar("S", bound=Settings)
T = TypeVar("T")

ENDINGS = signal.SIGINT, signal.SIGTERM
CHECK_PERIOD = 0.5
"""Seconds of real time, so that a node that waits for /clock can say so."""


class Port(NamedTuple):
    """A topic, service or action of a node, for the reference page."""

    role: str
    type: str
    name: str
    description: str


class SetdownNode(Node):
    NAME: ClassVar[str]
    SETTINGS: ClassVar[tuple[type[Settings], ...]] = ()
    FIXED: ClassVar[tuple[str, ...]] = ()
    """The parameters that cannot change while the node runs."""
    THREADS: ClassVar[int] = 1

    def __init__(self, **options: Any) -> None:
        # An undeclared name then reaches `Parameters`, which refuses it with a better message than
        # rclpy's.
        super().__init__(
            self.NAME,
            allow_undeclared_parameters=True,
            automatically_declare_parameters_from_overrides=True,
            **options,
        )
        self.ports: list[Port] = []
        self.has_failed = False
        """A callback has raised, so that no more will run."""
        self.status = Status(self)
        self._inputs: list[Input | ExpectedAction] = []
        self._workers: list[NewestOnly] = []
        self._settings = Parameters(self, self.SETTINGS, self.FIXED, self.reconfigure)
        self.create_timer(
            CHECK_PERIOD,
            self._check,
            MutuallyExclusiveCallbackGroup(),
            Clock(clock_type=ClockType.STEADY_TIME),
        )

    def settings(self, group: type[S]) -> S:
        """The current values of one of `SETTINGS`."""
        return cast(S, self._settings.groups[group])

    def reconfigure(self, settings: Settings) -> None:
        """Called with each changed group before it takes effect. An `InputError` refuses the
        change."""

    def close(self) -> None:
        """Called once at the end, while messages still flow."""

    @cached_property
    def transforms(self) -> Transforms:
        """The node listens to TF from the first use on."""
        return Transforms(self)

    def document(self, role: str, interface_type: type, name: str, description: str) -> None:
        self.ports.append(Port(role, type_name(interface_type), name, description))

    def publisher(
        self,
        message_type: type,
        topic: str,
        description: str,
        latched: bool = False,
        depth: int = 1,
    ) -> Publisher:
        self.document(
            "publishes, latched" if latched else "publishes", message_type, topic, description
        )
        return self.create_publisher(message_type, topic, qos_profile(depth, latched))

    def listen(
        self,
        message_type: type,
        topic: str,
        callback: Callable[[Any], None] | None,
        description: str,
        depth: int = 1,
        latched: bool = False,
        required: bool = True,
        patience: float | None = 5.0,
        group: CallbackGroup | None = None,
    ) -> Input:
        """Subscribes. A `required` topic is reported after `patience` seconds of silence; with
        None, once is enough. With no `callback`, the messages wait for `Input.take`."""
        self.document("subscribes", message_type, topic, description)
        source = Input(
            self, self.status, message_type, topic, callback, qos_profile(depth, latched), group
        )
        source.required = required
        source.patience = None if latched else patience
        self._inputs.append(source)
        return source

    def expect_action(self, name: str) -> None:
        """Reports it for as long as nobody serves the action."""
        self._inputs.append(ExpectedAction(self, self.status, name))

    def newest_only(self, process: Callable[[T], None], niceness: int = 0) -> NewestOnly[T]:
        worker = NewestOnly(process, self.status, niceness)
        self._workers.append(worker)
        return worker

    def _check(self) -> None:
        for source in self._inputs:
            source.check()
        for worker in self._workers:
            worker.check()
        if self.get_parameter("use_sim_time").value and not self.count_publishers("/clock"):
            self.status.warn(
                "clock", "use_sim_time is set, but nobody publishes /clock (ros2 bag play --clock)"
            )
        else:
            self.status.clear("clock")
        self.status.publish()

    def finish(self) -> None:
        """Ends the node's own work. Its executor should still be spinning."""
        for worker in self._workers:
            worker.close()
        self.close()

    def own_executor(self) -> Executor:
        """An executor of the kind that the node needs, with the node in it."""
        executor: Executor
        if self.THREADS > 1:
            executor = MultiThreadedExecutor(self.THREADS, context=self.context)
        else:
            executor = SingleThreadedExecutor(context=self.context)
        executor.add_node(self)
        return executor


class Spinning:
    """A node whose callbacks run on a thread of their own."""

    def __init__(self, node: SetdownNode) -> None:
        self.node = node
        self.failure: Exception | None = None
        """What a callback raised. It ends the spinning."""
        self._executor = node.own_executor()
        self._is_stopping = Event()
        self._nudge = node.create_guard_condition(lambda: None, MutuallyExclusiveCallbackGroup())
        self._thread = Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        try:
            while not self._is_stopping.is_set():
                self._executor.spin_once()
        except Exception as error:
            self.failure = error
            self.node.has_failed = True

    def stop(self) -> None:
        """Lets the node finish, destroys it, and raises the `failure` if there was one."""
        try:
            self.node.finish()
        finally:
            self._is_stopping.set()
            self._nudge.trigger()
            self._thread.join()
            self._executor.shutdown()
            self.node.destroy_node()
        if self.failure is not None:
            raise self.failure


def run(node_type: type[SetdownNode]) -> None:
    """A node's whole life as a process: until SIGINT or SIGTERM. Bad settings end it with status
    2."""
    signals: list[int] = []
    for number in ENDINGS:
        signal.signal(number, lambda received, _: signals.append(received))
    widen_shared_memory()
    stop_blas_spinning()
    try:
        # rclpy's own handler would shut ROS down before the node could stop its hardware.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        spinning = Spinning(node_type())
    except (
        SetdownError,
        OSError,
        RuntimeError,
    ) as error:  # rcl refuses bad arguments with the last.
        print(f"{node_type.NAME}:", " ".join(str(error).split()), file=sys.stderr)
        sys.exit(2)
    while not signals and spinning.failure is None:
        time.sleep(0.1)
    # Python drops its handlers as it exits, and launch repeats its signal to a node that is slow to
    # go.
    for number in ENDINGS:
        signal.signal(number, signal.SIG_IGN)
    spinning.stop()
    rclpy.shutdown()
