"""The simulated robot behind its drivers: commands arrive late, and readings at their own rates."""

from collections import deque
from collections.abc import Callable

import numpy as np

from placement_planner.execution.arm import Command, JointStates
from placement_planner.motion.timing import Trajectory
from setdown.simulation.robot.grippers import GRIPPERS
from setdown.simulation.robot.hardware import DriveSettings
from setdown.simulation.robot.joint_sensors import JointSensors
from setdown.simulation.robot.trajectory_controller import TrajectoryController
from setdown.simulation.robot.world import TICK, World
from setdown.simulation.robot.wrist_sensor import WristSensor

START_TIME = 1000.0
"""Seconds. A ROS stamp of zero has a meaning of its own."""


class Drives:
    """Of `command_delay`, one tick passes before the controller has a goal, and the rest between
    its set point and the servos."""

    def __init__(self, world: World, settings: DriveSettings, rng: np.random.Generator) -> None:
        self.world = world
        self.settings = settings
        self.ticks = 0
        self.controller = TrajectoryController(world.hardware, world.joints)
        self.gripper = GRIPPERS[world.hardware.gripper](world, rng)
        self.sensor = WristSensor(world, rng)
        self.joint_sensors = JointSensors(world, rng.spawn(1)[0])
        self.efforts: tuple[float, np.ndarray] | None = None
        """The stamp and the arm's efforts, if the last tick brought any."""
        self.wrenches = (np.empty(0), np.empty((0, 6)))
        """The stamps and the readings of the last tick."""
        self.joints = JointStates({}, {})
        self.silent_joints: set[str] = set()
        self._messages: deque[tuple[float, Callable[[], None]]] = deque()
        self._set_points: deque[tuple[np.ndarray, np.ndarray]] = deque()
        self._finger = self.gripper.position
        self._report_joints()

    @property
    def time(self) -> float:
        return START_TIME + self.ticks * TICK

    @property
    def is_moving(self) -> bool:
        return self.controller.is_moving

    def follow(self, trajectory: Trajectory, late: float = 0.0, is_linear: bool = False) -> Command:
        """`late` are the seconds that its sender has spent since the last tick."""
        command = Command()
        self._send(
            late,
            lambda: self.controller.start(
                command, trajectory, is_linear, self.time, self.world.joints
            ),
        )
        return command

    def cancel(self, late: float = 0.0) -> None:
        self._send(late, lambda: self.controller.cancel(self.world.joints))

    def grip(self, position: float, late: float = 0.0) -> Command:
        command = Command()
        self._send(late, lambda: self.gripper.start(command, position, self.time))
        return command

    def hand_over(self, index: int, error: np.ndarray | None = None) -> None:
        """As `World.hand_over`."""
        self.gripper.reset()
        self.world.hand_over(index, error)
        self._finger = self.gripper.position
        self._report_joints()

    def tick(self) -> None:
        hardware = self.world.hardware
        while self._messages and self._messages[0][0] <= self.time + 1e-6:
            self._messages.popleft()[1]()
        self._set_points.append(
            self.controller.update(self.time, self.world.joints, self.settings.speed_slider)
        )
        delay = round((self.settings.command_delay + hardware.extra_delay) / TICK)
        while len(self._set_points) > max(delay, 1):
            self._set_points.popleft()
        self.gripper.is_stuck = self.settings.gripper_stuck
        self.gripper.update(self.time)
        self.world.step(*self._set_points[0])
        self.ticks += 1
        if hardware.source == "wrench":
            self.wrenches = self.sensor.read(self.settings, self.time, self.ticks * TICK)
        self.efforts = self.joint_sensors.efforts(self.settings.wrench_fault, self.time)
        if self._is_due(hardware.finger_period):
            self._finger = self.gripper.position
        if self._is_due(hardware.joint_period):
            self._report_joints()

    def _is_due(self, period: float) -> bool:
        return (self.ticks * TICK + 1e-6) % period < TICK - 1e-6

    def _report_joints(self) -> None:
        reading = self.joint_sensors.positions(self.settings.wrench_fault, self.time)
        if reading is None:
            return
        stamp, joints = reading
        positions = dict(zip(self.world.chain.names, joints.tolist(), strict=True))
        positions[self.world.hand.joint] = self._finger
        for name in self.silent_joints:
            del positions[name]
        stamps = dict.fromkeys(positions, stamp)
        self.joints = JointStates(
            {**self.joints.positions, **positions}, {**self.joints.stamps, **stamps}
        )

    def _send(self, late: float, deliver: Callable[[], None]) -> None:
        """It arrives with the first tick that begins after it was sent."""
        self._messages.append((self.time + late + 0.002, deliver))
