"""Giving a path its times, within the limits of the joints and of the tool."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain

PERIOD = 0.01
"""Seconds between the samples of a timed path."""
STATIONS = 60
"""The fewest places along a path at which its speed is limited."""
TOOL_ACCELERATION = 1.2
"""Metres a second squared. A kilogram at the wrist then feels like 1.2 N."""
SMOOTHING = 0.08
"""Seconds over which the acceleration builds up. A step in it would shake the held object."""
LEVER = 0.1
"""The metres of travel that one radian of the tool's turning counts as."""


@dataclass(frozen=True)
class Trajectory:
    """What a controller is sent. Its first point is at time 0, and it ends at rest."""

    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    start: float | None = None
    """The moment, in seconds on the robot's clock, that time 0 stands for. None: its arrival."""

    @classmethod
    def holding(cls, joints: np.ndarray) -> "Trajectory":
        """One that keeps the arm at a joint configuration."""
        positions = np.array([joints, joints])
        return cls(np.array([0.0, PERIOD]), positions, np.zeros_like(positions))


@dataclass(frozen=True)
class TimedPath:
    """A motion from rest to rest, sampled every `PERIOD`."""

    positions: np.ndarray
    velocities: np.ndarray
    places: np.ndarray
    """(n, 3): the tool's origin, in metres in the base frame."""
    travel: np.ndarray
    """The metres that the tool has gone, with its turning counted by `LEVER`."""

    @property
    def duration(self) -> float:
        return PERIOD * (len(self.positions) - 1)

    def sample(self, values: np.ndarray, moment: float) -> np.ndarray:
        """One of the path's arrays, at so many seconds from its start."""
        place = min(max(moment / PERIOD, 0.0), len(values) - 1)
        index = min(int(place), len(values) - 2)
        return values[index] + (place - index) * (values[index + 1] - values[index])

    def moment_nearest(self, joints: np.ndarray, first: float, last: float) -> float:
        """The second, between two others, at which the path comes nearest to a configuration."""
        low = min(max(int(first / PERIOD), 0), len(self.positions) - 2)
        positions = self.positions[low : max(int(last / PERIOD), low) + 2]
        steps = np.diff(positions, axis=0)
        offsets = joints - positions[:-1]
        shares = ((offsets * steps).sum(axis=1) / ((steps**2).sum(axis=1) + 1e-30)).clip(0, 1)
        best = int(((offsets - shares[:, None] * steps) ** 2).sum(axis=1).argmin())
        return PERIOD * (low + best + float(shares[best]))


def time_path(
    chain: Chain,
    configurations: np.ndarray,
    settings: MotionSettings,
    tool_speed: Callable[[np.ndarray], np.ndarray | float],
) -> TimedPath:
    """Times a path from rest to rest, as fast as the limits allow.

    Args:
        chain: The joints, with their speed limits.
        configurations: (n, joints), evenly spaced along a path with no sharp corner.
        settings: The share of those limits to use, and the joints' acceleration.
        tool_speed: The tool's most metres a second, once it has gone so many metres.
    """
    marks = np.linspace(0, 1, len(configurations))

    def along(shares: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(shares, marks, column) for column in configurations.T])

    count = max(STATIONS, len(configurations) - 1)
    stations = np.linspace(0, 1, count + 1)
    joints = along(stations)
    joint_slopes = np.abs(np.diff(joints, axis=0)) * count + 1e-9
    tool_slopes = _tool_steps(chain.tool_pose(joints)) * count + 1e-9
    limits = (
        (settings.speed_share * chain.speeds / joint_slopes).min(axis=1),
        tool_speed(np.cumsum(tool_slopes) / count) / tool_slopes,
        np.interp(stations[1:], marks, _bend_speeds(chain, configurations, settings)),
    )
    speeds = np.min(limits, axis=0)
    acceleration = min(
        settings.joint_acceleration / joint_slopes.max(), TOOL_ACCELERATION / tool_slopes.max()
    )
    shares = _fastest_profile(speeds, acceleration)
    positions = along(shares)
    velocities = np.gradient(positions, PERIOD, axis=0)
    velocities[[0, -1]] = 0.0
    poses = chain.tool_pose(positions)
    travel = np.append(0.0, np.cumsum(_tool_steps(poses)))
    return TimedPath(positions, velocities, poses[:, :3, 3], travel)


def _bend_speeds(chain: Chain, configurations: np.ndarray, settings: MotionSettings) -> np.ndarray:
    """The whole paths a second at which the bend at each configuration takes all the acceleration
    that the joints or the tool may have."""
    places = chain.tool_pose(configurations)[:, :3, 3]
    of_joints = np.abs(np.diff(configurations, 2, axis=0)).max(axis=1)
    of_tool = np.linalg.norm(np.diff(places, 2, axis=0), axis=1)
    bends = np.maximum(of_joints / settings.joint_acceleration, of_tool / TOOL_ACCELERATION)
    return 1 / np.sqrt(np.pad(bends, 1) + 1e-12) / (len(configurations) - 1)


def _tool_steps(poses: np.ndarray) -> np.ndarray:
    """The metres from each pose to the next: its shift, or its turn if that counts for more."""
    changes = np.diff(poses, axis=0)
    turns = np.linalg.norm(changes[:, :3, :3], axis=(1, 2)) / np.sqrt(2)
    return np.maximum(np.linalg.norm(changes[:, :3, 3], axis=1), LEVER * turns)


def _fastest_profile(speeds: np.ndarray, acceleration: float) -> np.ndarray:
    """The share of the path that is done after each `PERIOD`.

    Args:
        speeds: The limit between each station and the next, in whole paths a second.
        acceleration: The limit everywhere, in whole paths a second squared.
    """
    squares = np.concatenate([[0.0], np.minimum(speeds[:-1], speeds[1:]) ** 2, [0.0]])
    gains = 2 * acceleration * np.linspace(0, 1, len(squares))
    rising = gains + np.minimum.accumulate(squares - gains)
    falling = np.minimum.accumulate((squares + gains)[::-1])[::-1] - gains
    rates = np.sqrt(np.minimum(rising, falling).clip(0))
    times = np.append(0.0, np.cumsum(2 / len(speeds) / (rates[:-1] + rates[1:])))
    moments = np.arange(0, times[-1] + PERIOD, PERIOD).clip(max=times[-1])
    stations = (np.searchsorted(times, moments, "right") - 1).clip(max=len(speeds) - 1)
    spent = moments - times[stations]
    mean_rates = (rates[stations] + np.interp(moments, times, rates)) / 2
    shares = stations / len(speeds) + spent * mean_rates
    width = round(SMOOTHING / PERIOD)
    smoothed = np.convolve(np.pad(shares, width - 1, "edge"), np.ones(width) / width, "valid")
    return np.append(smoothed[:-1], 1.0)
