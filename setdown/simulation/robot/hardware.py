"""How the controllers, gripper and wrist sensor of each kind of simulated robot behave.

The figures for the UR and the Franka come from their drivers' sources and their users' reports.
Those of the hobby servo are the usual ones of a Feetech STS3215 in simulators. None was measured on
a robot.
"""

from dataclasses import dataclass

import numpy as np

from clutter_perception.settings import Settings, setting
from placement_planner.robot.dynamics import Dynamics

STIFFNESS = 14_000.0
"""Newton metres a radian, of a position servo."""
SERVO_LAG = 0.015
"""Seconds: such a servo's damping over its stiffness."""
FULL_TORQUE = 80.0
"""Newton metres. An arm with weaker motors is softer and lighter in proportion."""
ARMATURE = 0.5
FRICTION_SHARES = (0.03, 0.06)
"""Of a geared joint's rated torque."""
HOBBY_SERVO = np.array([17.8, 0.6, 0.052, 0.028])
HOBBY_LOAD, HOBBY_SPREAD = 0.86, 0.15
"""As a row of `Hardware.servos`, for an arm whose weight asks so many newton metres of it; a heavier
arm gets larger servos. Each differs from that by up to this share."""


@dataclass(frozen=True)
class Hardware:
    source: str = "wrench"
    """The `contact_source` that its driver serves."""
    gripper: str = "plain"
    """'plain', 'robotiq' or 'franka'."""
    mass_error: float = 0.0
    """The share by which each link is heavier or lighter than the URDF says."""
    backlash: float = 0.0
    """Radians of play between each motor and its link. The encoder is on the link's side."""
    encoder_step: float = 0.0
    extra_delay: float = 0.0
    """Seconds by which the arm is later than `command_delay`."""
    springs: tuple[tuple[float, float, float], ...] = ()
    """For seven joints under torque control: P gain, D gain, and friction in newton metres."""
    path_tolerance: float = np.inf
    goal_tolerance: float = np.inf
    joint_period: float = 0.02
    finger_period: float = 0.02
    """Seconds between joint states, and between new positions of the fingers in them."""
    wrench_rate: int = 100
    wrench_frame: str = ""
    """One that only TF knows, in place of the URDF's."""
    wrench_filter: float = 0.0
    """Seconds of its low-pass filter."""
    is_estimate: bool = False
    """The wrench is the force by the robot, worked out from the joints, and 0 at a singularity."""
    omits_hand: bool = False
    """The driver takes the hand's own weight off the wrench."""
    pose_bias: float = 0.0
    """Newtons by which the bias changes with the joints, along each axis."""
    hysteresis: float = 0.0
    """The share of the largest load that stays in the bias."""

    def servos(self, dynamics: Dynamics, stiffness: float, rng: np.random.Generator) -> np.ndarray:
        """(joints, 4): each one's stiffness, damping, friction and armature, in SI units."""
        units = dynamics.chain.units
        count = len(units)
        size = min((dynamics.rated * units).max() / FULL_TORQUE, 1.0) or 1.0
        servos = np.tile([stiffness, SERVO_LAG * stiffness, 0.0, ARMATURE], (count, 1)) * size
        if self.springs:
            servos[:, :3] = [self.springs[0]] * (count - 3) + list(self.springs[-3:])
        if self.source == "effort":
            servos[:, 2] = rng.uniform(*FRICTION_SHARES, count) * dynamics.rated * units
        if self.source == "position":
            spread = 1 + rng.uniform(-HOBBY_SPREAD, HOBBY_SPREAD, (count, 4))
            servos = HOBBY_SERVO * spread * (dynamics.heaviest * units).max() / HOBBY_LOAD
        return servos / units[:, None] ** np.array([2, 2, 1, 2])


HARDWARE = {
    "own": Hardware(),
    "ur": Hardware(
        gripper="robotiq",
        extra_delay=0.02,
        path_tolerance=0.2,
        goal_tolerance=0.1,
        joint_period=0.002,
        finger_period=0.002,
        wrench_rate=500,
        wrench_frame="tool0_controller",
        omits_hand=True,
        pose_bias=0.7,
        hysteresis=0.04,
    ),
    "franka": Hardware(
        gripper="franka",
        springs=(
            *[(600.0, 30.0, 0.5)] * 4,
            (250.0, 10.0, 0.2),
            (150.0, 10.0, 0.2),
            (50.0, 5.0, 0.2),
        ),
        joint_period=1 / 30,
        finger_period=1 / 15,
        wrench_rate=1000,
        wrench_filter=0.01,
        is_estimate=True,
        omits_hand=True,
        pose_bias=1.0,
        hysteresis=0.04,
    ),
    "effort": Hardware("effort", mass_error=0.1, joint_period=0.01),
    "hobby": Hardware(
        "position", mass_error=0.1, backlash=np.radians(1), encoder_step=2 * np.pi / 4096
    ),
}
WITH_WRENCH = tuple(name for name, one in HARDWARE.items() if one.source == "wrench")


@dataclass(frozen=True)
class DriveSettings(Settings):
    command_delay: float = setting(0.02, "seconds from a command to the motion", 0.0, 1.0)
    speed_slider: float = setting(1.0, "the pace at which trajectories run; 0: paused", 0.0, 1.0)
    wrench_noise: float = setting(0.2, "newtons of noise on each axis of each reading", 0.0, 5.0)
    noise_memory: float = setting(0.0, "seconds over which that noise is correlated", 0.0, 1.0)
    wrench_bias: float = setting(
        4.0, "newtons that the sensor adds, in a random direction", 0.0, 100.0
    )
    bias_drift: float = setting(0.1, "newtons a second by which the bias changes", 0.0, 5.0)
    wrench_reversed: bool = setting(False, "report the force with the opposite sign")
    wrench_fault: str = setting(
        "none",
        "how the sensor that feels the touch fails",
        choices=("none", "silent", "late", "frozen", "nan"),
    )
    gripper_stuck: bool = setting(False, "the gripper ignores its commands")


def random_noise(rng: np.random.Generator) -> DriveSettings:
    """From 0.2 to 1 N, white or correlated over 20 ms."""
    return DriveSettings(wrench_noise=rng.uniform(0.2, 1.0), noise_memory=rng.choice([0.0, 0.02]))
