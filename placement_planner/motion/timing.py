"""Giving a path its times, within the joints' speed limits."""

from dataclasses import dataclass

import numpy as np

from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain

PERIOD = 0.05
PEAK_SPEED, PEAK_ACCELERATION = 1.875, 5.78
"""Of the minimum-jerk profile that covers one unit in one second."""


@dataclass(frozen=True)
class Trajectory:
    """It ends at rest. With no point at time 0 it starts from where the arm is; with no velocities
    it is linear."""

    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray | None = None


def smooth(
    chain: Chain, configurations: np.ndarray, settings: MotionSettings, tool_speed: float
) -> Trajectory:
    """Times a path from rest to rest, with a minimum-jerk profile.

    Args:
        chain: The joints, with their speed limits.
        configurations: (n, joints), evenly spaced along a straight line of the joints or the tool.
        settings: The share of those limits to use, and the joints' acceleration.
        tool_speed: The tool's greatest speed, in metres a second.
    """
    marks = np.linspace(0, 1, len(configurations))

    def along(shares: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(shares, marks, column) for column in configurations.T])

    slopes = np.abs(np.diff(configurations, axis=0)).max(axis=0) * (len(configurations) - 1)
    places = chain.tool_pose(along(np.linspace(0, 1, 17)))[:, :3, 3]
    duration = max(
        PEAK_SPEED * (slopes / (settings.speed_share * chain.speeds)).max(),
        PEAK_SPEED * 16 * np.linalg.norm(np.diff(places, axis=0), axis=1).max() / tool_speed,
        np.sqrt(PEAK_ACCELERATION * slopes.max() / settings.joint_acceleration),
        4 * PERIOD,
    )
    time = np.linspace(0, 1, int(duration / PERIOD) + 2)[1:]
    shares = time**3 * (10 - 15 * time + 6 * time**2)
    rates = 30 * (time * (1 - time)) ** 2 / duration
    low = (shares - 1e-3).clip(0, 1)
    high = (shares + 1e-3).clip(0, 1)
    velocities = (along(high) - along(low)) * (rates / (high - low))[:, None]
    return Trajectory(time * duration, along(shares), velocities)


def segment(
    chain: Chain,
    start: np.ndarray,
    end: np.ndarray,
    seconds: float,
    ramp: float,
    settings: MotionSettings,
) -> Trajectory:
    """A short move at the even speed that takes `seconds`, which it gains and loses over `ramp`
    seconds if it is long enough. It names its start: a controller would begin from the measured
    position, and so jerk an arm that sags under its load."""
    seconds = max(
        seconds, (np.abs(end - start) / (settings.speed_share * chain.speeds)).max(), 0.02
    )
    if not 0 < ramp < seconds - 0.01:
        return Trajectory(np.array([0.0, seconds]), np.array([start, end]))
    velocity = (end - start) / seconds
    positions = np.array([start, start + velocity * ramp / 2, end - velocity * ramp / 2, end])
    return Trajectory(
        np.array([0.0, ramp, seconds, seconds + ramp]), positions, np.outer([0, 1, 1, 0], velocity)
    )
