"""One part of a table to which no way leads does not use up the search."""

import numpy as np
from support.arm import Desk, spot

from placement_planner.faults import Code
from placement_planner.motion.routes import WAYS_PER_SPOT, RoutePlanner

LEFT = [spot(x, y) for x in np.arange(0.44, 0.56, 0.02) for y in (0.21, 0.23, 0.25)]


def barring(monkeypatch, is_barred):
    """The spots that it is true of have landings, but no way there, after a full search."""
    connect = RoutePlanner.connect

    def barred(self, landings, is_covered):
        landings = list(landings)
        if not is_barred(landings[0].pose):
            return connect(self, landings, is_covered)
        self._ways_left -= WAYS_PER_SPOT
        return None

    monkeypatch.setattr(RoutePlanner, "connect", barred)


def test_a_spot_elsewhere_is_reached_after_many_that_are_cut_off(monkeypatch):
    barring(monkeypatch, lambda pose: pose[1, 3] > 0.1)
    outcome = Desk().place(*LEFT, spot(0.48, 0.0), dry_run=True)
    assert outcome.code == Code.NONE and outcome.pose[1, 3] < 0.1


def test_a_spot_that_was_put_off_is_still_tried(monkeypatch):
    barring(monkeypatch, lambda pose: pose[0, 3] < 0.47)
    outcome = Desk().place(*LEFT, dry_run=True)
    assert outcome.code == Code.NONE and outcome.pose[0, 3] > 0.47
