from types import SimpleNamespace

from clutter_perception.messages.basics import stamp_fields
from clutter_perception.messages.pairing import Pairing


def pairs(pairing, arrivals):
    found = []
    for stream, stamp in arrivals:
        header = SimpleNamespace(stamp=SimpleNamespace(**stamp_fields(stamp)))
        if matched := pairing.add(stream, SimpleNamespace(header=header, stamp=stamp)):
            found.append(tuple(one.stamp for one in matched))
    return found


def test_a_lost_message_does_not_shift_the_pairs_that_follow():
    arrivals = [(0, 0), (1, 2), (0, 33), (1, 68), (0, 66), (1, 101), (0, 99)]
    assert pairs(Pairing(2, tolerance_ns=100), arrivals) == [(0, 2), (66, 68), (99, 101)]


def test_time_may_jump_back():
    assert pairs(Pairing(2), [(0, 900), (1, 900), (0, 933), (0, 10), (1, 10)]) == [
        (900, 900),
        (10, 10),
    ]


def test_streams_on_different_clocks_are_stuck():
    pairing = Pairing(2, tolerance_ns=100, depth=2)
    assert pairs(pairing, [(0, 0), (1, 5000), (0, 33), (1, 5033)]) == []
    assert (pairing.is_stuck, pairing.gap_ns) == (True, 5000)
