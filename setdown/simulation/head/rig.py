"""The simulated head under the real servo driver, with no ROS, on a clock of its own."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.head.dynamixel import ServoError
from clutter_perception.head.scan import PlanarScan
from clutter_perception.head.servo import Reading, ServoSettings
from clutter_perception.head.tilt_driver import SweepSettings, TiltDriver
from clutter_perception.messages.basics import SECOND
from clutter_perception.messages.transforms import TransformTree
from setdown.simulation.head.sensors import MOUNT, HeadDesign, TiltingHead
from setdown.simulation.head.servo_emulator import ServoEmulator
from setdown.simulation.scene import Scene

START_NS = 1000 * SECOND
READING_PERIOD_NS = SECOND // 50
PATIENCE = 10.0
"""Seconds of real time for the emulator's thread to answer, on a busy machine."""


@dataclass(frozen=True)
class Stretch:
    """What the servo and the scanner said in a span of time."""

    readings: list[Reading]
    scans: list[PlanarScan]
    middle_ns: int


class HeadRig:
    """A context manager. `transforms` gathers the scanner's TF as tilt_servo would send it."""

    def __init__(
        self,
        design: HeadDesign,
        transform_mount_to_world: np.ndarray,
        sweep: SweepSettings,
        seed: int = 0,
    ) -> None:
        self.now_ns = START_NS
        self.head = TiltingHead(
            design, transform_mount_to_world, lambda: self.now_ns, seed, sweep.min_tilt
        )
        self.transforms = TransformTree(np.inf)
        self._emulator = ServoEmulator(self.head.servo)
        protocol = self.head.servo.product.protocol
        servo = ServoSettings(str(self._emulator.port), protocol=protocol, reply_timeout=PATIENCE)
        self._driver = TiltDriver(servo, sweep, lambda: self.now_ns)

    def __enter__(self) -> "HeadRig":
        return self

    def __exit__(self, *_: object) -> None:
        self._driver.close()
        self._emulator.close()

    def run(self, scene: Scene, seconds: float) -> Stretch:
        start_ns = self.now_ns
        readings = []
        while self.now_ns < start_ns + seconds * SECOND:
            reading = self._driver.step()
            if reading is None:
                raise ServoError(self._driver.problem)
            readings.append(reading)
            pose = MOUNT.transform_laser_to_mount(reading.angle)
            self.transforms.add(MOUNT.mount_frame, MOUNT.laser_frame, pose, reading.stamp_ns)
            self.now_ns += READING_PERIOD_NS
        return Stretch(
            readings, self.head.scan_until(scene, self.now_ns), (start_ns + self.now_ns) // 2
        )
