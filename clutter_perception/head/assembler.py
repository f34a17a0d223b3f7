"""Scans and TF in, one cloud for each sweep out."""

from collections import deque
from dataclasses import dataclass
from math import degrees

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.head.scan import Line, PlanarScan, place
from clutter_perception.head.sweep import Sweep, SweepSplitter, as_grid
from clutter_perception.head.veiling import find_veiling
from clutter_perception.messages.basics import frame_name
from clutter_perception.messages.transforms import JUMP_NS, Lookup, MissingTransform
from clutter_perception.settings import Settings, setting

MOST_WAITING = 2000


@dataclass(frozen=True)
class AxisSettings(Settings):
    tilt_axis: str = setting(
        "y", "the scanner's own axis that it turns about: y nods, x rolls", choices=("x", "y")
    )


@dataclass(frozen=True)
class AssemblerSettings(AxisSettings):
    fixed_frames: tuple[str, ...] = setting(
        ("odom", "base_link", "tilt_mount"),
        "sweeps are gathered in the first of these that TF links to the scanner",
    )
    tf_wait: float = setting(0.5, "seconds that a scan waits for its TF", 0.0, 30.0)
    rest_time: float = setting(
        1.0, "seconds without tilting, or without scans, that end a sweep", 0.1, 30.0
    )
    min_sweep: float = setting(0.15, "radians that the scanner must tilt for a cloud", 0.02, 6.3)
    remove_veiling: bool = setting(True, "drop the false points that hang behind edges")


@dataclass(frozen=True)
class Assembled:
    sweep: Sweep
    fixed_frame: str


class SweepAssembler:
    """`time_offset` is the seconds to add to a scan's stamp to get TF's time. `problem` says why
    scans are lost."""

    def __init__(
        self, settings: AssemblerSettings, lookup: Lookup, time_offset: float = 0.0
    ) -> None:
        self.settings = settings
        self.placed = 0
        self.lost = 0
        self.problem = ""
        self._lookup = lookup
        self._time_offset = time_offset
        self._waiting: deque[tuple[PlanarScan, int]] = deque()
        self._newest: PlanarScan | None = None
        self._flowing = self._outage = False
        self._placed_ns = 0
        self._restart()

    def add(self, scan: PlanarScan, now_ns: int) -> list[Assembled]:
        """The sweeps that are over. `now_ns` may be on any clock: it only times the wait for TF."""
        if (newest := self._newest) is not None:
            if scan.frame_id != newest.frame_id or scan.stamp_ns < newest.stamp_ns - JUMP_NS:
                self._restart()
            elif scan.stamp_ns <= newest.stamp_ns:
                self._lose(1, "the scans' stamps do not advance")
                return []
        self._newest = scan
        self._waiting.append((scan, now_ns))
        return self.retry(now_ns)

    def retry(self, now_ns: int) -> list[Assembled]:
        """Places the scans whose TF has come."""
        sweeps = []
        while self._waiting:
            scan, since_ns = self._waiting[0]
            try:
                line = self._place(scan)
            except MissingTransform as missing:
                # While scans are being placed, TF is only behind in its queue.
                if (
                    0 <= now_ns - max(since_ns, self._placed_ns) <= 1e9 * self.settings.tf_wait
                    and len(self._waiting) < MOST_WAITING
                ):
                    break
                self._waiting.popleft()
                self._lose(1, f"scans are lost for want of TF: {missing}")
                self._outage = self._flowing
                continue
            if self._outage:
                # TF is back, and would place the waiting scans by a straight line across its own
                # gap.
                self._lose(len(self._waiting), self.problem)
                self._waiting.clear()
                self._outage = self._flowing = False
                break
            self._waiting.popleft()
            self._placed_ns = now_ns
            self.placed = self.placed + 1
            self.problem = ""
            self._flowing = True
            sweeps += self._accept(self._splitter.add(line))
        return sweeps

    def flush(self, now_ns: int) -> list[Assembled]:
        """Ends the sweep that is under way, when no more scans are coming."""
        return self.retry(now_ns) + self._accept(self._splitter.flush())

    def _restart(self) -> None:
        self._waiting.clear()
        self._splitter = SweepSplitter(self.settings.tilt_axis, self.settings.rest_time)
        self._fixed_frame = ""
        self._placed_ns = 0
        self._flowing = self._outage = False

    def _lose(self, count: int, problem: str) -> None:
        self.lost = self.lost + count
        self.problem = problem

    def _place(self, scan: PlanarScan) -> Line:
        self._fixed_frame = self._fixed_frame or self._best_frame(scan.frame_id)
        return place(scan, self._lookup, self._fixed_frame, self._time_offset)

    def _best_frame(self, laser_frame: str) -> str:
        reason = ""
        for name in map(frame_name, self.settings.fixed_frames):
            try:
                self._lookup(name, laser_frame, None)
            except MissingTransform as missing:
                reason = str(missing)
            else:
                return name
        raise MissingTransform(
            f"none of fixed_frames ({', '.join(self.settings.fixed_frames)}) will do: {reason}"
        )

    def _accept(self, sweep: Sweep | None) -> list[Assembled]:
        if sweep is None:
            return []
        done = Assembled(sweep, self._fixed_frame)
        best = self._best_frame(sweep.lines[0].scan.frame_id)
        if best != self._fixed_frame:
            self._splitter = SweepSplitter(self.settings.tilt_axis, self.settings.rest_time)
            self._fixed_frame = best
        if sweep.span < self.settings.min_sweep:
            self.problem = f"the scanner tilted by only {degrees(sweep.span):.1f} degrees, which is under min_sweep"
            return []
        return [done]

    def cloud(self, assembled: Assembled) -> Frame:
        """Organised, with a row for each line, from the smallest tilt to the largest, and a column
        for each ray."""
        sweep = assembled.sweep
        order = np.argsort(sweep.tilts, kind="stable")
        lines = [sweep.lines[index] for index in order]
        points = as_grid([line.points for line in lines])
        if self.settings.remove_veiling:
            tilts = np.array(sweep.tilts)[order]
            points[find_veiling(sweep.ranges[order], lines[0].scan.angle_increment, tilts)] = np.nan
        has_intensity = all(len(line.scan.intensities) for line in lines)
        return Frame(
            points,
            intensity=as_grid([line.scan.intensities for line in lines]) if has_intensity else None,
            origin=sweep.origin,
            stamp_ns=sweep.stamp_ns,
            frame_id=assembled.fixed_frame,
        )
