"""`setdown doctor` for a live system. It only listens."""

import os
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, PointCloud2
from tf2_msgs.msg import TFMessage

from clutter_perception.messages.transforms import TransformTree
from clutter_perception.nodes.common.inputs import fitting_qos, qos_profile, type_name
from clutter_perception.nodes.common.status import HARDWARE_ID, TROUBLE
from setdown.doctor.diagnostics import Finding, check_camera, check_frame

SENSORS = {
    type_name(kind): kind for kind in (PointCloud2, LaserScan, Image, CompressedImage, CameraInfo)
}
OWN_TOPICS = ("labelled_cloud", "labelled_image", "readings", "sweep_cloud")


def check_system(seconds: float) -> list[Finding]:
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    doctor = Doctor(context)
    executor = SingleThreadedExecutor(context=context)
    try:
        executor.add_node(doctor)
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            executor.spin_once(0.1)
        return list(doctor.findings())
    finally:
        executor.shutdown()
        doctor.destroy_node()
        context.try_shutdown()


class Doctor(Node):
    def __init__(self, context: rclpy.Context) -> None:
        super().__init__("setdown_doctor", context=context, start_parameter_services=False)
        self._transforms = TransformTree()
        self._statuses: dict[str, DiagnosticStatus] = {}
        self._samples: dict[str, Any] = {}
        self._sampling: dict[str, Any] = {}
        lenient = qos_profile(100, reliable=False)
        add = self._transforms.add_message
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, lenient)
        self.create_subscription(TFMessage, "/tf", lambda message: add(message, False), lenient)
        for qos in (lenient, qos_profile(100, latched=True)):
            self.create_subscription(
                TFMessage, "/tf_static", lambda message: add(message, True), qos
            )
        self.create_timer(0.2, self._sample_sensors)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        self._statuses |= {
            status.name: status for status in report.status if status.hardware_id == HARDWARE_ID
        }

    def _sample_sensors(self) -> None:
        """One message of each, so that the check loads the robot's network only for a moment."""
        for topic, (kind, *_) in self.get_topic_names_and_types():
            offers = [
                publisher.qos_profile for publisher in self.get_publishers_info_by_topic(topic)
            ]
            if (
                kind in SENSORS
                and offers
                and topic not in self._sampling
                and not topic.endswith(OWN_TOPICS)
            ):
                qos = fitting_qos(offers, depth=1, latched=True)
                self._sampling[topic] = self.create_subscription(
                    SENSORS[kind], topic, partial(self._keep, topic), qos
                )

    def _keep(self, topic: str, message: Any) -> None:
        self._samples[topic] = message
        self.destroy_subscription(self._sampling[topic])

    def findings(self) -> Iterator[Finding]:
        if len(self.get_node_names()) == 1:
            yield Finding(
                False,
                f"no node is in reach; ROS_DOMAIN_ID is {os.environ.get('ROS_DOMAIN_ID', '0')}",
            )
            return
        if not self._statuses:
            yield Finding(
                False, "none of Setdown's nodes reports on /diagnostics: are they launched?"
            )
        for name, status in sorted(self._statuses.items()):
            troubles = [entry.value for entry in status.values if entry.key == TROUBLE]
            for text in troubles or [status.message]:
                yield Finding(status.level == DiagnosticStatus.OK, f"{name}: {text}")
            for entry in status.values:
                if entry.key != TROUBLE:
                    yield Finding(True, f"{name}: {entry.key} {entry.value}")
        yield from self._check_sensors()
        yield from self._check_qos()

    def _check_sensors(self) -> Iterator[Finding]:
        if all(isinstance(message, CameraInfo) for message in self._samples.values()):
            yield Finding(False, "no cloud, image or laser scan arrives")
        for topic in sorted(self._sampling):
            message = self._samples.get(topic)
            if message is None:
                # Many drivers offer streams that are switched off.
                yield Finding(True, f"{topic}: offered, but silent")
            elif isinstance(message, CameraInfo):
                yield check_camera(topic, message)
            else:
                yield check_frame(topic, message.header.frame_id, self._transforms)

    def _check_qos(self) -> Iterator[Finding]:
        for topic, _ in self.get_topic_names_and_types():
            listeners: dict[str, list[Any]] = {}
            for one in self.get_subscriptions_info_by_topic(topic):
                listeners.setdefault(one.node_name, []).append(one.qos_profile)
            listeners.pop(self.get_name(), None)
            for publisher in self.get_publishers_info_by_topic(topic):
                for name, profiles in listeners.items():
                    verdicts = [
                        qos_check_compatible(publisher.qos_profile, profile) for profile in profiles
                    ]
                    if all(verdict == QoSCompatibility.ERROR for verdict, _ in verdicts):
                        yield Finding(
                            False,
                            f"{topic}: {name} cannot hear {publisher.node_name}: {verdicts[0][1]}",
                        )
