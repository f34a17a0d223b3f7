from dataclasses import replace

import numpy as np
import pytest
from support.head import floor_scan, nodding, tilt_tree

from clutter_perception.calibration.clock import find_clock_offset
from clutter_perception.errors import InputError
from clutter_perception.head.assembler import AssemblerSettings, SweepAssembler


def sweeps(delay, seconds=4.5):
    """Noisy, and with the left of each line blind: the two sides' rays err opposite ways if their
    times are ignored."""
    rng, tree = np.random.default_rng(0), tilt_tree(np.arange(-0.5, seconds + 0.5, 0.02))
    assembler, found = SweepAssembler(AssemblerSettings(), tree.lookup), []
    for time in np.arange(0, seconds, 0.025):
        scan = floor_scan(time, nodding, rays=481)
        ranges = np.where(np.arange(481) < 240, scan.ranges + rng.normal(0, 0.015, 481), np.inf)
        found += assembler.add(
            replace(scan, stamp_ns=scan.stamp_ns + round(delay * 1e9), ranges=ranges), 0
        )
    return [one.sweep for one in found]


@pytest.mark.parametrize("delay", [-0.084, 0.0, 0.033, 0.2])
def test_finds_the_delay(delay):
    assert find_clock_offset(sweeps(delay)).seconds == pytest.approx(-delay, abs=0.0005)


def test_sweeps_that_all_go_one_way_are_refused():
    with pytest.raises(InputError, match="both up and down"):
        find_clock_offset(sweeps(0.0, 2.5)[::2])
