"""The scan_assembler node."""

from contextlib import suppress
from typing import Any

from sensor_msgs.msg import JointState, LaserScan, PointCloud2

from clutter_perception.calibration.clock import find_clock_offset
from clutter_perception.errors import InputError
from clutter_perception.files.calibration import CalibrationSettings
from clutter_perception.frame import Frame
from clutter_perception.head.assembler import Assembled, AssemblerSettings, SweepAssembler
from clutter_perception.head.mount import MountSettings, TiltSourceSettings
from clutter_perception.head.scan import read_scan
from clutter_perception.head.sweep import Sweep
from clutter_perception.head.sweep_agreement import MOST_SWEEPS, SweepAgreement
from clutter_perception.messages.basics import SECOND, read_stamp
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import cloud_message
from clutter_perception.settings import Settings

TICK_NS = SECOND // 10
FEWEST_SWEEPS = 3
"""Two of one direction tell a clock offset from noise."""
QUEUE = 400
"""Ten seconds of scans, so that a busy machine delays them and loses none."""


class ScanAssembler(SetdownNode):
    """Gathers the lines of a tilting scanner into one cloud for each sweep."""

    NAME = "scan_assembler"
    SETTINGS = (AssemblerSettings, TiltSourceSettings, MountSettings, CalibrationSettings)
    FIXED = ("tilt_from_joint_states", "calibration")

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._time_offset = self.settings(CalibrationSettings).load().scan_time_offset or 0.0
        self.reconfigure(self.settings(AssemblerSettings))
        self._running_ns = self._heard_ns = 0
        self._first_sweeps: list[tuple[Sweep, Frame]] = []
        self._agreement = SweepAgreement()
        self._comparer = self.newest_only(self._compare, niceness=10)
        self._clouds = self.publisher(
            PointCloud2, "sweep_cloud", "a sweep: a row for each line, stamped at its middle"
        )
        self.listen(LaserScan, "scan", self._on_scan, "the scanner's lines", depth=QUEUE)
        if self.settings(TiltSourceSettings).tilt_from_joint_states:
            self.listen(JointState, "joint_states", self._on_joint_state, "the tilt", depth=QUEUE)
        self.create_timer(TICK_NS / SECOND, self._tick)

    def reconfigure(self, settings: Settings) -> None:
        if isinstance(settings, AssemblerSettings):
            self.assembler = SweepAssembler(settings, self.transforms.lookup, self._time_offset)

    def _on_joint_state(self, message: JointState) -> None:
        mount = self.settings(MountSettings)
        if (tilt := mount.read_tilt(message)) is not None:
            self.transforms.send(read_stamp(message.header.stamp), mount.link(tilt))

    def _on_scan(self, message: LaserScan) -> None:
        self._heard_ns = self._running_ns
        self._publish(self.assembler.add(read_scan(message), self._running_ns))

    def _tick(self) -> None:
        """Waits are counted in ticks: after a stall, the clock would give up on messages that are
        still queued."""
        self._running_ns += TICK_NS
        is_silent = self._running_ns - self._heard_ns > self.assembler.settings.rest_time * SECOND
        with self.status.reporting("sweep"):
            self._publish(
                (self.assembler.flush if is_silent else self.assembler.retry)(self._running_ns)
            )
        self.status.value("scans placed", self.assembler.placed)
        self.status.value("scans lost", self.assembler.lost)
        if self.assembler.problem:
            self.status.warn("scans", self.assembler.problem)
        else:
            self.status.clear("scans")

    def _publish(self, sweeps: list[Assembled]) -> None:
        for sweep in sweeps:
            cloud = self.assembler.cloud(sweep)
            self._clouds.publish(cloud_message(cloud))
            if len(self._first_sweeps) < MOST_SWEEPS:
                self._first_sweeps.append((sweep.sweep, cloud))
                if len(self._first_sweeps) >= FEWEST_SWEEPS:
                    self._comparer.submit(list(self._first_sweeps))

    def _compare(self, sweeps: list[tuple[Sweep, Frame]]) -> None:
        """Warns if the sweeps up and down disagree, with the clock offset that would explain it."""
        for _, cloud in sweeps[self._agreement.count :]:
            self._agreement.add(cloud)
        if not (doubt := self._agreement.doubt):
            self.status.clear("clock offset")
            return
        with suppress(InputError):
            offset = find_clock_offset([sweep for sweep, _ in sweeps]).seconds
            way = "late" if offset < 0 else "early"
            doubt = f"the scans' stamps seem {1000 * abs(offset):.0f} ms {way}: {doubt}"
        self.status.warn("clock offset", doubt)


def main() -> None:
    run(ScanAssembler)
