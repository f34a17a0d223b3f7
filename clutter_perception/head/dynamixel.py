"""What differs between the families of Dynamixel servos. The figures are from the ROBOTIS
e-Manual."""

from math import radians, tau
from typing import NamedTuple

from clutter_perception.errors import SetdownError


class ServoError(SetdownError):
    """The servo cannot be reached, or cannot be used as it is."""


class Register(NamedTuple):
    address: int
    size: int


MODEL_NUMBER = Register(0, 2)
POSITION_MODE_X = 3
POSITION_MODE_XL320 = 2
TIME_BASED_PROFILE = 0x04
"""The bit of Drive Mode that makes the speed register a duration in milliseconds."""


class Family(NamedTuple):
    """A control table and its units. Angle 0 is the middle of the servo's travel."""

    name: str
    protocol: int
    step: float
    """Radians for one unit of position."""
    center: int
    speed_unit: float
    """Radians a second for one unit of speed."""
    torque: Register = Register(24, 1)
    goal: Register = Register(30, 2)
    speed: Register = Register(32, 2)
    present: Register = Register(36, 2)
    lowest: Register = Register(6, 2)
    highest: Register = Register(8, 2)
    mode: Register | None = None
    position_mode: int = 0
    drive_mode: Register | None = None
    hardware_error: Register | None = None

    def position_of(self, angle: float) -> int:
        return self.center + round(angle / self.step)

    def angle_of(self, position: float) -> float:
        return (position - self.center) * self.step

    def speed_units(self, speed: float) -> int:
        """The nearest setting to a speed in radians a second. Never 0, which means "as fast as you
        can"."""
        return max(1, round(speed / self.speed_unit))


RPM = tau / 60
AX = Family("AX/RX", 1, radians(300) / 1023, 512, 0.111 * RPM)
MX = Family("MX", 1, tau / 4096, 2048, 0.114 * RPM)
MX_12W = MX._replace(name="MX-12W", speed_unit=0.916 * RPM)
XL_320 = AX._replace(
    name="XL-320",
    protocol=2,
    present=Register(37, 2),
    mode=Register(11, 1),
    position_mode=POSITION_MODE_XL320,
    hardware_error=Register(50, 1),
)
X = Family(
    "X",
    2,
    tau / 4096,
    2048,
    0.229 * RPM,
    torque=Register(64, 1),
    goal=Register(116, 4),
    speed=Register(112, 4),
    present=Register(132, 4),
    lowest=Register(52, 4),
    highest=Register(48, 4),
    mode=Register(11, 1),
    position_mode=POSITION_MODE_X,
    drive_mode=Register(10, 1),
    hardware_error=Register(70, 1),
)

MODELS = {
    AX: (10, 12, 18, 24, 28, 64, 300),
    MX: (29, 310, 320),
    MX_12W: (360,),
    XL_320: (350,),
    X: (30, 311, 321, *range(1000, 1250, 10), 1270, 1280, 1001, 1011, 1101, 1111, 1310, 1700),
}

FAULT_BITS = {
    1: {0x01: "wrong input voltage", 0x04: "overheated", 0x20: "overloaded"},
    2: {
        0x01: "wrong input voltage",
        0x04: "overheated",
        0x08: "encoder fault",
        0x10: "circuit fault",
        0x20: "overloaded",
    },
}
"""By protocol: the bits of the status packet (1.0) or of Hardware Error Status (2.0)."""
FAULT_BITS_XL320 = {0x01: "overloaded", 0x02: "overheated", 0x04: "wrong input voltage"}


def family_of(model_number: int) -> Family:
    for family, numbers in MODELS.items():
        if model_number in numbers:
            return family
    raise ServoError(f"Dynamixel model {model_number} is none of the AX, RX, MX and X series")


def describe_faults(family: Family, bits: int) -> str:
    names = FAULT_BITS_XL320 if family is XL_320 else FAULT_BITS[family.protocol]
    return (
        " and ".join(name for bit, name in names.items() if bits & bit)
        or f"hardware error {bits:#04x}"
    )
