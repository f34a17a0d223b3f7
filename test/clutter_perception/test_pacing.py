"""Which frames of a stream are judged, and by which judgement each is labelled."""

from dataclasses import replace

import numpy as np

from clutter_perception.frame import Frame
from clutter_perception.pacing import Judgement, Pacer
from clutter_perception.segmentation import Segmentation


class Lasting(Judgement):
    """Nothing ever changes in its view."""

    def carried_to(self, frame):
        return self.segmentation


def labelled_by(numbers, rate, period=None, subjects=None):
    """For the frames with these numbers, the number of the frame whose judgement labels each."""
    pacer, blank = Pacer(), Segmentation((), np.zeros(1), np.zeros(1))
    found = []
    for number, subject in zip(numbers, subjects or [0] * len(numbers), strict=True):
        frame = Frame(np.ones((1, 3)), stamp_ns=10**9 + number * 10**9 // rate)
        judgement = Lasting(replace(blank, focus=number))
        found.append(pacer.next(frame, period, subject, lambda _, own=judgement: own).focus)
    return found


def test_a_quick_stream_has_every_fourth_frame_judged_and_a_slow_one_each():
    assert labelled_by(range(13), 30) == [0] * 8 + [4] * 4 + [8]
    assert labelled_by(range(5), 10) == [0, 1, 2, 3, 4]


def test_a_caller_that_has_dropped_frames_is_not_made_to_wait_twice_in_a_row():
    assert labelled_by([0, 1, 4, 8, 9], 30, 1 / 30) == [0, 0, 0, 0, 4]


def test_no_judgement_holds_after_a_pause_a_jump_back_or_another_request():
    assert labelled_by([0, 1, 20, 21, 5], 30, 1 / 30) == [0, 0, 20, 20, 5]
    assert labelled_by(range(4), 30, subjects=[0, 0, 1, 1]) == [0, 0, 2, 2]
