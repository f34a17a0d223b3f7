"""Starting nodes, talking to them and waiting for them."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.metadata import entry_points

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter

from clutter_perception.nodes.common.base import SetdownNode, Spinning
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.inputs import qos_profile

FIRST_COMPILE = 240
"""Seconds: with an empty cache, the first frame compiles every kernel."""


class Probe(SetdownNode):
    NAME = "probe"


def as_parameters(values):
    return [
        Parameter(name, value=list(one) if isinstance(one, tuple) else one)
        for name, one in values.items()
    ]


class Graph:
    def __init__(self):
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context)
        self._spinning = {}
        self._processes = []
        self.node = self.start(Probe)
        self.diagnostics = self.collect(DiagnosticArray, "/diagnostics")

    def start(self, node_type, namespace=None, remap=None, **parameters):
        """The node, spinning in this process."""
        rules = [word for old, new in (remap or {}).items() for word in ("-r", f"{old}:={new}")]
        node = node_type(
            context=self.context,
            namespace=namespace,
            cli_args=["--ros-args", *rules],
            parameter_overrides=as_parameters(parameters),
        )
        self._spinning[node] = Spinning(node)
        return node

    def stop(self, node):
        self._spinning.pop(node).stop()

    def spawn(self, executable, *ros_args, **parameters):
        """The node in a process of its own."""
        (entry,) = {entry.value for entry in entry_points(group="console_scripts", name=executable)}
        module, function = entry.split(":")
        values = [
            word
            for name, value in parameters.items()
            for word in ("-p", f"{name}:={json.dumps(value)}")
        ]
        code = f"from {module} import {function}; {function}()"
        self._processes.append(
            subprocess.Popen([sys.executable, "-c", code, "--ros-args", *ros_args, *values])
        )
        return self._processes[-1]

    def collect(self, message_type, topic, latched=False):
        """A list that grows with each message."""
        messages = []
        self.node.create_subscription(
            message_type, topic, messages.append, qos_profile(100, latched)
        )
        return messages

    def publisher(self, message_type, topic, latched=False, reliable=True):
        return self.node.create_publisher(message_type, topic, qos_profile(100, latched, reliable))

    def publish(self, publisher, message):
        """A message or its fields, once somebody listens."""
        self.wait(publisher.get_subscription_count)
        publisher.publish(
            to_message(publisher.msg_type, message) if isinstance(message, dict) else message
        )

    def wait(self, condition, timeout=60, each=None):
        """The condition's first true value. `each` is called every 0.1 s until then."""
        start, calls = time.monotonic(), 0
        while not (value := condition()):
            for spinning in self._spinning.values():
                if spinning.failure is not None:
                    raise spinning.failure
            waited = time.monotonic() - start
            assert waited < timeout, f"timed out; the nodes say: {self.statuses()}"
            if each is not None and waited >= 0.1 * calls:
                each()
                calls = int(waited / 0.1) + 1
            time.sleep(0.01)
        return value

    def result(self, future, timeout=60):
        self.wait(future.done, timeout)
        return future.result()

    def statuses(self):
        """Each node's last word on /diagnostics."""
        return {
            status.name: status.message
            for report in list(self.diagnostics)
            for status in report.status
        }

    def said(self, text, each=None):
        """Waits until a node's status holds the text, and returns that status."""
        return self.wait(
            lambda: [one for one in self.statuses().values() if text in one], each=each
        )[0]

    def set(self, node, **parameters):
        """Sets parameters through the node's service, as `ros2 param set` does."""
        service = f"{node.get_fully_qualified_name()}/set_parameters_atomically"
        client = self.node.create_client(SetParametersAtomically, service)
        self.wait(client.service_is_ready)
        request = SetParametersAtomically.Request(
            parameters=[p.to_parameter_msg() for p in as_parameters(parameters)]
        )
        return self.result(client.call_async(request)).result

    def close(self):
        with ExitStack() as endings:
            endings.callback(self.context.try_shutdown)
            for node in self._spinning:
                endings.callback(self.stop, node)
            for process in self._processes:
                endings.callback(_end, process)


def _end(process):
    process.send_signal(signal.SIGINT)
    try:
        process.wait(30)
    finally:
        process.kill()
