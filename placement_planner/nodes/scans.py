"""The newest scan that the server has heard, placed in the arm's base frame."""

from collections.abc import Callable
from contextlib import suppress

from clutter_perception.frame import Frame
from clutter_perception.messages.transforms import MissingTransform
from clutter_perception.robot.description import Positions
from clutter_perception.segmentation import Segmentation
from placement_planner.motion.scan import SegmentedScan
from placement_planner.nodes.still_frame import StillFrame


class Scans:
    def __init__(self, still: StillFrame, positions_at: Callable[[float], Positions]) -> None:
        self._still = still
        self._positions_at = positions_at
        self.newest: SegmentedScan | None = None
        """Of those that TF could place."""
        self.stamp_ns = 0
        """Of the last of all."""

    def add(self, frame: Frame, segmentation: Segmentation) -> None:
        with suppress(MissingTransform):  # The planner reports it.
            to_base = self._still.to_base(frame.frame_id, frame.stamp_ns)
            positions = self._positions_at(frame.stamp_ns / 1e9)
            mounts = self._still.mounts_of(frame.frame_id)
            self.newest = SegmentedScan(frame, segmentation, to_base, positions, mounts)
        self.stamp_ns = frame.stamp_ns
