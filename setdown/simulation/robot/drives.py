"""The simulated robot's controllers and wrist sensor, with the delay and the noise of real ones."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from clutter_perception.settings import Settings, setting
from placement_planner.motion.timing import Trajectory
from setdown.simulation.robot.world import TICK, World

START_TIME = 1000.0
"""Seconds. A ROS stamp of zero has a meaning of its own."""
NOISE_SHARES = np.array([1, 1, 1, 0.05, 0.05, 0.05])
"""Of the noise, for the force in newtons and the torque in newton metres."""


@dataclass(frozen=True)
class DriveSettings(Settings):
    command_delay: float = setting(0.02, "seconds from a command to the motion", 0.0, 1.0)
    wrench_noise: float = setting(0.2, "newtons of noise on each axis of each reading", 0.0, 5.0)
    wrench_bias: float = setting(
        4.0, "newtons that the sensor adds, in a random direction", 0.0, 100.0
    )
    bias_drift: float = setting(0.1, "newtons a second by which the bias changes", 0.0, 5.0)
    wrench_reversed: bool = setting(False, "report the force by the hand, not that on it")
    gripper_stuck: bool = setting(False, "the gripper ignores its commands")


class Drives:
    """Like ros2_control's trajectory controller, it starts each trajectory from, and holds, the
    measured position."""

    def __init__(self, world: World, settings: DriveSettings, rng: np.random.Generator) -> None:
        self.world = world
        self.settings = settings
        self._rng = rng
        self.ticks = 0
        self.is_moving = False
        """From a trajectory's acceptance to its end."""
        self._commands: deque[tuple[float, Callable[[], None]]] = deque()
        self._plan: deque[tuple[np.ndarray, np.ndarray]] = deque()
        self._held = world.joints
        self._velocity = np.zeros(len(world.joints))
        self._bias, self._drift = (
            vector / np.linalg.norm(vector) for vector in rng.normal(size=(2, 3))
        )

    @property
    def time(self) -> float:
        return START_TIME + self.ticks * TICK

    def follow(self, trajectory: Trajectory) -> None:
        self.is_moving = True
        self._later(lambda: self._start(trajectory))

    def hold(self) -> None:
        self.is_moving = False
        self._later(self._halt)

    def grip(self, position: float) -> None:
        if not self.settings.gripper_stuck:
            self._later(lambda: self.world.grip(position))

    def tick(self) -> None:
        while self._commands and self._commands[0][0] <= self.time + 1e-6:
            self._commands.popleft()[1]()
        if self._plan:
            self._held, self._velocity = self._plan.popleft()
            self.is_moving &= bool(self._plan or self._commands)
        elif not self._commands:
            self.is_moving = False
        self.world.step(self._held, self._velocity)
        self.ticks += 1

    def read_wrench(self) -> np.ndarray:
        """Force and torque in the sensor's frame."""
        settings = self.settings
        wrench = self.world.wrench + self._rng.normal(0, settings.wrench_noise, 6) * NOISE_SHARES
        wrench[:3] += (
            settings.wrench_bias * self._bias
            + settings.bias_drift * self.ticks * TICK * self._drift
        )
        return -wrench if settings.wrench_reversed else wrench

    def _later(self, command: Callable[[], None]) -> None:
        self._commands.append((self.time + self.settings.command_delay, command))

    def _halt(self) -> None:
        self._plan.clear()
        self._held = self.world.joints
        self._velocity = 0 * self._velocity

    def _start(self, trajectory: Trajectory) -> None:
        times = trajectory.times
        positions = trajectory.positions
        velocities = trajectory.velocities
        if times[0] > 0:
            times = np.append(0.0, times)
            positions = np.vstack([self.world.joints, positions])
            velocities = None if velocities is None else np.vstack([self._velocity, velocities])
        moments = np.minimum(np.arange(times[-1] / TICK + 2) * TICK, times[-1])
        if velocities is None or len(times) < 2:
            samples = np.column_stack([np.interp(moments, times, column) for column in positions.T])
        else:
            samples = CubicHermiteSpline(times, positions, velocities)(moments)
        rates = np.diff(samples, axis=0) / TICK
        rates[-1] = 0.0
        self._plan = deque(zip(samples[1:], rates, strict=True))
