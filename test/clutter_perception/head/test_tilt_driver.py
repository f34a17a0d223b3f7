"""The real dynamixel-sdk against the emulated servo, on a clock that the test turns."""

from dataclasses import replace
from math import radians

import numpy as np
import pytest

from clutter_perception.errors import InputError
from clutter_perception.head.dynamixel import family_of
from clutter_perception.head.servo import ServoSettings
from clutter_perception.head.tilt_driver import SweepSettings, TiltDriver
from setdown.simulation.head.servo_emulator import Mishap, ServoEmulator
from setdown.simulation.head.servo_model import PRODUCTS, ServoModel

SWEEP = SweepSettings(min_tilt=0.1, max_tilt=0.6, speed=0.5, cool_down=2.0)
BOTH_PROTOCOLS = pytest.mark.parametrize("product", ["AX-12A", "XM430"])


class Rig:
    def __init__(self, product, sweep=SWEEP, **servo):
        self.now_ns = 10**18
        self.model = ServoModel(product, lambda: self.now_ns)
        self.emulator = ServoEmulator(self.model)
        settings = {"protocol": self.model.product.protocol, "reply_timeout": 0.25, **servo}
        self.driver = TiltDriver(
            ServoSettings(port=str(self.emulator.port), **settings), sweep, lambda: self.now_ns
        )

    def run(self, seconds, period=0.05):
        """The tilts that were read, each checked against the true angle at its stamp."""
        tilts = []
        for _ in range(round(seconds / period)):
            self.now_ns += round(period * 1e9)
            if reading := self.driver.step():
                truth = self.driver._settings.tilt(self.model.angles(reading.stamp_ns))
                assert reading.angle == pytest.approx(truth, abs=0.51 * self.model.product.step)
                tilts.append(reading.angle)
        return np.array(tilts)

    def sweeps(self):
        return np.ptp(self.run(3)) > 0.48 and not self.driver.problem


@pytest.fixture
def rig():
    rigs = []

    def make(*arguments, **options):
        rigs.append(Rig(*arguments, **options))
        return rigs[-1]

    yield make
    for made in rigs:
        made.driver.close()
        made.emulator.close()


@pytest.mark.parametrize("product", PRODUCTS)
def test_finds_the_protocol_and_sweeps_within_the_limits_at_the_set_speed(rig, product):
    head = rig(product, protocol=0)
    head.run(1)
    tilts = head.run(4, period=0.1)
    assert (tilts.min(), tilts.max()) == pytest.approx((0.1, 0.6), abs=0.006)
    assert np.percentile(np.abs(np.diff(tilts)), 70) / 0.1 == pytest.approx(0.5, rel=0.06)


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_crawl_does_not_round_down_to_full_speed(rig, product):
    head = rig(product, replace(SWEEP, speed=0.001))
    assert 0.01 < head.run(3)[-1] < 0.08
    assert not head.driver.problem


def test_a_reversed_and_offset_horn(rig):
    head = rig("MX-28", replace(SWEEP, reverse=True, level_angle=0.2))
    head.run(1)
    start_ns = head.now_ns
    head.run(3)
    angles = head.model.angles(np.arange(start_ns, head.now_ns, 10**7))
    assert (angles.min(), angles.max()) == pytest.approx((-0.4, 0.1), abs=0.01)


def test_once_mode_makes_one_sweep_for_each_request(rig):
    head = rig("XM430", replace(SWEEP, mode="once"))
    assert head.run(3)[10:] == pytest.approx(0.1, abs=0.002)
    for end in (0.6, 0.1):
        head.driver.request_sweep()
        assert head.run(3)[30:] == pytest.approx(end, abs=0.002)


def test_a_servo_that_sags_short_of_its_goal_still_turns(rig):
    head = rig("AX-12A")
    head.model.sag = radians(1.5)
    head.run(2)
    assert np.ptp(head.run(4)) > 0.4
    assert not head.driver.problem


@BOTH_PROTOCOLS
@pytest.mark.parametrize("mishaps", [*([mishap] for mishap in Mishap), [Mishap.LATE] * 3], ids=str)
def test_a_bad_reply_never_gives_an_old_angle_a_new_stamp(rig, product, mishaps):
    head = rig(product)
    head.run(0.5)
    head.emulator.mishaps.extend(mishaps)
    assert 3 <= len(head.run(0.5)) <= 10 - len(mishaps)
    assert not head.driver.problem


def test_a_reply_that_is_sound_but_slow_is_dropped(rig):
    head = rig("XM430")
    head.run(0.5)
    obey = head.model.obey

    def dawdle(instruction):
        head.now_ns += 300_000_000
        return obey(instruction)

    head.model.obey = dawdle
    assert head.driver.step() is None


@BOTH_PROTOCOLS
def test_reconnects_after_being_unplugged(rig, product):
    head = rig(product)
    head.run(0.5)
    head.emulator.unplug()
    assert not len(head.run(2))
    assert str(head.emulator.port) in head.driver.problem
    head.model.restart()
    head.emulator.plug_in()
    head.run(1.5)
    assert head.sweeps()


@pytest.mark.parametrize("product", ["AX-12A", "XL-320", "XM430"])
def test_an_overload_is_named_and_cleared_after_a_rest(rig, product):
    head = rig(product)
    head.run(0.5)
    head.model.overload()
    assert np.ptp(head.run(1.5)) == 0
    assert "overloaded" in head.driver.problem
    head.run(2.5)
    assert head.sweeps()


def test_a_jammed_servo_stops_pushing_and_tries_again(rig):
    head = rig("XM430")
    head.run(0.7)
    head.model.jam()
    stuck_at = head.run(2.5)[-1]
    assert "jammed" in head.driver.problem
    head.model.jam(False)
    assert head.run(1) == pytest.approx(stuck_at)
    head.run(1)
    assert head.sweeps()


@BOTH_PROTOCOLS
def test_keeps_its_speed_after_a_dip_in_the_supply(rig, product):
    head = rig(product)
    head.run(0.7)
    head.model.restart()
    assert np.abs(np.diff(head.run(3))).max() < 0.035
    assert head.sweeps()


@BOTH_PROTOCOLS
def test_closing_stops_the_servo_with_its_torque_on(rig, product):
    head = rig(product)
    head.run(0.7)
    head.emulator.mishaps.append(Mishap.CORRUPT)
    head.driver.close()
    assert head.model.angles(head.now_ns + 10**10) == pytest.approx(head.model.angle, abs=0.003)
    assert head.model.get(head.model.product.torque, 1) == 1


@pytest.mark.parametrize(
    ("product", "register", "complaint"),
    [
        ("AX-12A", (8, 0, 2), "position"),
        ("AX-12A", (8, 550, 2), "own limits"),
        ("XM430", (11, 1, 1), "position"),
        ("XM430", (10, 4, 1), "time-based"),
        ("XM430", (0, 54024, 2), "none of the AX"),
    ],
)
def test_a_servo_that_is_set_up_otherwise_is_not_moved(rig, product, register, complaint):
    head = rig(product)
    head.model.put(*register)
    head.run(0.5)
    assert complaint in head.driver.problem
    assert head.model.angle == 0


def test_a_wrong_id_is_named(rig):
    head = rig("XM430", servo_id=7)
    head.run(0.1)
    assert "id 7" in head.driver.problem


def test_limits_in_the_wrong_order_are_refused():
    with pytest.raises(InputError, match="max_tilt"):
        SweepSettings(min_tilt=0.5, max_tilt=0.2)


@pytest.mark.parametrize("number", [1001, 1011, 1101, 1111, 1310, 1700])
def test_the_newer_x_models_share_the_xm430s_control_table(number):
    assert family_of(number) is family_of(1020)
