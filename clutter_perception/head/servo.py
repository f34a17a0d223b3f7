"""One Dynamixel, in radians."""

from collections.abc import Callable
from dataclasses import dataclass
from math import degrees

from clutter_perception.head.dynamixel import (
    MODEL_NUMBER,
    TIME_BASED_PROFILE,
    Family,
    Register,
    ServoError,
    describe_faults,
    family_of,
)
from clutter_perception.head.servo_bus import BadReply, ServoBus
from clutter_perception.settings import Settings, setting

Clock = Callable[[], int]
"""Gives the time in nanoseconds."""

MAX_TORQUE = Register(14, 2)
TORQUE_LIMIT = Register(34, 2)


@dataclass(frozen=True)
class ServoSettings(Settings):
    port: str = setting("/dev/ttyUSB0", "the servo's serial port")
    baud_rate: int = setting(
        57600, "the servo's baud rate; an AX leaves the factory at 1000000", 9600, 4_000_000
    )
    protocol: int = setting(
        0, "the Dynamixel protocol: 1 or 2, or 0 to try both", choices=(0, 1, 2)
    )
    servo_id: int = setting(1, "the servo's id on its bus", 0, 252)
    reply_timeout: float = setting(
        0.04, "seconds after which a reply is too late to be used", 0.005, 10.0
    )


@dataclass(frozen=True)
class Reading:
    stamp_ns: int
    angle: float


class Servo:
    """Connects on construction, which moves nothing. Angles are the servo's own, 0 in the middle of
    its travel."""

    def __init__(self, settings: ServoSettings, clock: Clock) -> None:
        self._settings = settings
        self._clock = clock
        self._bus, self.family = _find(settings)

    def check_travel(self, low: float, high: float) -> None:
        """Refuses a servo that would not go to these angles at the speed it is told."""
        family = self.family
        bus = self._bus
        lowest = bus.read(family.lowest)
        highest = bus.read(family.highest)
        if lowest == highest or (family.mode and bus.read(family.mode) != family.position_mode):
            raise ServoError(
                "the servo is not in position (joint) mode: set that with the DYNAMIXEL Wizard"
            )
        if family.drive_mode and bus.read(family.drive_mode) & TIME_BASED_PROFILE:
            raise ServoError(
                "the servo's Drive Mode is time-based: make it velocity-based with the DYNAMIXEL Wizard"
            )
        if family.position_of(low) < lowest or family.position_of(high) > highest:
            raise ServoError(
                f"the sweep needs servo angles from {degrees(low):.1f} to {degrees(high):.1f} degrees, but the "
                f"servo's own limits are {degrees(family.angle_of(lowest)):.1f} "
                f"and {degrees(family.angle_of(highest)):.1f}"
            )

    def read(self) -> Reading:
        """The angle, stamped for when the request reached the servo: a USB adapter delays only the
        reply."""
        sent_ns = self._clock()
        position = self._bus.read_fresh(self.family.present)
        seconds = (self._clock() - sent_ns) / 1e9
        if seconds > self._settings.reply_timeout + 3 * self._bus.request_seconds:
            raise BadReply(f"the servo's reply took {1000 * seconds:.0f} ms")
        return Reading(
            sent_ns + round(1e9 * min(seconds, self._bus.request_seconds)),
            self.family.angle_of(position),
        )

    def fault(self) -> str:
        """The hardware fault that the last reply told of, or ""."""
        if not self._bus.alert:
            return ""
        register = self.family.hardware_error
        return describe_faults(
            self.family, self._bus.read(register) if register else self._bus.alert
        )

    def clear_fault(self) -> None:
        """Undoes the servo's own shutdown. It has to be connected again afterwards."""
        if self.family.protocol == 2:
            self._bus.reboot()
        else:
            self._bus.write(self.family.speed, 1)
            self.stop()
            self._bus.write(TORQUE_LIMIT, self._bus.read(MAX_TORQUE))

    def is_powered(self) -> bool:
        """False after a dip in its supply, which also resets its speed to unlimited."""
        return bool(self._bus.read(self.family.torque))

    def move(self, angle: float, speed: float) -> None:
        """The speed is written before every goal, as a servo that has restarted would go flat
        out."""
        self._bus.write(self.family.speed, self.family.speed_units(speed))
        self._bus.write(self.family.torque, 1)
        self._bus.write(self.family.goal, self.family.position_of(angle))

    def stop(self) -> None:
        """Holds the present angle. The torque stays on, or the scanner would drop."""
        self._bus.write(self.family.goal, self._bus.read_fresh(self.family.present))

    def close(self) -> None:
        self._bus.close()


def _find(settings: ServoSettings) -> tuple[ServoBus, Family]:
    for protocol in (settings.protocol,) if settings.protocol else (2, 1):
        bus = ServoBus(
            settings.port, settings.baud_rate, protocol, settings.servo_id, settings.reply_timeout
        )
        try:
            return bus, family_of(bus.read(MODEL_NUMBER))
        except BadReply:
            bus.close()
        except ServoError:
            bus.close()
            raise
    raise ServoError(
        f"no servo with id {settings.servo_id} answers on {settings.port} at {settings.baud_rate} baud: "
        "check its power and cable, servo_id and baud_rate"
    )
