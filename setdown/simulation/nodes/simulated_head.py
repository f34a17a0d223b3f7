"""The simulated head's node, and the chain of real nodes that turns its scans into coloured
clouds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image, LaserScan

from clutter_perception.head.scan import scan_fields
from clutter_perception.head.tilt_driver import SweepSettings
from clutter_perception.messages.basics import SECOND, header_fields
from clutter_perception.messages.camera_info import camera_info_fields
from clutter_perception.messages.images import image_fields
from clutter_perception.nodes.camera_registration import CameraRegistration
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.nodes.scan_assembler import QUEUE, ScanAssembler
from clutter_perception.nodes.tilt_servo import TiltServo
from setdown.simulation.head.rig import PATIENCE
from setdown.simulation.head.sensors import (
    CAMERA_FRAME,
    MOUNT,
    SCAN_PERIOD_NS,
    HeadDesign,
    TiltingHead,
)
from setdown.simulation.head.servo_emulator import ServoEmulator
from setdown.simulation.scene import Scene

SceneAt = Callable[[int], Scene]
"""The world at a stamp."""

TICK = 0.25
IMAGE_PERIOD_NS = 2 * SECOND
LONGEST_BACKLOG_NS = 10 * SECOND
"""A clock that jumps further, as it does at its first message, is not caught up with."""


class SimulatedHead(SetdownNode):
    """Publishes what a simulated head's scanner and camera see, as their drivers would."""

    NAME = "simulated_head"

    def __init__(
        self,
        head: TiltingHead,
        emulator: ServoEmulator,
        scene_at: SceneAt,
        world_frame: str,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._head = head
        self._emulator = emulator
        self._scene_at = scene_at
        self._photographed_ns = -IMAGE_PERIOD_NS
        self._picture: tuple[Scene, np.ndarray] | None = None
        self._scans = self.publisher(LaserScan, "scan", "40 lines a second", depth=QUEUE)
        self._images = self.publisher(Image, "image", "the camera's picture")
        self._infos = self.publisher(CameraInfo, "camera_info", "its lens")
        mount_link = {(world_frame, MOUNT.mount_frame): head.transform_mount_to_world}
        self.transforms.send_static(mount_link | head.design.camera_link)
        self.create_timer(TICK, self._tick)

    @property
    def scanned_until_ns(self) -> int:
        return self._head.scanned_until_ns

    def close(self) -> None:
        self._emulator.close()

    def _tick(self) -> None:
        head = self._head
        now_ns = self._head.servo.clock()
        if not 0 <= now_ns - head.scanned_until_ns <= LONGEST_BACKLOG_NS:
            head.scanned_until_ns = now_ns
        scene = self._scene_at(now_ns)
        for scan in head.scan_until(scene, now_ns):
            self._scans.publish(to_message(LaserScan, scan_fields(scan, SCAN_PERIOD_NS / SECOND)))
        if abs(now_ns - self._photographed_ns) >= IMAGE_PERIOD_NS:
            if self._picture is None or self._picture[0] is not scene or head.design.camera_tilts:
                self._picture = scene, head.photograph(scene, now_ns)
            self._photographed_ns = now_ns
            header = header_fields(now_ns, CAMERA_FRAME)
            self._infos.publish(
                to_message(CameraInfo, camera_info_fields(head.design.camera, header))
            )
            self._images.publish(to_message(Image, image_fields(self._picture[1], header)))


def head_nodes(
    scene: Scene | SceneAt,
    transform_mount_to_world: np.ndarray,
    world_frame: str = "base_link",
    seed: int = 0,
    sweep: SweepSettings | None = None,
    **options: Any,
) -> list[SetdownNode]:
    """simulated_head, tilt_servo, scan_assembler and camera_registration on simulated time. Close
    them in reverse.

    The emulated servo keeps the time of the tilt_servo node, so a /clock that reaches the nodes
    unevenly cannot bend the cloud.
    """
    given = options.pop("parameter_overrides", [])

    def with_parameters(**values: Any) -> dict[str, Any]:
        own = [
            Parameter(name, value=value) for name, value in {"use_sim_time": True, **values}.items()
        ]
        return {**options, "parameter_overrides": [*given, *own]}

    sweep = sweep or SweepSettings()
    head = TiltingHead(HeadDesign(), transform_mount_to_world, lambda: 0, seed, sweep.min_tilt)
    emulator = ServoEmulator(head.servo)
    servo = TiltServo(
        **with_parameters(
            port=str(emulator.port), protocol=2, reply_timeout=PATIENCE, **vars(sweep)
        )
    )
    head.servo.clock = lambda: servo.get_clock().now().nanoseconds
    scene_at = scene if callable(scene) else lambda _: scene
    return [
        SimulatedHead(head, emulator, scene_at, world_frame, **with_parameters()),
        servo,
        ScanAssembler(**with_parameters(fixed_frames=[world_frame], tf_wait=5.0)),
        CameraRegistration(**with_parameters(upright_frame=world_frame)),
    ]
