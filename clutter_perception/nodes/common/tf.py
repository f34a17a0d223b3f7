"""A node's access to TF, in 4x4 arrays."""

import struct
import time
from collections.abc import Mapping
from threading import Lock

import numpy as np
import tf2_ros
import yaml
from geometry_msgs.msg import TransformStamped
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from clutter_perception.messages.basics import (
    SECOND,
    frame_name,
    read_stamp,
    read_transform,
    tf_fields,
)
from clutter_perception.messages.transforms import (
    JUMP_NS,
    MissingTransform,
    OutOfTime,
    UnknownFrame,
)
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.common.inputs import qos_profile
from clutter_perception.nodes.common.polling import Polled, take_all

Links = Mapping[tuple[str, str], np.ndarray]
"""{(parent, child): transform_child_to_parent}"""

KEEP_SECONDS = 30
DEPTH, POLL_PERIOD = 400, 0.1
"""So many messages of /tf may wait, and they are read at least every so many seconds."""
FAST_NS, THINNED_NS = 4_500_000, 25_000_000
"""Of transforms that come quicker than the first, only one in the second is decoded. All of a
500 Hz arm's would cost a fifth of a core, and interpolation gives the same."""
RETRY = 0.005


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
        self._lock = Lock()
        self._stamps: dict[bytes, tuple[int, int]] = {}
        """For each kind of message, those of the last that was decoded and of the last of all."""
        self._newest: dict[bytes, bytes] = {}
        """For each kind of message, the last if it was too soon after the one before to be kept."""
        self._moving = node.create_subscription(
            TFMessage, "/tf", lambda _: None, DEPTH, callback_group=Polled(), raw=True
        )
        node.create_timer(POLL_PERIOD, self._poll, clock=Clock(clock_type=ClockType.STEADY_TIME))
        # A ROS 1 bridge or a bag player may offer /tf_static as volatile.
        for qos in (qos_profile(100, latched=True), qos_profile(100, reliable=False)):
            node.create_subscription(TFMessage, "/tf_static", self._on_static, qos)
        self._broadcaster = tf2_ros.TransformBroadcaster(node)
        self._static_publisher: Publisher | None = None
        self._static_links: dict[str, tuple[str, np.ndarray]] = {}
        self._frames: list[str] = []
        self._listed_at = 0.0

    def _on_static(self, message: TFMessage) -> None:
        for transform in message.transforms:
            self._buffer.set_transform_static(transform, "/tf_static")

    def _poll(self, with_newest: bool = False) -> None:
        with self._lock:
            for data in take_all(self._moving):
                kind, stamp_ns = _glance(data)
                kept_ns, last_ns = self._stamps.get(kind, (0, 0))
                if 0 < stamp_ns - last_ns < FAST_NS and stamp_ns - kept_ns < THINNED_NS:
                    self._stamps[kind] = (kept_ns, stamp_ns)
                    self._newest[kind] = data
                else:
                    self._stamps[kind] = (stamp_ns, stamp_ns)
                    self._newest.pop(kind, None)
                    self._decode(data)
            while with_newest and self._newest:
                self._decode(self._newest.popitem()[1])

    def _decode(self, data: bytes) -> None:
        for transform in deserialize_message(data, TFMessage).transforms:
            self._buffer.set_transform(transform, "/tf")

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
        deadline = time.monotonic() + timeout
        while True:
            self._poll(with_newest=True)
            try:
                found = self._buffer.lookup_transform(target, source, moment)
                return read_transform(found.transform)
            except tf2_ros.TransformException as error:
                if time.monotonic() < deadline:
                    time.sleep(RETRY)
                elif isinstance(error, tf2_ros.ExtrapolationException):
                    waiting = f"waiting for TF from {source!r} to {target!r}"
                    raise OutOfTime(f"{waiting}: {error}") from None
                else:
                    raise self._explain(target, source) from None

    def ancestry(self, frame: str) -> tuple[str, ...]:
        """The frame, its parent, and so on to the root. It takes milliseconds."""
        links = self._links()
        line = [frame_name(frame)]
        while line[-1] in links and len(line) <= len(links):
            line.append(links[line[-1]]["parent"])
        return tuple(line)

    def _links(self) -> dict[str, dict[str, str]]:
        return yaml.load(self._buffer.all_frames_as_yaml(), yaml.BaseLoader) or {}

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
            links = self._links()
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


def _glance(data: bytes) -> tuple[bytes, int]:
    """Of a serialized TFMessage: its size with its first link's two names, and that link's stamp."""
    order = "<" if data[1] & 1 else ">"
    if len(data) < 28:
        return b"", 0
    seconds, nanoseconds, length = struct.unpack_from(f"{order}iII", data, 8)
    child = 20 + (length + 3) // 4 * 4
    (child_length,) = struct.unpack_from(f"{order}I", data, child)
    names = data[20 : 20 + length] + data[child + 4 : child + 4 + child_length]
    return b"%d %b" % (len(data), names), seconds * SECOND + nanoseconds
