"""Counting a trial's outcomes, and the figures that come of the counts."""

import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from recognition.detection import Detection
from recognition.proposals.frame_context import FrameContext, Method
from setdown.simulation.study.scenes import FIRST_OBJECT

T = TypeVar("T")
Outcome = dict[str, Any]


def outcome(detections: Sequence[Detection], instances: np.ndarray, names: list[str]) -> Outcome:
    """A detection is about the body that most of its points lie on.

    Every name but the first right one on an object is wrong, as is a name on the table or on the
    board. `answers` holds each name's score and whether it was right.
    """
    named = set()
    right = set()
    answers = []
    for detection in detections:
        if detection.name is not None:
            number = int(np.bincount(instances.ravel()[detection.indices]).argmax()) - FIRST_OBJECT
            is_object = 0 <= number < len(names)
            is_right = is_object and names[number] == detection.name and number not in right
            named |= {number} if is_object else set()
            right |= {number} if is_right else set()
            answers.append((round(detection.score, 3), is_right))
    return {
        "objects": len(names),
        "right": len(right),
        "missed": len(names) - len(named),
        "answers": answers,
    }


def figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """`recall` is the share of objects named rightly. `paper_recall` leaves wrongly named objects
    out of the count.

    As in the paper, giving no name at all has a precision of 1.
    """
    objects, right, missed = (
        sum(each[key] for each in outcomes) for key in ("objects", "right", "missed")
    )
    given = sum(len(each["answers"]) for each in outcomes)
    return {
        "recall": right / objects,
        "paper_recall": right / max(right + missed, 1),
        "precision": right / given if given else 1.0,
        "ms": float(np.mean([each["ms"] for each in outcomes])),
    }


class SharedContext(FrameContext):
    """Lets many methods share a frame's stages, yet charges each the processor time of all the
    stages it needs."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._costs: dict[Hashable, dict[Hashable, float]] = {}
        """For each stage, the seconds of itself and of each stage under it."""
        self._open: list[dict[Hashable, float]] = []
        self._spent = 0.0

    def run(self, method: Method) -> tuple[tuple[Detection, ...], float]:
        """The detections, and the seconds that they would have taken alone."""
        detections, costs = self._timed("method", lambda: self.detections(method(self)))
        return detections, sum(costs.values())

    def stage(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        key = (compute, arguments)
        if key not in self._costs:
            _, self._costs[key] = self._timed(
                key, lambda: FrameContext.stage(self, compute, *arguments)
            )
        if self._open:
            self._open[-1].update(self._costs[key])
        return super().stage(compute, *arguments)

    def _timed(self, key: Hashable, work: Callable[[], T]) -> tuple[T, dict[Hashable, float]]:
        self._open.append({})
        start = time.process_time()
        before = self._spent
        result = work()
        own = time.process_time() - start - (self._spent - before)
        self._spent += own
        return result, self._open.pop() | {key: own}
