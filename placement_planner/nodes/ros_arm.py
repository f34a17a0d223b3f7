"""The placing sequence's `Arm`, over what ros2_control offers."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

import numpy as np
from rclpy.clock import JumpThreshold
from rclpy.duration import Duration

from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import SECOND, frame_name, read_stamp
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.nodes.common.base import SetdownNode
from placement_planner.execution.arm import Command, EffortReadings, ForceReadings, JointStates
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.timing import Trajectory
from placement_planner.nodes.controllers import GripperClient, TrajectoryClient
from placement_planner.nodes.scans import Scans
from placement_planner.nodes.sensors import Sensors
from placement_planner.nodes.still_frame import StillFrame

POLL_PERIOD = 0.008
MOUNT_PERIOD = 0.1
"""Seconds for which the pose of a wrench's frame is used, unless the URDF fixes it to the hand."""


class RosArm:
    """Its methods are for the goal's thread, which reads the sensors itself: neither a cloud on the
    executor nor a scene check on the worker can hold up the force."""

    def __init__(self, node: SetdownNode, check_wanted: Callable[[], None]) -> None:
        self._node = node
        self.check_wanted = check_wanted
        self.sensors = Sensors(node)
        self.scans = Scans(StillFrame(node), self.sensors.positions_at)
        self.trajectories = TrajectoryClient(node)
        self._gripper = GripperClient(node)
        self._worker = ThreadPoolExecutor(1, "scene-monitor")
        self._work: Future | None = None
        self._now = 0.0
        self.done_with = 0.0
        """The time whose readings have been dealt with."""
        self._mounts: dict[str, tuple[float, np.ndarray]] = {}
        # Simulated time may run faster than the clock on the wall.
        self._time_passed = Event()
        any_step = JumpThreshold(min_forward=Duration(nanoseconds=1), min_backward=None)
        self._on_step = node.get_clock().create_jump_callback(
            any_step, post_callback=lambda _: self._time_passed.set()
        )

    @property
    def is_working(self) -> bool:
        """Whether a request to a controller, or a check of the scene, is under way."""
        senders = (self.trajectories, self._gripper.sender)
        is_checking = self._work is not None and not self._work.done()
        return is_checking or any(sender.is_asking for sender in senders if sender)

    def begin(self, robot_model: RobotModel) -> None:
        """Before each goal."""
        self._robot_model = robot_model
        self._mounts = {}
        self.wait()

    def close(self) -> None:
        self.trajectories.close()
        self._worker.shutdown()
        self._on_step.unregister()

    def now(self) -> float:
        """As of the last wait, so that time never runs ahead of what has been taken in."""
        return self._now

    def wait(self) -> None:
        self.done_with = self._now
        self._time_passed.wait(POLL_PERIOD)
        self._time_passed.clear()
        if self._node.has_failed:
            raise Fault(Code.UNKNOWN, "the node's executor has died")
        self._now = self._node.get_clock().now().nanoseconds / SECOND
        self.sensors.poll()
        self.trajectories.check()
        if self._gripper.sender is not None:
            self._gripper.sender.check()

    def check_controllers(self) -> None:
        self.trajectories.connect()
        self._gripper.connect()

    def joints(self) -> JointStates:
        return self.sensors.joints

    def forces(self) -> ForceReadings:
        messages = self.sensors.take_wrenches()
        if not messages or self._robot_model.settings.contact.contact_source != "wrench":
            return ForceReadings(np.empty(0), np.empty((0, 3)))
        stamps = np.array([read_stamp(one.header.stamp) / SECOND for one in messages])
        vectors = (one.wrench.force for one in messages)
        forces = np.array([(vector.x, vector.y, vector.z) for vector in vectors])
        to_tool = self._robot_model.settings.frames.transform_tool_to_link[:3, :3].T
        return ForceReadings(
            stamps, forces @ (to_tool @ self._mount(messages[-1].header.frame_id)).T
        )

    def efforts(self) -> EffortReadings:
        return self.sensors.take_efforts(self._robot_model.chain.names)

    def scan(self) -> SegmentedScan | None:
        return self.scans.newest

    def keep_out(self) -> tuple[str, ...]:
        return self._node.settings(MotionSettings).keep_out

    def move(self, trajectory: Trajectory) -> Command:
        return self.trajectories.follow(self._robot_model.chain.names, trajectory)

    def cancel(self) -> None:
        self.trajectories.cancel()

    def grip(self, position: float) -> Command:
        return self._gripper.send(self._robot_model.hand.driven, position)

    def in_background(self, check: Callable[[], object]) -> Future:
        self._work = self._worker.submit(check)
        return self._work

    def _mount(self, frame_id: str) -> np.ndarray:
        """The rotation from a wrench's frame to that of the link `tool_frame`."""
        expiry, rotation = self._mounts.get(frame_id, (-np.inf, np.eye(3)))
        if self._now < expiry:
            return rotation
        robot = self._robot_model.robot
        tool = self._robot_model.settings.frames.tool_frame
        link = frame_name(frame_id)
        if link in robot.links:
            poses = robot.link_poses(self.joints().positions)
            rotation = (inverse(poses[tool]) @ poses[link])[:3, :3]
            if robot.joint_of(link) == self._robot_model.chain.joint_ids[-1]:
                self._mounts[frame_id] = (np.inf, rotation)
            return rotation
        try:
            rotation = self._node.transforms.lookup(tool, link)[:3, :3]
        except MissingTransform as error:
            raise Fault(Code.NO_TRANSFORM, f"the wrench's frame is unknown: {error}") from error
        self._mounts[frame_id] = (self._now + MOUNT_PERIOD, rotation)
        return rotation
