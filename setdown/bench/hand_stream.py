"""What a frame costs in a stream with a moving hand, and how soon the places that it hid are free."""

import time
from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.geometry import transform_points
from clutter_perception.mapping.scene_map import SceneMap
from clutter_perception.mapping.view import View
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.plan import CELL, Plan
from placement_planner.planner import PlannerSettings, plan_on_map
from placement_planner.request import PlacementRequest
from setdown.bench.moving_hand import RATE, to_and_fro, with_moving_hand

UNTIMED = 4
"""Frames with the hand, after which the networks are at work beside the stream."""
FEWEST_LOST, REGAINED = 20, 0.95
"""Safe cells that the hand must have taken, and the share of them that must be safe again."""


class _Stream:
    """The work of the segmenter and the planner, one frame after the other."""

    def __init__(self, request: PlacementRequest) -> None:
        self._request = request
        self._segmenter = Segmenter(SegmenterSettings())
        self._map = SceneMap()
        self._count = 0

    def answer(self, frame: Frame) -> Plan:
        self._count += 1
        frame = replace(frame, stamp_ns=self._count * 10**9 // RATE)
        self._map.add(View(frame, self._segmenter.segment_next(frame)))
        return plan_on_map(self._map, self._request, PlannerSettings())


def measure_stream(frame: Frame, request: PlacementRequest, count: int) -> dict[str, float]:
    """`total_ms` is the mean time to labels, map and candidates over `count` frames. They follow
    with no pause, so the networks' thread gets no time that is not counted.

    Then the hand is gone. `free_again_ms` is by the stamps, and at most a second. A scan in which
    the hand takes no safe cell has none.
    """
    with_hand = list(with_moving_hand(frame, RATE))
    stream = _Stream(request)
    places = _safe_places(stream.answer(frame))
    for number in range(UNTIMED + count):
        if number == UNTIMED:
            start = time.perf_counter()
        plan = stream.answer(with_hand[to_and_fro(number, len(with_hand))])
    figures = {"total_ms": 1000 * (time.perf_counter() - start) / count}
    lost = places[~_are_safe(plan, places)]
    if len(lost) >= FEWEST_LOST:
        for wait in range(RATE + 1):
            share = float(_are_safe(stream.answer(frame), lost).mean())
            figures |= {"free_again_ms": 1000 * wait / RATE, "regained_percent": 100 * share}
            if share >= REGAINED:
                break
    return figures


def _safe_places(plan: Plan) -> np.ndarray:
    if plan.table_map is None or plan.scores is None:
        return np.empty((0, 3))
    middles = np.insert((np.argwhere(plan.scores > 0) + 0.5) * CELL, 2, 0, axis=1)
    return transform_points(plan.table_map.transform_grid_to_cloud, middles)


def _are_safe(plan: Plan, places: np.ndarray) -> np.ndarray:
    if plan.table_map is None or plan.scores is None:
        return np.zeros(len(places), bool)
    return plan.scores.take(plan.table_map.locate(places)[0]) > 0
