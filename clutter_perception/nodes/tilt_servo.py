"""The tilt_servo node."""

import time
from dataclasses import dataclass
from threading import Lock
from typing import Any

from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from clutter_perception.head.mount import MountSettings
from clutter_perception.head.servo import ServoSettings
from clutter_perception.head.tilt_driver import SweepSettings, TiltDriver
from clutter_perception.messages.basics import header_fields, tf_fields
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.settings import Settings, setting

COUNTING_TIME = 2.0
"""Seconds over which the readings are counted."""


@dataclass(frozen=True)
class ReportSettings(Settings):
    rate: float = setting(50.0, "readings of the angle a second", 5.0, 500.0)
    publish_tf: bool = setting(
        True, "send TF from mount_frame to laser_frame; off if robot_state_publisher does"
    )


class TiltServo(SetdownNode):
    """Sweeps the scanner with a Dynamixel servo, and publishes the angle that it measures."""

    NAME = "tilt_servo"
    SETTINGS = (ServoSettings, SweepSettings, MountSettings, ReportSettings)
    FIXED = (*ServoSettings.tunables(), "rate")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        clock = self.get_clock()
        self._driver = TiltDriver(
            self.settings(ServoSettings),
            self.settings(SweepSettings),
            lambda: clock.now().nanoseconds,
        )
        self._lock = Lock()
        self._is_closed = False
        self._counted_since = time.monotonic()
        self._readings = 0
        self._joint_states = self.publisher(
            JointState, "joint_states", "the measured tilt", depth=100
        )
        self._tf = self.publisher(
            TFMessage, "/tf", "the scanner on its mount, with publish_tf", depth=100
        )
        self.create_service(Trigger, "sweep", self._on_request)
        self.document(
            "service", Trigger, "sweep", "asks for one sweep, from one limit to the other"
        )
        self.create_timer(1 / self.settings(ReportSettings).rate, self._step)

    def reconfigure(self, settings: Settings) -> None:
        if isinstance(settings, SweepSettings):
            self._driver.configure(settings)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._driver.close()

    def _on_request(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = not self._driver.problem
        response.message = self._driver.problem
        if response.success:
            self._driver.request_sweep()
        return response

    def _step(self) -> None:
        with self._lock:
            reading = None if self._is_closed else self._driver.step()
        self.status.value("bad replies", self._driver.bad_replies)
        if self._driver.problem:
            self.status.error("servo", self._driver.problem)
        else:
            self.status.clear("servo")
        self._count(reading is not None)
        if reading is None:
            return
        mount = self.settings(MountSettings)
        state = {
            "header": header_fields(reading.stamp_ns, ""),
            "name": [mount.joint],
            "position": [reading.angle],
        }
        self._joint_states.publish(to_message(JointState, state))
        if self.settings(ReportSettings).publish_tf:
            self._tf.publish(
                to_message(TFMessage, tf_fields(reading.stamp_ns, mount.link(reading.angle)))
            )

    def _count(self, has_read: bool) -> None:
        """Reports the readings a second. A USB adapter's latency can hold them far under `rate`."""
        self._readings += has_read
        if (seconds := time.monotonic() - self._counted_since) < COUNTING_TIME:
            return
        rate = self._readings / seconds
        wanted = self.settings(ReportSettings).rate
        self._counted_since += seconds
        self._readings = 0
        self.status.value("readings a second", round(rate))
        if 0 < rate < wanted / 2:
            self.status.warn(
                "rate",
                f"the angle is read {rate:.0f} times a second, not {wanted:g}; "
                "raise baud_rate, or lower the USB adapter's latency_timer",
            )
        else:
            self.status.clear("rate")


def main() -> None:
    run(TiltServo)
