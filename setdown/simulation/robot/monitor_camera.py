"""A small depth camera that feeds the scene monitor in the benchmarks."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import mujoco
import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.frame import Frame
from clutter_perception.geometry import rigid, transform_points, unit
from clutter_perception.segmentation import Segmentation
from placement_planner.motion.scan import SegmentedScan
from setdown.simulation.caster import make_rays
from setdown.simulation.depth_camera import STRUCTURED_LIGHT, DepthSensor
from setdown.simulation.noise import smooth_noise
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.model import INTRUDER_GROUP, ROBOT_GROUP, THING_GROUP
from setdown.simulation.scene import Scene

CAMERA = Camera(160, 120, 131.0, 131.0, 79.5, 59.5)
PERIOD = 0.5
MOVING = np.isin(np.arange(6), (ROBOT_GROUP, THING_GROUP, INTRUDER_GROUP)).astype(np.uint8)


def fixed_at(
    transform_camera_to_world: np.ndarray, transform_world_to_base: np.ndarray
) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    """The `poses` of a camera that stands still. The second transform is the robot's own belief."""
    return lambda: (transform_camera_to_world, transform_world_to_base @ transform_camera_to_world)


class MonitorCamera:
    """Its scans show the robot, and have a Kinect's noise, steps and warp, but no colours and no
    labels. So the monitor finds what stands out from the table, and never a sheet of paper."""

    def __init__(
        self,
        arm: DirectArm,
        scene: Scene,
        poses: Callable[[], tuple[np.ndarray, np.ndarray]],
        rng: np.random.Generator,
        latency: float = 0.2,
        camera: Camera = CAMERA,
        sensor: DepthSensor = STRUCTURED_LIGHT,
        mounts: tuple[str, ...] = (),
    ) -> None:
        """`poses` gives the camera's true pose in the world, and that in the base frame as the robot
        believes it. `latency` is in seconds, and `mounts` are as in `SegmentedScan`."""
        self.latency = latency
        self._arm = arm
        self._scene = scene
        self._poses = poses
        self._rng = rng
        self._camera = camera
        self._sensor = sensor
        self._mounts = mounts
        self._aim(poses()[0])
        shape = (camera.height, camera.width)
        self._warp = sensor.bow / 2 * smooth_noise(rng, shape, camera.width / 2)
        self._unlabelled = Segmentation((), np.zeros(shape, np.uint8), np.zeros(shape, np.float32))
        self._next = arm.now() + rng.uniform(0, PERIOD)
        self._under_way: deque[SegmentedScan] = deque()

    def update(self) -> None:
        """After each tick."""
        now = self._arm.now()
        if now >= self._next:
            self._next = max(self._next, now - PERIOD / 2) + PERIOD
            self._under_way.append(self._scan())
        if self._under_way and now >= self._under_way[0].stamp + self.latency:
            self._arm.newest_scan = self._under_way.popleft()

    def _aim(self, transform_camera_to_world: np.ndarray) -> None:
        self._pose = transform_camera_to_world
        self._eye = transform_camera_to_world[:3, 3].copy()
        rays = transform_points(rigid(transform_camera_to_world[:3, :3]), self._camera.rays())
        self._still = self._scene.opaque_caster.cast(make_rays(self._eye, rays)).distances.copy()
        self._lengths = np.linalg.norm(rays, axis=-1).ravel()
        self._directions = unit(rays).reshape(-1, 3)

    def _scan(self) -> SegmentedScan:
        sensor = self._sensor
        pose, to_base = self._poses()
        if not np.array_equal(pose, self._pose):
            self._aim(pose)
        depth = self._true_depth().reshape(self._warp.shape).clip(0.01, 5.0)
        nearness = 1 / depth + self._warp + sensor.noise * self._rng.standard_normal(depth.shape)
        depth = 1 / (np.rint(nearness / sensor.step) * sensor.step)
        depth[depth < sensor.nearest] = 0.0
        frame = replace(
            Frame.from_depth(depth, None, self._camera), stamp_ns=round(self._arm.now() * 1e9)
        )
        positions = self._arm.joints().positions
        return SegmentedScan(frame, self._unlabelled, to_base, positions, self._mounts)

    def _true_depth(self) -> np.ndarray:
        """The scene's, cut short by whatever moves. Only rays that pass near that are cast."""
        model = self._arm.world.model
        data = self._arm.world.data
        geoms = np.flatnonzero(MOVING[model.geom_group])
        centres = data.geom_xpos[geoms] - self._eye
        tangents = np.sqrt(((centres**2).sum(axis=1) - model.geom_rbound[geoms] ** 2).clip(0))
        near = np.flatnonzero((self._directions @ centres.T > tangents).any(axis=1))
        depth = self._still.copy()
        if len(near):
            found = np.empty(len(near), np.int32)
            ranges = np.empty(len(near))
            rays = self._directions[near].ravel()
            mujoco.mj_multiRay(
                model, data, self._eye, rays, MOVING, True, -1, found, ranges, None, len(near), 3.0
            )
            hit = near[found >= 0]
            depth[hit] = np.minimum(depth[hit], ranges[found >= 0] / self._lengths[hit])
        return depth
