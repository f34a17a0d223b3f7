"""The force on the hand, told from the joints of an arm that has no wrist sensor.

A geared joint's friction is as large as the forces of a placement, and takes any value between its
two extremes while the joint stands still. So there are two measures here. `size` is what friction
cannot explain, and holds in any motion. `upward` is far finer, but only its changes mean anything,
and only while the arm keeps going one way.
"""

import math
from collections import deque

import numpy as np

from clutter_perception.errors import InputError
from placement_planner.execution.arm import Arm
from placement_planner.execution.force_source import UNKNOWN_MASS, ForceSource, check_age
from placement_planner.execution.robot_model import RobotModel
from placement_planner.faults import Code, Fault
from placement_planner.motion.cartesian_path import CartesianPath
from placement_planner.robot.dynamics import GRAVITY
from placement_planner.robot.settings import read_numbers

SMOOTHING = 0.08
"""Seconds over which readings are averaged."""
KEPT = 0.6
MASS_ERROR = 0.15
"""The share by which the URDF's masses, and a stated mass of the object, may be wrong."""
PAYLOAD_SHARE = 0.12
"""Of the motors' torque: the most that an object of unknown mass takes."""
SHORTEST_LEVER = 0.15
"""Of the arm's reach. A push on a link has a lever even where one on the tool has none."""
ROTOR = 0.05
"""Seconds squared a radian: a geared motor's own inertia, which no URDF gives, over its torque."""
SPEED_TICKS, FADING = 4, 0.9
"""Ticks over which a joint's speed is taken, and the share of an acceleration that lasts one."""


class JointLoad(ForceSource):
    """Keeps the joints' torques less those of the arm's own weight. Subclasses say where the
    torques come from."""

    def __init__(self, robot_model: RobotModel, joints: np.ndarray, now: float) -> None:
        self.contact = robot_model.settings.contact
        self.chain = robot_model.chain
        self.dynamics = robot_model.dynamics
        self.friction = per_joint(
            self.contact.joint_friction, "joint_friction", self.dynamics.friction
        )
        self.stiffness = self.contact.arm_stiffness / self.chain.units**2
        self.noise = np.zeros(len(joints))
        """Each joint's standard deviation over one reading."""
        self.period = 0.0
        """Seconds between two new values."""
        self._path: deque[tuple[float, np.ndarray]] = deque(maxlen=2 * SPEED_TICKS + 1)
        self._speeds = np.zeros(len(joints))
        self._accelerations = np.zeros(len(joints))
        self._up = np.array([0.0, 0.0, 1.0])
        self._weight = 0.0
        self._weight_doubt = 0.0
        self._move_to(joints)
        self._zero = np.zeros(len(joints))
        self._zero_gravity = self._gravity
        self._zero_levers = self._levers
        self._unexplained = np.zeros(len(joints))
        """Torque that the zero may be wrong by, beyond friction."""
        self.listen(now)

    def listen(self, now: float) -> None:
        self._readings: deque[tuple[float, np.ndarray]] = deque()
        self._changed = now

    def carry(self, mass: float | None, up: np.ndarray) -> None:
        self._up = up
        self.dynamics.set_up(up)
        self._move_to(self._joints)
        payload = PAYLOAD_SHARE * (self.dynamics.rated * self.chain.units).max() / self.chain.reach
        self._weight = GRAVITY * (mass or 0.0)
        self._weight_doubt = MASS_ERROR * self._weight or min(GRAVITY * UNKNOWN_MASS, payload)
        self._readings.clear()

    def measure_noise(self, seconds: float) -> None:
        readings = self._since(seconds)
        self.noise = readings.std(axis=0)

    def zero(self, seconds: float, up: np.ndarray, heaviest: float) -> None:
        self._zero = self._since(seconds).mean(axis=0)
        self._zero_gravity = self._gravity
        self._zero_levers = self._levers
        self.is_zeroed = True

    def take_zero_of(self, other: "JointLoad") -> None:
        self._zero = other._zero
        self._zero_gravity = other._zero_gravity
        self._zero_levers = other._zero_levers
        self.is_zeroed = True

    def unload(self, seconds: float, sign: float, heaviest: float) -> None:
        self._unexplained = self._unexplained + self._weight_doubt * np.abs(self._zero_levers)
        self._weight = 0.0
        self._weight_doubt = 0.0
        self._readings = deque([(self._readings[-1][0], self._zero)])

    def size(self, speed: float = 0.0) -> float:
        """The least force on the tool that explains the torques beyond their `slack`."""
        excess = np.abs(self.torques() - self._zero) - self.slack()
        levers = np.linalg.norm(self._jacobian[:3], axis=0)
        shortest = SHORTEST_LEVER * self.chain.reach
        return max(float((excess / np.maximum(levers, shortest)).max()), 0.0)

    def slack(self) -> np.ndarray:
        """For each joint, the change of torque since the zero that need not be a push."""
        model = MASS_ERROR * np.abs(self._gravity - self._zero_gravity)
        model += MASS_ERROR / 5 * self.dynamics.heaviest
        model += self._weight_doubt * np.abs(self._levers - self._zero_levers)
        units = self.chain.units
        inertia = self.dynamics.inertia(self._joints) + ROTOR * self.dynamics.rated / units
        motion = 1.5 * inertia * self._accelerations + self.friction * self._speeds / units
        return 2 * self.friction + self._unexplained + model + motion + 2 * self.noise

    def torques(self) -> np.ndarray:
        """What each joint gives beyond the weight of the arm and its object, smoothed."""
        return self._since(SMOOTHING).mean(axis=0)

    def upward(self, baseline: np.ndarray) -> float:
        """Newtons that push the hand up, since the `torques` were these."""
        return float(self.shares() @ (baseline - self.torques()))

    def borne(self, before: np.ndarray) -> float:
        """Newtons that push the hand up since the `torques` were these, by the joints' levers
        alone. Friction that turns round in a joint which no such push can load is not in it."""
        return float(self._levers @ (before - self.torques()) / (self._levers @ self._levers))

    def upward_noise(self) -> float:
        """The standard deviation of `upward`."""
        count = max(SMOOTHING / self.period, 1.0) if self.period else 1.0
        return float(np.linalg.norm(self.shares() * self.noise)) / math.sqrt(count)

    def shares(self) -> np.ndarray:
        """The newtons of `upward` that a unit of each joint's torque stands for."""
        raise NotImplementedError

    def go_along(self, line: CartesianPath, depth: float) -> None:
        """Tells that the arm is so many metres down a vertical line."""

    def play(self) -> float:
        """Metres that the set point goes down before every joint's friction has turned round."""
        raise NotImplementedError

    def easing(self, joints: np.ndarray) -> np.ndarray:
        """A shift of the set point that turns each joint's friction toward lifting the tool.
        Without it, the joints with the least friction would start a lift alone, and some of them
        lower the tool."""
        levers = self._up @ self.chain.jacobian(joints)[:3]
        share = np.clip(4 * levers / np.abs(levers).max(), -1, 1)
        return 2 * share * self.friction / self.stiffness

    def is_quiet(self, now: float) -> bool:
        """Whether a new value is overdue."""
        return False

    def _move_to(self, joints: np.ndarray) -> None:
        self._joints = joints
        self._jacobian = self.chain.jacobian(joints)
        self._levers = self._up @ self._jacobian[:3]
        self._gravity = self.dynamics.gravity(joints)

    def _note_motion(self, now: float, joints: np.ndarray) -> None:
        self._path.append((now, joints))
        first, middle = self._path[0], self._path[len(self._path) // 2]
        if first[0] < middle[0] < now:
            before = (middle[1] - first[1]) / (middle[0] - first[0])
            speeds = (joints - middle[1]) / (now - middle[0])
            accelerations = np.abs(speeds - before) / ((now - first[0]) / 2)
            self._speeds = np.abs(speeds)
            self._accelerations = np.maximum(accelerations, FADING * self._accelerations)

    def _add(self, stamp: float, torques: np.ndarray) -> None:
        self._readings.append((stamp, torques - self._gravity - self._weight * self._levers))
        while self._readings[0][0] < stamp - KEPT:
            self._readings.popleft()

    def _since(self, seconds: float) -> np.ndarray:
        first = self._readings[-1][0] - seconds + 1e-6
        return np.array([torques for stamp, torques in self._readings if stamp >= first])


class EffortLoad(JointLoad):
    """From the `effort` of the joint states."""

    def __init__(self, robot_model: RobotModel, joints: np.ndarray, now: float) -> None:
        super().__init__(robot_model, joints, now)
        self._scale = per_joint(self.contact.effort_scale, "effort_scale", np.ones(len(joints)))
        self._last = np.zeros(len(joints))
        self._shares = np.zeros(len(joints))
        self._changes: deque[float] = deque(maxlen=100)

    def listen(self, now: float) -> None:
        super().listen(now)
        self._heard = now

    def update(self, arm: Arm, joints: np.ndarray, tool_pose: np.ndarray) -> None:
        now = arm.now()
        timeout = self.contact.sensor_timeout
        stamps, efforts = arm.efforts()
        self._move_to(joints)
        self._note_motion(now, joints)
        if len(stamps):
            if not math.isfinite(efforts.sum()):
                raise Fault(Code.SENSOR_FAULT, "a joint's effort is not a finite number")
            check_age("the joints' efforts are", now - float(stamps[-1]), timeout)
            self._heard = now
            self._add(float(stamps[-1]), self._scale * efforts.mean(axis=0))
            if (efforts[-1] != self._last).any():
                self._changed = now
                self._changes.append(now)
            self._last = efforts[-1]
        if (silence := now - self._heard) > timeout:
            raise Fault(
                Code.SENSOR_FAULT, f"no effort has come with the joints for {silence:.2f} s"
            )
        if self.period and now - self._changed > max(timeout, 5 * self.period):
            raise Fault(Code.SENSOR_FAULT, "the joints' efforts are stale: they repeat one value")

    def measure_noise(self, seconds: float) -> None:
        super().measure_noise(seconds)
        changes = sum(moment > self._heard - seconds for moment in self._changes)
        self.period = seconds / max(changes, 1)

    def zero(self, seconds: float, up: np.ndarray, heaviest: float) -> None:
        """Refuses efforts in other units, or of the other sign: they do not show the arm's weight."""
        super().zero(seconds, up, heaviest)
        doubt = self._weight_doubt * np.abs(self._levers) + self.slack()
        excess = np.abs(self._zero) - 0.3 * np.abs(self._gravity) - doubt
        if excess.max() > 0:
            index = int(excess.argmax())
            expected = self._gravity[index] + self._weight * self._levers[index]
            raise Fault(
                Code.SENSOR_FAULT,
                f"{self.chain.names[index]} reports an effort of {expected + self._zero[index]:.2f}, "
                f"but by the URDF it bears {expected:.2f}; set effort_scale",
            )

    def is_quiet(self, now: float) -> bool:
        return now - self._changed > max(0.03, 2.5 * self.period) - 1e-6

    def shares(self) -> np.ndarray:
        """The joints' speeds in a rise along the line. By virtual work, a joint that hardly moves
        then adds hardly any friction, and a push from the side adds nothing."""
        return self._shares

    def go_along(self, line: CartesianPath, depth: float) -> None:
        self._shares = (line.at(depth - 0.002) - line.at(depth + 0.002)) / 0.004

    def play(self) -> float:
        friction_force = np.abs(self.shares()) @ self.friction
        return float(2 * (self.friction**2 / self.stiffness).sum() / friction_force)


class FollowingLoad(JointLoad):
    """From how far each servo is behind its set point. It needs servos that give like springs."""

    def __init__(self, robot_model: RobotModel, joints: np.ndarray, now: float) -> None:
        super().__init__(robot_model, joints, now)
        self._set_points: deque[tuple[float, np.ndarray]] = deque()
        self._now = now
        self._play = self.contact.backlash * self.chain.units

    def carry(self, mass: float | None, up: np.ndarray) -> None:
        """Nobody has told the set point yet, so it is taken to be what the sag implies."""
        super().carry(mass, up)
        self._set_points = deque([(-np.inf, self._joints + self.sag(self._joints))])
        self._zero_levers = self._levers
        self._unexplained = self.stiffness * self._play + self._weight_doubt * np.abs(self._levers)

    def sag(self, joints: np.ndarray) -> np.ndarray:
        levers = self._up @ self.chain.jacobian(joints)[:3]
        return self._give(self.dynamics.gravity(joints) + self._weight * levers)

    def _give(self, torques: np.ndarray) -> np.ndarray:
        """How far each servo trails its set point under a load, which also takes up its play."""
        return torques / self.stiffness + self._play / 2 * np.tanh(torques / self.friction)

    def follow(self, set_point: np.ndarray) -> None:
        self._set_points.append((self._now, set_point))

    def update(self, arm: Arm, joints: np.ndarray, tool_pose: np.ndarray) -> None:
        self._now = arm.now()
        self._move_to(joints)
        due = self._now - self.contact.stop_delay
        while len(self._set_points) > 1 and self._set_points[1][0] <= due:
            self._set_points.popleft()
        set_point = self._set_points[0][1] if self._set_points else joints
        # Not the joints' own motion, in which a shove would pass for the arm's inertia.
        self._note_motion(self._now, set_point)
        errors = set_point - joints
        within_play = errors.clip(-self._play / 2, self._play / 2)
        self._add(self._now, self.stiffness * (errors - within_play))

    def slack(self) -> np.ndarray:
        """A moving servo trails its set point by more or less than `stop_delay`."""
        under_way = np.abs(self._set_points[-1][1] - self._set_points[0][1])
        return super().slack() + self.stiffness * under_way

    def shares(self) -> np.ndarray:
        """These make `upward` the tool's stiffness times its height above the set point's, but for
        the play."""
        yields = self._levers / self.stiffness
        return yields / (yields @ self._levers)

    def play(self) -> float:
        return float(2 * np.abs(self._levers) @ (self.friction / self.stiffness))

    def pressing(self, force: float) -> np.ndarray:
        """The shift of the set point that presses down with so many newtons, and turns nothing."""
        torques = self.torques() + self._gravity + self._weight * self._levers
        return self._give(torques - force * self._levers) - self._give(torques)


def per_joint(text: str, name: str, default: np.ndarray) -> np.ndarray:
    """A setting that gives one number for all joints, or one for each."""
    numbers = read_numbers(text, name)
    if len(numbers) not in (0, 1, len(default)) or not numbers.all():
        raise InputError(f"{name} must be one number or {len(default)}, and none may be 0")
    return np.broadcast_to(numbers, default.shape) if len(numbers) else default
