"""The last few scans that a placement node has heard, placed in the arm's base frame."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.messages.transforms import MissingTransform, OutOfTime
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.robot.description import Positions
from clutter_perception.segmentation import Segmentation
from placement_planner.execution.settings import EvidenceSettings
from placement_planner.faults import Code, Fault
from placement_planner.motion.scan import SegmentedScan
from placement_planner.robot.settings import ArmFrames

RECENT = 8
TF_WAIT = 0.3


@dataclass(frozen=True)
class StampedObservation:
    """A scan with what TF said at its stamp, which TF itself soon forgets."""

    frame: Frame
    segmentation: Segmentation
    positions: Positions
    transform_cloud_to_base: np.ndarray | MissingTransform
    transform_base_to_still: np.ndarray | None
    transform_tool_to_cloud: np.ndarray | None


class Scans:
    def __init__(
        self, node: SetdownNode, positions_at: Callable[[float], Positions] = lambda stamp: {}
    ) -> None:
        self._node = node
        self._tf = node.transforms
        self._positions_at = positions_at
        self._recent: deque[StampedObservation] = deque(maxlen=RECENT)
        self.kept: StampedObservation | None = None
        """The evidence from before the arm hid the table."""

    def add(self, frame: Frame, segmentation: Segmentation) -> None:
        frames = self._node.settings(ArmFrames)
        stamp_ns = frame.stamp_ns
        to_base: np.ndarray | MissingTransform
        try:
            to_base = self._lookup(frames.base_frame, frame.frame_id, stamp_ns)
        except MissingTransform as error:
            to_base = MissingTransform(
                str(error)
            )  # With its traceback, it would keep the messages alive.
        to_still = self._if_known(
            self._node.settings(EvidenceSettings).still_frame, frames.base_frame, stamp_ns
        )
        tool = self._if_known(frame.frame_id, frames.tool_frame, stamp_ns)
        light = replace(frame, photo=None)
        self._recent.append(
            StampedObservation(
                light, segmentation, self._positions_at(stamp_ns / 1e9), to_base, to_still, tool
            )
        )

    @property
    def newest(self) -> StampedObservation | None:
        return self._recent[-1] if self._recent else None

    def fresh(self) -> StampedObservation:
        """The newest, unless it is too old."""
        observation = self.newest
        limit = self._node.settings(EvidenceSettings).max_scan_age
        if observation is None:
            raise Fault(
                Code.NO_SCAN,
                f"no scan has come on {self._node.resolve_topic_name('labelled_cloud')}",
            )
        age = self.age(observation)
        if age > limit:
            raise Fault(
                Code.NO_SCAN, f"the newest scan is {age:.1f} s old, and max_scan_age is {limit:g} s"
            )
        if age < -limit:
            raise Fault(
                Code.NO_SCAN,
                f"the scan's stamp is {-age:.0f} s ahead; is use_sim_time the same everywhere?",
            )
        return observation

    def age(self, observation: StampedObservation) -> float:
        return (self._node.get_clock().now().nanoseconds - observation.frame.stamp_ns) / 1e9

    def stamped(self, stamp_ns: int) -> StampedObservation | None:
        return next(
            (
                one
                for one in (self.kept, *list(self._recent))
                if one and one.frame.stamp_ns == stamp_ns
            ),
            None,
        )

    def in_base(self, observation: StampedObservation) -> SegmentedScan:
        """In the base frame as it is now, even if the robot has driven since."""
        to_base = observation.transform_cloud_to_base
        if isinstance(to_base, MissingTransform):
            to_base = self._late_transform(observation.frame, to_base)
        if observation.transform_base_to_still is not None:
            to_base = self.still_to_base() @ observation.transform_base_to_still @ to_base
        return SegmentedScan(
            observation.frame, observation.segmentation, to_base, observation.positions
        )

    def _late_transform(self, frame: Frame, first_error: MissingTransform) -> np.ndarray:
        """A node that has just started may hear a scan before it hears /tf_static."""
        base = self._node.settings(ArmFrames).base_frame
        try:
            return self._tf.lookup(base, frame.frame_id, frame.stamp_ns)
        except MissingTransform:
            raise Fault(Code.NO_TRANSFORM, str(first_error)) from None

    def still_to_base(self) -> np.ndarray:
        base = self._node.settings(ArmFrames).base_frame
        still = self._node.settings(EvidenceSettings).still_frame
        found = self._if_known(base, still, None)
        return np.eye(4) if found is None else found

    def _lookup(self, target: str, source: str, stamp_ns: int | None) -> np.ndarray:
        try:
            return self._tf.lookup(target, source, stamp_ns)
        except OutOfTime:
            return self._tf.lookup(target, source, stamp_ns, TF_WAIT)

    def _if_known(self, target: str, source: str, stamp_ns: int | None) -> np.ndarray | None:
        try:
            return self._lookup(target, source, stamp_ns) if target and source else None
        except MissingTransform:
            return None
