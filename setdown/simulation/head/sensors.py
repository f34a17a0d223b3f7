"""A UTM-30LX and a camera on a servo. Each ray leaves from where the scanner truly is at that ray's
time."""

from dataclasses import dataclass, field

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.head.mount import MountSettings
from clutter_perception.head.scan import PlanarScan
from clutter_perception.head.servo import Clock
from clutter_perception.messages.basics import SECOND
from setdown.simulation.color_camera import photograph
from setdown.simulation.head.servo_model import ServoModel
from setdown.simulation.lidar import (
    HOKUYO,
    RANGE,
    RAY_STEP,
    TRANSFORM_WEBCAM_TO_HEAD,
    WEBCAM,
    Lidar,
    measure_ranges,
)
from setdown.simulation.scene import Scene

SCAN_PERIOD_NS = SECOND // 40
RAY_SECONDS = 0.025 / 1440
MOUNT = MountSettings()
CAMERA_FRAME = "head_camera_optical"


@dataclass(frozen=True)
class HeadDesign:
    servo: str = "XM430"
    rays: int = 1081
    lidar: Lidar = HOKUYO
    scan_delay: float = 0.0
    """Seconds by which the scanner's stamps are late."""
    camera: Camera = WEBCAM
    transform_camera_to_parent: np.ndarray = field(default_factory=TRANSFORM_WEBCAM_TO_HEAD.copy)
    camera_tilts: bool = False
    """Whether the camera's parent is the scanner, and not the mount."""

    @property
    def camera_link(self) -> dict[tuple[str, str], np.ndarray]:
        parent = MOUNT.laser_frame if self.camera_tilts else MOUNT.mount_frame
        return {(parent, CAMERA_FRAME): self.transform_camera_to_parent}


class TiltingHead:
    """The tilt is the servo's angle. The head can tell of any time up to its clock's."""

    def __init__(
        self,
        design: HeadDesign,
        transform_mount_to_world: np.ndarray,
        clock: Clock,
        seed: int,
        tilt: float,
    ) -> None:
        self.design = design
        self.transform_mount_to_world = transform_mount_to_world
        self.servo = ServoModel(design.servo, clock, tilt)
        self.scanned_until_ns = clock()
        self._rng = np.random.default_rng(seed)
        self._angles = RAY_STEP * (np.arange(design.rays) - (design.rays - 1) / 2)
        self._delay_ns = round(design.scan_delay * SECOND)

    def scan_until(self, scene: Scene, now_ns: int) -> list[PlanarScan]:
        """The lines that the scanner has finished since the last call."""
        starts_ns = np.arange(self.scanned_until_ns, now_ns - SCAN_PERIOD_NS + 1, SCAN_PERIOD_NS)
        if not len(starts_ns):
            return []
        self.scanned_until_ns = int(starts_ns[-1]) + SCAN_PERIOD_NS
        stamps_ns = starts_ns + self._delay_ns
        returns = measure_ranges(scene, *self.rays(stamps_ns), self._rng, self.design.lidar)
        layout = (MOUNT.laser_frame, float(self._angles[0]), float(RAY_STEP), RAY_SECONDS, *RANGE)
        return [
            PlanarScan(int(stamp_ns), *layout, ranges.astype(np.float32), intensities)
            for stamp_ns, ranges, intensities in zip(
                stamps_ns, returns.ranges, returns.intensities, strict=True
            )
        ]

    def rays(self, stamps_ns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true origins and directions in the world, (lines, rays, 3), of the scans that carry
        these stamps."""
        delays_ns = (
            np.rint(np.arange(self.design.rays) * RAY_SECONDS * SECOND).astype(np.int64)
            - self._delay_ns
        )
        tilts = self.servo.angles(stamps_ns[:, None] + delays_ns)
        cosines = np.cos(tilts)
        sines = np.sin(tilts)
        rotation = self.transform_mount_to_world[:3, :3]
        position = self.transform_mount_to_world[:3, 3]

        def tilted(x: np.ndarray | float, y: np.ndarray | float, z: float) -> np.ndarray:
            return (
                np.stack([cosines * x + sines * z, y + 0 * tilts, cosines * z - sines * x], axis=-1)
                @ rotation.T
            )

        x, y, z = MOUNT.laser_offset
        return position + tilted(x, y, z), tilted(np.cos(self._angles), np.sin(self._angles), 0.0)

    def transform_camera_to_world(self, stamp_ns: int) -> np.ndarray:
        pose = self.design.transform_camera_to_parent
        if self.design.camera_tilts:
            pose = MOUNT.transform_laser_to_mount(float(self.servo.angles(stamp_ns))) @ pose
        return self.transform_mount_to_world @ pose

    def photograph(self, scene: Scene, stamp_ns: int) -> np.ndarray:
        return photograph(
            scene, self.design.camera, self.transform_camera_to_world(stamp_ns), self._rng
        ).image
