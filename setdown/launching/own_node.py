"""A node for a command or a script, with a ROS context and a thread of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from clutter_perception.errors import InputError
from clutter_perception.nodes.common.base import SetdownNode, Spinning

N = TypeVar("N", bound=SetdownNode)


class Nodes:
    """Starts nodes in one context, and stops them in the reverse order."""

    def __init__(self, endings: ExitStack, namespace: str, args: Sequence[str] = ()) -> None:
        self.spinning: list[Spinning] = []
        self._endings = endings
        context = rclpy.Context()
        rclpy.init(args=[*args], context=context, signal_handler_options=SignalHandlerOptions.NO)
        endings.callback(context.try_shutdown)
        self.options: dict[str, Any] = {"context": context, "namespace": namespace}
        """What each node is made with."""

    def start(self, make: Callable[..., N], **parameters: Any) -> N:
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        try:
            return self.spin(make(**self.options, parameter_overrides=overrides))
        except InvalidNamespaceException as error:
            raise InputError(f"{self.options['namespace']!r} is no ROS namespace") from error

    def spin(self, node: N) -> N:
        self.spinning.append(Spinning(node))
        self._endings.callback(self.spinning[-1].stop)
        return node


@contextmanager
def own_node(
    make: Callable[..., N], namespace: str, args: Sequence[str] = (), **parameters: Any
) -> Iterator[N]:
    """A spinning node. `args` are ROS's command-line arguments, such as remappings."""
    with ExitStack() as endings:
        yield Nodes(endings, namespace, args).start(make, **parameters)
