"""Cuts a stream of lines into sweeps, by where the tilt turns or comes to rest."""

from dataclasses import dataclass, field
from math import atan2, radians

import numpy as np

from clutter_perception.head.scan import Line

TURN = radians(1.0)
"""The way back that counts as a turn: three steps of the coarsest servo."""
PROGRESS = radians(0.02)
SAME_TILT = radians(0.15)
MOST_AT_ONE_TILT = 4


@dataclass(frozen=True)
class Sweep:
    """Lines in the order of time. A tilt is in radians about the scanner's axis, from an arbitrary
    zero."""

    lines: list[Line] = field(default_factory=list)
    tilts: list[float] = field(default_factory=list)

    @property
    def span(self) -> float:
        return max(self.tilts, default=0) - min(self.tilts, default=0)

    @property
    def origin(self) -> np.ndarray:
        """The scanner's mean position."""
        return np.mean([line.transform_laser_to_fixed[:3, 3] for line in self.lines], axis=0)

    @property
    def stamp_ns(self) -> int:
        """Its middle."""
        return (self.lines[0].stamp_ns + self.lines[-1].stamp_ns) // 2

    @property
    def ranges(self) -> np.ndarray:
        return as_grid([line.ranges for line in self.lines])

    def part(self, start: int | None, end: int | None) -> "Sweep":
        return Sweep(self.lines[start:end], self.tilts[start:end])


def as_grid(rows: list[np.ndarray]) -> np.ndarray:
    """The rows stacked. Those of a scanner whose count of rays varies are filled up with NaN."""
    grid = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), np.nan, np.float32)
    for target, row in zip(grid, rows, strict=True):
        target[: len(row)] = row
    return grid


class SweepSplitter:
    """The tilt is the scanner's turn about its own x or y axis, so a base that drives or turns does
    not count."""

    def __init__(self, axis: str, rest_seconds: float) -> None:
        self._across = (1, 2) if axis == "x" else (2, 0)
        self._rest_ns = round(1e9 * rest_seconds)
        self._previous: Line | None = None
        self._tilt = 0.0
        self._begin()

    def add(self, line: Line) -> Sweep | None:
        """The sweep that this line shows to be over, if any."""
        interrupted = (
            self._previous is not None and line.stamp_ns - self._previous.stamp_ns > self._rest_ns
        )
        self._follow(line)
        ended = self.flush() if interrupted else None
        recent = self._sweep.tilts[-MOST_AT_ONE_TILT:]
        if len(recent) < MOST_AT_ONE_TILT or any(
            abs(tilt - self._tilt) > SAME_TILT for tilt in recent
        ):
            self._sweep.lines.append(line)
            self._sweep.tilts.append(self._tilt)
        if self._direction:
            return self._advance(line.stamp_ns)
        self._wait(line.stamp_ns)
        return ended

    def flush(self) -> Sweep | None:
        """Ends the sweep that is under way."""
        sweep = self._sweep.part(0, self._end) if self._direction else None
        self._begin()
        return sweep

    def _begin(self) -> None:
        self._sweep = Sweep()
        self._direction = 0
        self._furthest = self._tilt
        self._moved_ns = 0
        self._end = 0

    def _follow(self, line: Line) -> None:
        if self._previous is not None:
            turn = (
                self._previous.transform_laser_to_fixed[:3, :3].T
                @ line.transform_laser_to_fixed[:3, :3]
            )
            a, b = self._across
            self._tilt += atan2(turn[b, a] - turn[a, b], turn[a, a] + turn[b, b])
        self._previous = line

    def _wait(self, stamp_ns: int) -> None:
        if abs(self._tilt - self._furthest) > TURN:
            self._set_off(1 if self._tilt > self._furthest else -1, stamp_ns)
        elif stamp_ns - self._sweep.lines[0].stamp_ns > self._rest_ns // 2:
            self._sweep = self._sweep.part(1, None)

    def _set_off(self, direction: int, stamp_ns: int) -> None:
        self._direction = direction
        self._furthest = self._tilt
        self._moved_ns = stamp_ns
        self._end = len(self._sweep.lines)

    def _advance(self, stamp_ns: int) -> Sweep | None:
        ahead = self._direction * (self._tilt - self._furthest)
        if ahead > PROGRESS:
            self._furthest = self._tilt
            self._moved_ns = stamp_ns
        if ahead > -PROGRESS:
            self._end = len(self._sweep.lines)
        if ahead < -TURN:
            ended = self._sweep.part(0, self._end)
            self._sweep = self._sweep.part(self._end, None)
            self._set_off(-self._direction, stamp_ns)
            return ended
        return self.flush() if stamp_ns - self._moved_ns > self._rest_ns else None
