"""Which of TF's frames the furniture stays put in, and where the arm's base is in it."""

import numpy as np

from clutter_perception.geometry import inverse
from clutter_perception.mapping.view import StillFrameSettings
from clutter_perception.messages.transforms import MissingTransform, OutOfTime
from clutter_perception.nodes.common.base import SetdownNode
from placement_planner.execution.settings import EvidenceSettings
from placement_planner.faults import Code, Fault
from placement_planner.robot.settings import ArmFrames

TF_WAIT = 0.3


class StillFrame:
    def __init__(self, node: SetdownNode) -> None:
        self._node = node
        self._tf = node.transforms
        self._mounts: tuple[str, ...] = ()

    @property
    def base(self) -> str:
        return self._node.settings(ArmFrames).base_frame

    def of(self, frame_id: str) -> str:
        """`still_frame` if TF joins it to a frame, or else the base; '' if it joins neither."""
        names = (self._node.settings(StillFrameSettings).still_frame, self.base)
        return next((name for name in names if self.if_known(name, frame_id) is not None), "")

    def mounts_of(self, frame_id: str) -> tuple[str, ...]:
        """The frame, its parent, and so on."""
        if len(self._mounts) < 2 or self._mounts[0] != frame_id:
            self._mounts = self._tf.ancestry(frame_id)
        return self._mounts

    def to_base(self, frame_id: str, stamp_ns: int) -> np.ndarray:
        """From a frame as it was at a stamp to the base as it is now, even if the robot has driven
        since."""
        still = self.of(frame_id) or self.base
        then = self.lookup(still, frame_id, stamp_ns)
        return inverse(self.lookup(still, self.base)) @ then

    def lookup(self, target: str, source: str, stamp_ns: int | None = None) -> np.ndarray:
        """Waits for a transform that is late, but not for one that TF has never had."""
        try:
            return self._tf.lookup(target, source, stamp_ns)
        except OutOfTime:
            return self._tf.lookup(target, source, stamp_ns, TF_WAIT)

    def if_known(self, target: str, source: str, stamp_ns: int | None = None) -> np.ndarray | None:
        try:
            return self.lookup(target, source, stamp_ns) if target and source else None
        except MissingTransform:
            return None


def check_fresh(node: SetdownNode, stamp_ns: int | None) -> None:
    """Raises unless the newest scan, which has this stamp, is recent enough to start a goal on."""
    if stamp_ns is None:
        topic = node.resolve_topic_name("readings")
        raise Fault(Code.NO_SCAN, f"no scan has come on {topic}")
    limit = node.settings(EvidenceSettings).max_scan_age
    age = (node.get_clock().now().nanoseconds - stamp_ns) / 1e9
    if age > limit:
        raise Fault(
            Code.NO_SCAN, f"the newest scan is {age:.1f} s old, and max_scan_age is {limit:g} s"
        )
    if age < -limit:
        raise Fault(
            Code.NO_SCAN,
            f"the scan's stamp is {-age:.0f} s ahead; is use_sim_time the same everywhere?",
        )
