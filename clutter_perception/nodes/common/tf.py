"""A node's access to TF, in 4x4 arrays."""

import time
from collections.abc import Mapping

import numpy as np
import tf2_ros
import yaml
from geometry_msgs.msg import TransformStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from clutter_perception.messages.basics import frame_name, read_stamp, read_transform, tf_fields
from clutter_perception.messages.transforms import (
    JUMP_NS,
    MissingTransform,
    OutOfTime,
    UnknownFrame,
)
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.inputs import qos_profile

Links = Mapping[tuple[str, str], np.ndarray]
"""{(parent, child): transform_child_to_parent}"""

KEEP_SECONDS = 30


class RestartingBuffer(tf2_ros.Buffer):
    """Starts afresh when stamps jump back. tf2 would drop a looped bag's transforms as too old."""

    def __init__(self) -> None:
        super().__init__(Duration(seconds=KEEP_SECONDS))
        self._newest: dict[str, int] = {}

    def set_transform(self, transform: TransformStamped, authority: str) -> None:
        stamp_ns = read_stamp(transform.header.stamp)
        if stamp_ns < self._newest.get(transform.child_frame_id, 0) - JUMP_NS:
            self._newest.clear()
            self.clear()
        self._newest[transform.child_frame_id] = stamp_ns
        super().set_transform(transform, authority)


class Transforms:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._buffer = RestartingBuffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        # A ROS 1 bridge or a bag player may offer /tf_static as volatile, which the listener cannot
        # hear.
        lenient = qos_profile(100, reliable=False)
        node.create_subscription(TFMessage, "/tf_static", self._on_static, lenient)
        self._broadcaster = tf2_ros.TransformBroadcaster(node)
        self._static_publisher: Publisher | None = None
        self._static_links: dict[str, tuple[str, np.ndarray]] = {}
        self._frames: list[str] = []
        self._listed_at = 0.0

    def _on_static(self, message: TFMessage) -> None:
        for transform in message.transforms:
            self._buffer.set_transform_static(transform, "/tf_static")

    def lookup(
        self, target: str, source: str, stamp_ns: int | None = None, timeout: float = 0.0
    ) -> np.ndarray:
        """`transform_source_to_target` at a stamp, or the newest. Waiting `timeout` seconds blocks
        the thread."""
        target = frame_name(target)
        source = frame_name(source)
        if target == source:
            return np.eye(4)
        moment = Time(nanoseconds=stamp_ns or 0)
        wait = Duration(seconds=timeout)
        try:
            return read_transform(
                self._buffer.lookup_transform(target, source, moment, wait).transform
            )
        except tf2_ros.ExtrapolationException as error:
            raise OutOfTime(f"waiting for TF from {source!r} to {target!r}: {error}") from None
        except tf2_ros.TransformException:
            raise self._explain(target, source) from None

    def _explain(self, target: str, source: str) -> MissingTransform:
        frames = self._known_frames()
        waiting = f"waiting for TF from {source!r} to {target!r}"
        for name in (source, target):
            if name not in frames:
                return UnknownFrame(
                    f"{waiting}: it has no {name!r}, only {', '.join(frames) or 'silence'}"
                )
        return MissingTransform(f"{waiting}: no links join the two; is /tf_static missing?")

    def _known_frames(self) -> list[str]:
        """Listed at most twice a second: it takes milliseconds, and every link of a robot may fail
        in every frame."""
        if time.monotonic() - self._listed_at > 0.5:
            links = yaml.load(self._buffer.all_frames_as_yaml(), yaml.BaseLoader) or {}
            self._frames = sorted({*links, *(link["parent"] for link in links.values())})
            self._listed_at = time.monotonic()
        return self._frames

    def send(self, stamp_ns: int, links: Links) -> None:
        self._broadcaster.sendTransform(
            to_message(TFMessage, tf_fields(stamp_ns, links)).transforms
        )

    def send_static(self, links: Links) -> None:
        """Adds to the links sent before, or replaces those of the same child."""
        self._static_links |= {child: (parent, link) for (parent, child), link in links.items()}
        # Not tf2_ros's StaticTransformBroadcaster: on Jazzy it never updates a link that it has
        # sent.
        if self._static_publisher is None:
            latched = qos_profile(1, latched=True)
            self._static_publisher = self._node.create_publisher(TFMessage, "/tf_static", latched)
        every = {(parent, child): link for child, (parent, link) in self._static_links.items()}
        fields = tf_fields(self._node.get_clock().now().nanoseconds, every)
        self._static_publisher.publish(to_message(TFMessage, fields))
