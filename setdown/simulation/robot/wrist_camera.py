"""A depth camera on the simulated hand: its mount, what it sees, and its feed in the benchmarks."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.errors import InputError
from clutter_perception.frame import Frame
from clutter_perception.geometry import inverse
from clutter_perception.mapping.view import sweep_between
from clutter_perception.segmentation import Segmentation
from placement_planner.execution.robot_model import RobotModel
from placement_planner.motion.scan import SegmentedScan
from setdown.simulation.depth_camera import DepthSensor, sense_rgbd
from setdown.simulation.robot.description import RobotDescription
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.monitor_camera import MonitorCamera
from setdown.simulation.scene import Scene

WRIST = "wrist"
"""Its name among the sensors."""
LINK = "wrist_camera"
"""Its optical frame."""
CAMERA = Camera(424, 240, 302.8, 302.8, 211.5, 119.5)
"""70 x 43 degrees."""
SMALL = Camera(160, 90, 114.3, 114.3, 79.5, 44.5)
"""The same field, for the scene monitor."""
SENSOR = DepthSensor(baseline=0.03, nearest=0.15)
MOUNT = f"""<mount>
  <link name="{LINK}">
    <inertial><origin xyz="0 0 -0.018"/><mass value="0.08"/>
      <inertia ixx="0.00001" iyy="0.00006" izz="0.00006" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.018"/><geometry><box size="0.09 0.025 0.025"/></geometry></collision>
  </link>
  <joint name="{LINK}_joint" type="fixed">
    <parent link="palm"/><child link="{LINK}"/><origin xyz="-0.08 0 -0.04" rpy="0 0 -1.5707963"/>
  </joint>
</mount>"""
"""It looks along the fingers, from 18 cm behind their tips and 8 cm above."""
REST, LATENCY = 0.6, 0.3
"""Seconds that it stands still before a full view is taken, and until that is segmented."""


def with_wrist_camera(description: RobotDescription) -> RobotDescription:
    if description.has_own_hand:
        raise InputError("the wrist camera's mount fits only the simulator's own hand")
    robot = ElementTree.fromstring(description.urdf)
    robot.extend(ElementTree.fromstring(MOUNT))
    return replace(description, urdf=ElementTree.tostring(robot, "unicode"))


def look_from_wrist(scene: Scene, pose: np.ndarray, rng: np.random.Generator) -> Frame:
    return sense_rgbd(scene, CAMERA, pose, rng, SENSOR).frame


class WristViews:
    """Takes a full view wherever the arm has come to rest. A real camera also gives the views in
    between, which cost too much to render."""

    def __init__(
        self,
        arm: DirectArm,
        scene: Scene,
        robot_model: RobotModel,
        segment: Callable[[Frame, np.ndarray], Segmentation],
        mount_error: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """`mount_error` is the camera's true pose in the frame that the URDF gives it."""
        self.count = 0
        """Of the poses from which views were taken."""
        self.is_on = True
        self.listeners: list[Callable[[SegmentedScan], object]] = []
        self._arm = arm
        self._scene = scene
        self._robot_model = robot_model
        self._segment = segment
        self._mount_error = mount_error
        self._rng = rng
        self._resting = (arm.now(), self.true_pose())
        self._viewed_from = np.zeros((4, 4))
        self._under_way: deque[SegmentedScan] = deque()

    def true_pose(self) -> np.ndarray:
        return self._arm.world.pose_of(LINK) @ self._mount_error

    def believed_pose(self) -> np.ndarray:
        """In the base frame, by the URDF."""
        world = self._arm.world
        return inverse(world.pose_of(world.stage.description.base)) @ world.pose_of(LINK)

    def monitor(self, rng: np.random.Generator) -> MonitorCamera:
        """The same camera's small scans."""
        return MonitorCamera(
            self._arm,
            self._scene,
            lambda: (self.true_pose(), self.believed_pose()),
            rng,
            camera=SMALL,
            sensor=SENSOR,
            mounts=(LINK,),
        )

    @property
    def is_busy(self) -> bool:
        """With a full view, in whose time there are no small scans."""
        return self.is_on and (
            bool(self._under_way) or self._arm.now() - self._resting[0] > REST / 3
        )

    def update(self) -> None:
        """After each tick."""
        now = self._arm.now()
        if self._under_way and now >= self._under_way[0].stamp + LATENCY:
            scan = self._under_way.popleft()
            self._arm.newest_scan = scan
            for listener in self.listeners:
                listener(scan)
        pose = self.true_pose()
        if not self.is_on or sweep_between(self._resting[1], pose) > 0.0005:
            self._resting = (now, pose)
        elif now - self._resting[0] >= REST:
            self._resting = (now, pose)
            self._under_way.append(self.take())

    def take(self) -> SegmentedScan:
        """With the robot cut out, as the segmenter's node cuts it."""
        arm = self._arm
        self.count += sweep_between(self._viewed_from, self.true_pose()) > 0.02
        self._viewed_from = self.true_pose()
        scene = self._scene.with_bodies(arm.world.bodies())
        frame = look_from_wrist(scene, self._viewed_from, self._rng)
        frame = replace(frame, stamp_ns=round(arm.now() * 1e9))
        positions = arm.joints().positions
        unlabelled = Segmentation((), np.zeros(frame.shape, np.uint8), np.zeros(0))
        scan = SegmentedScan(frame, unlabelled, self.believed_pose(), positions, (LINK,))
        scan = scan.without(self._robot_model.spheres(positions))
        return replace(scan, segmentation=self._segment(scan.frame, scan.transform_cloud_to_base))
