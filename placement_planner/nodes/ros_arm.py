"""The placing sequence's `Arm`, over what ros2_control offers."""

from collections import deque
from collections.abc import Callable
from threading import Event

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import frame_name, read_stamp, read_vector
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.robot.description import Positions
from placement_planner.execution.arm import ForceReading
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.timing import Trajectory
from placement_planner.nodes.controllers import GripperClient, TrajectoryClient
from placement_planner.nodes.scans import Scans, StampedObservation

DEPTH = 5
"""Of the sensors' queues: a busy node must skip readings, not lag behind them."""
LONGEST_WAIT = 0.02
LATE = 0.04
HISTORY_STEP = 0.05
HISTORY = 400


class RosArm:
    """Callbacks run on the executor's thread, and all else on the goal's."""

    def __init__(self, node: SetdownNode, check_wanted: Callable[[], None]) -> None:
        self._node = node
        self.check_wanted = check_wanted
        self.scans = Scans(node, self._positions_at)
        self._news = Event()
        self._echo = Event()
        self._ping = node.create_guard_condition(self._echo.set)
        self.trajectories = TrajectoryClient(node, self._news.set)
        self._gripper = GripperClient(node)
        self._positions: dict[str, float] = {}
        self._stamps: dict[str, float] = {}
        self._history: deque[tuple[float, Positions]] = deque(maxlen=HISTORY)
        self._wrenches: deque[WrenchStamped] = deque(maxlen=100)
        self._now = self._wrench_stamp = 0.0
        self._mounts: dict[str, np.ndarray] = {}
        self._scan: tuple[StampedObservation, SegmentedScan] | None = None
        node.listen(
            JointState, "joint_states", self._on_joints, "The arm's and the gripper's.", depth=DEPTH
        )
        node.listen(
            WrenchStamped, "wrench", self._on_wrench, "The wrist sensor, in any frame.", depth=DEPTH
        )

    def begin(self, robot_model: RobotModel) -> None:
        """Before each goal."""
        self._robot_model = robot_model
        self._mounts = {}
        self._wrenches.clear()
        self.wait()

    def connect(self) -> None:
        self.trajectories.connect()
        self._gripper.connect()

    def now(self) -> float:
        """As of the last wait, so that time never runs ahead of what has been taken in."""
        return self._now

    def wait(self) -> None:
        self._news.wait(LONGEST_WAIT)
        self._news.clear()
        self._now = self._node.get_clock().now().nanoseconds / 1e9
        # After a busy moment, readings may still sit in the executor's queues. That is no fault of
        # the sensor.
        for _ in range(2 * DEPTH):
            if self._now - min(self._wrench_stamp, self.joints()[0]) < LATE:
                break
            self._echo.clear()
            self._ping.trigger()
            self._echo.wait(1.0)

    def joints(self) -> tuple[float, Positions]:
        return min(
            self._stamps.get(name, 0.0) for name in self._robot_model.chain.names
        ), self._positions

    def forces(self) -> list[ForceReading]:
        messages = [self._wrenches.popleft() for _ in range(len(self._wrenches))]
        return [
            ForceReading(
                read_stamp(one.header.stamp) / 1e9,
                self._mount(one.header.frame_id) @ read_vector(one.wrench.force),
            )
            for one in messages
        ]

    def scan(self) -> SegmentedScan | None:
        observation = self.scans.newest
        if observation is not None and (self._scan is None or self._scan[0] is not observation):
            self._scan = observation, self.scans.in_base(observation)
        return None if self._scan is None else self._scan[1]

    def move(self, trajectory: Trajectory) -> None:
        self.trajectories.send(self._robot_model.chain.names, trajectory)

    def has_arrived(self) -> bool:
        return self.trajectories.has_arrived()

    def stop(self) -> None:
        self.trajectories.stop()

    def grip(self, position: float) -> None:
        self._gripper.send(self._robot_model.hand.joint, position)

    def _on_joints(self, message: JointState) -> None:
        """Arm, gripper and head may each publish their own."""
        stamp = read_stamp(message.header.stamp) / 1e9
        positions = dict(zip(message.name, message.position, strict=False))
        self._positions = {**self._positions, **positions}
        self._stamps = {**self._stamps, **dict.fromkeys(positions, stamp)}
        if not self._history or abs(stamp - self._history[-1][0]) >= HISTORY_STEP:
            self._history.append((stamp, self._positions))

    def _on_wrench(self, message: WrenchStamped) -> None:
        self._wrenches.append(message)
        self._wrench_stamp = read_stamp(message.header.stamp) / 1e9
        self._news.set()

    def _positions_at(self, stamp: float) -> Positions:
        return min(
            list(self._history),
            key=lambda entry: abs(entry[0] - stamp),
            default=(stamp, self._positions),
        )[1]

    def _mount(self, frame_id: str) -> np.ndarray:
        """The rotation from a wrench's frame to the tool's. It is looked up once for a frame on the
        hand."""
        if frame_id in self._mounts:
            return self._mounts[frame_id]
        robot = self._robot_model.robot
        tool = self._robot_model.settings.frames.tool_frame
        link = frame_name(frame_id)
        if link in robot.links:
            poses = robot.link_poses(self._positions)
            rotation = (inverse(poses[tool]) @ poses[link])[:3, :3]
            if robot.joint_of(link) == self._robot_model.chain.joint_ids[-1]:
                self._mounts[frame_id] = rotation
            return rotation
        try:
            return self._node.transforms.lookup(tool, link)[:3, :3]
        except MissingTransform as error:
            raise Fault(Code.NO_TRANSFORM, f"the wrench's frame is unknown: {error}") from error
