"""The node behind `setdown enroll --live`: one segmented scan from the running stack."""

import os
from contextlib import ExitStack
from queue import Empty, Queue

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.signals import SignalHandlerOptions

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.frame import Frame
from clutter_perception.nodes.common.base import SetdownNode, Spinning
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.nodes.common.throughput import widen_shared_memory
from clutter_perception.segmentation import Segmentation


class ScanListener(SetdownNode):
    NAME = "setdown_enroll"


def next_scan(namespace: str, timeout: float) -> tuple[Frame, Segmentation]:
    """The next frame that `clutter_segmenter` publishes within so many seconds, with its labels."""
    widen_shared_memory()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    scans: Queue[tuple[Frame, Segmentation]] = Queue()
    with ExitStack() as endings:
        endings.callback(context.try_shutdown)
        try:
            node = ScanListener(context=context, namespace=namespace)
        except InvalidNamespaceException as error:
            raise InputError(f"{namespace!r} is no ROS namespace") from error
        listen_to_scenes(node, lambda frame, segmentation: scans.put((frame, segmentation)))
        endings.callback(Spinning(node).stop)
        try:
            return scans.get(timeout=timeout)
        except Empty:
            raise SetdownError(
                f"nothing came on {node.resolve_topic_name('labelled_cloud')} in {timeout:g} s, on "
                f"ROS domain {os.environ.get('ROS_DOMAIN_ID', 0)}; is clutter_segmenter running?"
            ) from None
