"""Subscriptions that fit themselves to their publishers, and actions, which explain their own
silence."""

import time
from collections.abc import Callable
from difflib import get_close_matches
from threading import Lock
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from clutter_perception.nodes.common.polling import Polled, take_all
from clutter_perception.nodes.common.status import Status

FIRST_PATIENCE = 3.0
"""Seconds that discovery and the first message may take before the silence is reported."""
ACTION_STATUS = "/_action/status"
"""Every action server publishes this topic under its name."""


def type_name(message_type: Any) -> str:
    """Such as sensor_msgs/msg/Image."""
    package, kind, *_ = message_type.__module__.split(".")
    return f"{package}/{kind}/{message_type.__name__}"


def qos_profile(depth: int, latched: bool = False, reliable: bool = True) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
    )


def fitting_qos(offers: list[QoSProfile], depth: int, latched: bool) -> QoSProfile:
    """Reliable if every publisher is, since best effort loses a whole cloud with any one of its
    fragments."""
    reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
    latched = latched and all(
        offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers
    )
    return qos_profile(depth, latched, reliable)


class Input:
    def __init__(
        self,
        node: Node,
        status: Status,
        message_type: type,
        topic: str,
        callback: Callable[[Any], None] | None,
        qos: QoSProfile,
        group: CallbackGroup | None,
    ) -> None:
        """With no `callback`, the messages wait for `take`."""
        group = Polled() if callback is None else group
        self._lock = Lock()
        self.required = True
        self.patience: float | None = None
        self.topic = node.resolve_topic_name(topic)
        self.last_heard: float | None = None
        self._node = node
        self._status = status
        self._type = message_type
        self._callback = callback
        self._created = time.monotonic()
        self._wanted = qos
        # rclpy would warn of a QoS mismatch that `check` is about to cure.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscribe = lambda qos: node.create_subscription(
            message_type, topic, self._receive, qos, callback_group=group, event_callbacks=quiet
        )
        self._subscription = self._subscribe(qos)

    @property
    def has_publisher(self) -> bool:
        return self._node.count_publishers(self.topic) > 0

    def take(self) -> list[Any]:
        """The messages that have come since the last call, from any thread."""
        with self._lock:
            messages = take_all(self._subscription)
        if messages:
            self.last_heard = time.monotonic()
        return messages

    def _receive(self, message: Any) -> None:
        assert self._callback is not None
        self.last_heard = time.monotonic()
        with self._status.reporting(f"read {self.topic}"):
            self._callback(message)

    def check(self) -> None:
        """To be called a few times a second."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        self._fit(
            [one.qos_profile for one in publishers if one.topic_type == type_name(self._type)]
        )
        if self.last_heard is None:
            is_overdue = time.monotonic() - self._created > FIRST_PATIENCE
        else:
            is_overdue = (
                self.patience is not None and time.monotonic() - self.last_heard > self.patience
            )
        if self.required and is_overdue:
            waiting = "waiting for" if self.last_heard is None else "no more messages on"
            self._status.warn(self.topic, f"{waiting} {self.topic}: {self._explain(publishers)}")
        else:
            self._status.clear(self.topic)

    def _fit(self, offers: list[QoSProfile]) -> None:
        if not offers:
            return
        qos = fitting_qos(
            offers, self._wanted.depth, self._wanted.durability == DurabilityPolicy.TRANSIENT_LOCAL
        )
        if qos != self._subscription.qos_profile:
            with self._lock:
                self._node.destroy_subscription(self._subscription)
                self._subscription = self._subscribe(qos)

    def _explain(self, publishers: list[Any]) -> str:
        wanted = type_name(self._type)
        for publisher in publishers:
            if publisher.topic_type == wanted:
                return f"{publisher.node_name} offers it, but nothing arrives"
        for publisher in publishers:
            return f"{publisher.node_name} publishes it as {publisher.topic_type}, not as {wanted}"
        others = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if wanted in types and self._is_foreign(topic)
        ]
        others = get_close_matches(self.topic, others, n=6, cutoff=0)
        return f"nobody publishes it; {wanted} is on " + (
            ", ".join(others) or "no other topic either"
        )

    def _is_foreign(self, topic: str) -> bool:
        return any(
            one.node_name != self._node.get_name()
            for one in self._node.get_publishers_info_by_topic(topic)
        )


class ExpectedAction:
    """Says which actions are served, while this one is not."""

    def __init__(self, node: Node, status: Status, name: str) -> None:
        self._node = node
        self._status = status
        self._created = time.monotonic()
        self._name = node.resolve_topic_name(name + ACTION_STATUS).removesuffix(ACTION_STATUS)

    def check(self) -> None:
        if self._is_served(self._name) or time.monotonic() - self._created < FIRST_PATIENCE:
            self._status.clear(self._name)
            return
        topics = [
            topic
            for topic, _ in self._node.get_topic_names_and_types()
            if topic.endswith(ACTION_STATUS)
        ]
        served = [
            name for topic in topics if self._is_served(name := topic.removesuffix(ACTION_STATUS))
        ]
        others = ", ".join(get_close_matches(self._name, served, n=6, cutoff=0)) or "none"
        self._status.warn(
            self._name,
            f"waiting for the action {self._name}: nobody serves it; served are {others}",
        )

    def _is_served(self, name: str) -> bool:
        return self._node.count_publishers(name + ACTION_STATUS) > 0
