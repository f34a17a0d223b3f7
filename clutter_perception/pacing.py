"""Keeping up with a camera that is quicker than the networks.

They judge a frame every `PERIOD`, on another thread. Meanwhile each frame's own readings are labelled
by the last judgement, and whatever has changed since is not free. Which frame is judged, and from
when that counts, depends on the stamps alone.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from clutter_perception.classifier.picture_encoder import CAMERA_RATE
from clutter_perception.classifier.scan_labeller import label_verdicts
from clutter_perception.classifier.semantic_map import SemanticMap
from clutter_perception.classifier.verdict import Verdict
from clutter_perception.compiled import ONE_CORE
from clutter_perception.frame import Frame
from clutter_perception.segmentation import Segmentation
from clutter_perception.surfaces.range_image import flat_points

PERIOD = 0.12
"""Seconds, rounded to whole frames."""
OLDEST = 0.35
"""Seconds after its frame for which a judgement holds."""
SAME_PLACE = 0.002
"""Metres by which the sensor may have moved in the cloud's frame."""
NICENESS = 5


@dataclass(frozen=True)
class Judgement:
    segmentation: Segmentation
    verdicts: tuple[Verdict, ...] = ()
    """On each labelled surface; none if they cannot be carried to another frame."""
    semantics: SemanticMap | None = None

    def carried_to(self, frame: Frame) -> Segmentation | None:
        """None if the frame needs a judgement of its own."""
        hazards = self.segmentation.hazards
        if not self.verdicts or hazards is None or frame.colors is None:
            return None
        if np.abs(frame.origin - hazards.grid.origin).max() > SAME_PLACE:
            return None
        cells = hazards.grid.locate(flat_points(frame))
        verdicts = []
        for verdict in self.verdicts:
            if (carried := verdict.carried_to(verdict.top.of_next(frame, cells))) is None:
                return None
            verdicts.append(carried)
        found = label_verdicts(verdicts, self.semantics)
        assert found.hazards is not None
        return replace(
            self.segmentation,
            labels=found.labels.reshape(frame.shape),
            probability=found.probability.reshape(frame.shape),
            hazards=replace(hazards, chances=found.hazards),
        )


class Pacer:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "judge", _give_way)
        self._judgement: Judgement | None = None
        self._pending: Future[Judgement] | None = None
        self._skipped: Frame | None = None
        self._subject: object = None
        self._stamp = self._judged_at = self._asked_at = -np.inf
        """In seconds: of the last frame, of the judgement's, and of the last that went to be judged."""

    def next(
        self,
        frame: Frame,
        period: float | None,
        subject: object,
        judge: Callable[[Frame | None], Judgement],
    ) -> Segmentation:
        """Labels the stream's next frame.

        Args:
            frame: Its arrays may still be read after the call.
            period: Seconds between the sensor's frames; by default, since the last one here.
            subject: What is asked of the frame. A judgement holds only while that is the same.
            judge: Judges this frame, given the one before if that was not judged. It is never
                called while an earlier call runs.
        """
        now = frame.stamp_ns / 1e9
        period = period or now - self._stamp
        follows = now > self._stamp and 0 < period < CAMERA_RATE and subject == self._subject
        skipped = self._skipped if follows else None
        self._stamp, self._subject, self._skipped = now, subject, None
        # A caller that waits for a judgement drops frames. If the next were due at once, it would
        # never catch up.
        is_due = skipped is not None and now + period / 2 > self._asked_at + PERIOD
        if is_due := is_due or now > self._judged_at + OLDEST:
            self._collect()
        holds = follows and now <= self._judged_at + OLDEST
        if holds and self._judgement and (carried := self._judgement.carried_to(frame)):
            if is_due:
                self._pending = self._thread.submit(judge, skipped)
                self._asked_at = now
            else:
                self._skipped = frame
            return carried
        self._collect()
        self._judgement = None  # In case it fails.
        self._judgement = judge(skipped)
        self._judged_at = self._asked_at = now
        return self._judgement.segmentation

    def _collect(self) -> None:
        if (pending := self._pending) is not None:
            self._pending = self._judgement = None
            self._judgement = pending.result()
            self._judged_at = self._asked_at


def _give_way() -> None:
    """With no core to spare, a frame that is being answered goes before the next judgement."""
    if ONE_CORE.is_set():
        os.nice(NICENESS)
