"""Sweeps the servo between two limits, and gets it going again after a fault."""

from contextlib import suppress
from dataclasses import dataclass
from math import degrees, radians

from clutter_perception.errors import InputError
from clutter_perception.head.dynamixel import ServoError
from clutter_perception.head.servo import Clock, Reading, Servo, ServoSettings
from clutter_perception.head.servo_bus import BadReply
from clutter_perception.messages.basics import SECOND
from clutter_perception.settings import Settings, setting

FAILURES_BEFORE_RECONNECTING = 5
RECONNECT_NS = SECOND
STALL_NS = 2 * SECOND
"""Longer than the slowest servo takes for two steps."""
SETTLE_NS = 3 * SECOND // 10
ARRIVED = radians(0.35)
NEARLY_ARRIVED = radians(2.5)
"""Under the scanner's weight a servo comes to rest short of its goal."""


@dataclass(frozen=True)
class SweepSettings(Settings):
    mode: str = setting(
        "continuous", "sweep without end, or once for each request", choices=("continuous", "once")
    )
    min_tilt: float = setting(
        0.15, "the upper end of the sweep, in radians; positive is down", -3.1, 3.1
    )
    max_tilt: float = setting(1.3, "the lower end of the sweep, in radians", -3.1, 3.1)
    speed: float = setting(
        0.2, "radians a second; at 40 Hz this default puts the lines 0.29 degrees apart", 0.001, 3.0
    )
    level_angle: float = setting(
        0.0, "the servo's angle from mid-travel, in radians, at which tilt is 0", -3.15, 3.15
    )
    reverse: bool = setting(False, "whether the scanner tilts up as the servo's position rises")
    cool_down: float = setting(
        10.0, "seconds of rest after an overload or a jam, doubled each time", 0.0, 3600.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_tilt - self.min_tilt < 2 * NEARLY_ARRIVED:
            raise InputError(
                f"max_tilt is {self.max_tilt}, but must be 5 degrees or more over min_tilt {self.min_tilt}"
            )

    def servo_angle(self, tilt: float) -> float:
        return self.level_angle + (-tilt if self.reverse else tilt)

    def tilt(self, servo_angle: float) -> float:
        return (servo_angle - self.level_angle) * (-1 if self.reverse else 1)


class TiltDriver:
    """Call `step` at the rate at which the angle is wanted. `problem` says what is wrong, or is
    empty."""

    def __init__(
        self, servo_settings: ServoSettings, settings: SweepSettings, clock: Clock
    ) -> None:
        self.problem = "the servo is not connected yet"
        self.bad_replies = 0
        self._servo_settings = servo_settings
        self._settings = settings
        self._clock = clock
        self._servo: Servo | None = None
        self._tried_ns: int | None = None
        self._failures = 0
        self._goal: float | None = None
        """The limit that the servo is going to or rests at. None until it has been told one."""
        self._moving = False
        self._requested = False
        self._progress = Reading(0, 0.0)
        self._halted_ns: int | None = None
        self._halts = 0
        self._arrivals = 0

    def request_sweep(self) -> None:
        """One whole sweep, which starts when the present one has ended."""
        self._requested = True

    def configure(self, settings: SweepSettings) -> None:
        self._settings = settings
        self._goal = None

    def step(self) -> Reading | None:
        """The tilt that was measured just now, if one was."""
        try:
            servo = self._servo or self._connect()
            if servo is None:
                return None
            measured = servo.read()
            reading = Reading(measured.stamp_ns, self._settings.tilt(measured.angle))
            self._steer(servo, reading)
        except ServoError as error:
            self._failures += 1
            self.bad_replies += isinstance(error, BadReply)
            if not isinstance(error, BadReply) or self._failures >= FAILURES_BEFORE_RECONNECTING:
                self.problem = str(error)
                self.close()
            return None
        self._failures = 0
        return reading

    def close(self) -> None:
        """Stops the servo, if it still listens, and frees the port."""
        if self._servo is None:
            return
        for _ in range(FAILURES_BEFORE_RECONNECTING if self._moving else 0):
            with suppress(ServoError):
                self._servo.stop()
                break
        self._servo.close()
        self._servo, self._goal, self._moving, self._tried_ns = None, None, False, self._clock()

    def _connect(self) -> Servo | None:
        now_ns = self._clock()
        if self._tried_ns is None or not 0 <= now_ns - self._tried_ns < RECONNECT_NS:
            self._tried_ns = now_ns
            self._servo = Servo(self._servo_settings, self._clock)
            self._failures = 0
        return self._servo

    def _steer(self, servo: Servo, reading: Reading) -> None:
        fault = servo.fault()
        if self._halted_ns is not None:
            self._rest(servo, fault, reading.stamp_ns)
        elif fault:
            self._halt(servo, f"the servo reports: {fault}", reading.stamp_ns)
        elif self._goal is None:
            limits = self._settings.min_tilt, self._settings.max_tilt
            servo.check_travel(*sorted(map(self._settings.servo_angle, limits)))
            self._go(servo, min(limits, key=lambda limit: abs(limit - reading.angle)), reading)
            self.problem = ""
        elif self._moving:
            self._watch(servo, self._goal, reading)
        elif self._requested or self._settings.mode == "continuous":
            at_top = self._goal == self._settings.min_tilt
            self._go(servo, self._settings.max_tilt if at_top else self._settings.min_tilt, reading)
            self._requested = False

    def _go(self, servo: Servo, tilt: float, reading: Reading) -> None:
        self._moving = True
        self._goal = None
        servo.move(self._settings.servo_angle(tilt), self._settings.speed)
        self._goal = tilt
        self._progress = reading

    def _watch(self, servo: Servo, goal: float, reading: Reading) -> None:
        remaining = abs(goal - reading.angle)
        if (
            remaining < abs(goal - self._progress.angle)
            or reading.stamp_ns < self._progress.stamp_ns
        ):
            self._progress = reading
        still_ns = reading.stamp_ns - self._progress.stamp_ns
        if remaining <= ARRIVED or (remaining <= NEARLY_ARRIVED and still_ns > SETTLE_NS):
            self._moving = False
            self._arrivals += 1
            if self._arrivals > 1:  # from one limit to the other: the way is clear
                self._halts = 0
        elif still_ns > STALL_NS and not servo.is_powered():
            self._goal = None
        elif still_ns > STALL_NS:
            self._halt(
                servo,
                f"the servo is jammed at a tilt of {degrees(reading.angle):.1f} degrees",
                reading.stamp_ns,
            )

    def _halt(self, servo: Servo, problem: str, now_ns: int) -> None:
        self.problem = problem
        self._halted_ns = now_ns
        self._halts = self._halts + 1
        self._arrivals = 0
        if self._moving:
            servo.stop()
        self._moving = False
        self._goal = None

    def _rest(self, servo: Servo, fault: str, now_ns: int) -> None:
        assert self._halted_ns is not None
        if (
            0
            <= now_ns - self._halted_ns
            < SECOND * self._settings.cool_down * 2 ** (self._halts - 1)
        ):
            return
        self._halted_ns = None
        if fault:
            servo.clear_fault()
            self.close()
