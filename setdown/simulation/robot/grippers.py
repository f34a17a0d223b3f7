"""Models of three grippers with their drivers. Positions are those of the driven joint."""

from collections import deque

import numpy as np

from placement_planner.execution.arm import Command, Status
from setdown.simulation.robot.world import TICK, World

TOLERANCE = 0.01
"""Joint units within which ros2_control reports success: a whole centimetre of a sliding finger."""
STALL_SPEED, STALL_TIME = 0.001, 1.0


class PlainGripper:
    """A position servo under one of ros2_control's gripper controllers. A new goal replaces the
    target at once, and the target stays in force after the goal has ended."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self.world = world
        self.is_stuck = False
        self.is_frozen = False
        """Its state repeats the last position, as after a serial error."""
        self._rng = rng
        self._command: Command | None = None
        self._target: float | None = None
        self._moved = (0.0, world.finger)
        self._reading = world.finger

    @property
    def position(self) -> float:
        """As the driver reports it."""
        if not self.is_frozen:
            self._reading = self._measure()
        return self._reading

    def start(self, command: Command, position: float, now: float) -> None:
        if self._command is not None:
            self._command.status = Status.ENDED
        command.status = Status.RUNNING
        self._command = command
        self._target = position
        self._moved = (now, self.position)

    def reset(self) -> None:
        """After an object has been put between the fingers."""
        self._target = None

    def update(self, now: float) -> None:
        if self._target is None:
            return
        if not self.is_stuck:
            self._drive(self._target)
        if self._command is None:
            return
        position = self.position
        if abs(position - self._moved[1]) > STALL_SPEED * TICK:
            self._moved = (now, position)
        has_arrived = abs(position - self._target) < TOLERANCE
        if has_arrived or now - self._moved[0] > STALL_TIME:
            self._command.status = Status.SUCCEEDED if has_arrived else Status.ENDED
            self._command = None

    def _measure(self) -> float:
        return self.world.finger

    def _drive(self, target: float) -> None:
        self.world.grip(target)

    def _drive_at_full_force(self, target: float, speed: float) -> None:
        """Opens at so many metres a second. Any target inside the object grips it fully."""
        hand = self.world.hand
        gap = hand.gap(self.world.finger)
        wanted = hand.gap(target)
        if wanted < gap - 0.0005:
            self.world.grip(hand.position(min(wanted, gap - 0.005)))
        else:
            aimed = max(hand.gap(self.world.grip_target), gap)
            self.world.grip(hand.position(min(aimed + speed * TICK, wanted)))


class Robotiq(PlainGripper):
    """A 2F-85: it knows its position in 227 steps, and stops at a current limit."""

    def _measure(self) -> float:
        step = float(np.ptp(self.world.hand.positions)) / 227
        return round(self.world.finger / step) * step

    def _drive(self, target: float) -> None:
        self._drive_at_full_force(target, 0.15)


class FrankaHand(PlainGripper):
    """It accepts every goal and preempts none, so that they queue. A second grasp may hang."""

    UNHOMED = 0.001
    """Metres by which its homed width is under the URDF's."""
    HANGS = 0.3

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        super().__init__(world, rng)
        self._queue: deque[tuple[Command, float]] = deque()
        self._begins = 0.0
        self._ends = 0.0
        self._is_grasping = True

    def start(self, command: Command, position: float, now: float) -> None:
        command.status = Status.RUNNING
        self._queue.append((command, position))

    def update(self, now: float) -> None:
        if self._command is None and self._queue:
            self._take_next(now)
        if self._target is not None and now >= self._begins and not self.is_stuck:
            self._drive_at_full_force(self._target, 0.1)
        if self._command is not None and now >= self._ends:
            self._command.status = Status.ENDED if self.is_stuck else Status.SUCCEEDED
            self._command = None

    def _take_next(self, now: float) -> None:
        command, position = self._queue.popleft()
        hand = self.world.hand
        widening = hand.gap(position) - hand.gap(self.world.finger)
        if hand.gap(position) > hand.gaps[-1] - self.UNHOMED:
            command.status = Status.ENDED
            return
        moving = max(widening, 0.0) / 0.1
        self._ends = now + max(self._rng.uniform(0.3, 1.0), moving + 0.05)
        self._begins = self._ends - moving - 0.05
        if widening < 0 and self._is_grasping and self._rng.random() < self.HANGS:
            self._ends = np.inf
        self._is_grasping = widening < 0
        self._command = command
        self._target = position


GRIPPERS = {"plain": PlainGripper, "robotiq": Robotiq, "franka": FrankaHand}
