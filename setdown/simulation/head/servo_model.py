"""A Dynamixel's registers and motion. Its tables are written out apart from the driver's, which
they check."""

from collections import deque
from dataclasses import dataclass, replace
from math import radians, tau

import numpy as np

from clutter_perception.head.servo import Clock
from setdown.simulation.head.packets import Instruction

PING = 1
READ = 2
WRITE = 3
REBOOT = 8
TOP_SPEED = 6.0
"""Radians a second, when the speed register is 0."""
MAX_TORQUE = 14
TORQUE_LIMIT = 34


@dataclass(frozen=True)
class Product:
    number: int
    protocol: int
    positions: int
    travel: float
    rpm_unit: float
    word: int = 2
    table_size: int = 50
    lowest: int = 6
    highest: int = 8
    torque: int = 24
    goal: int = 30
    speed: int = 32
    present: int = 36
    position_mode: int = 0
    hardware_error: int = 0
    overload_bit: int = 0x20

    @property
    def step(self) -> float:
        return self.travel / self.positions


AX_12A = Product(12, 1, 1024, radians(300) * 1024 / 1023, 0.111)
PRODUCTS = {
    "AX-12A": AX_12A,
    "RX-28": replace(AX_12A, number=28),
    "MX-28": Product(29, 1, 4096, tau, 0.114, table_size=74),
    "XL-320": replace(
        AX_12A,
        number=350,
        protocol=2,
        table_size=53,
        present=37,
        position_mode=2,
        hardware_error=50,
        overload_bit=1,
    ),
    "XM430": Product(
        1020,
        2,
        4096,
        tau,
        0.229,
        4,
        148,
        52,
        48,
        64,
        116,
        112,
        132,
        position_mode=3,
        hardware_error=70,
    ),
}


class ServoModel:
    """Moves at its set speed toward its goal, on the given clock, and remembers where it has
    been."""

    def __init__(self, product: str, clock: Clock, angle: float = 0.0) -> None:
        self.product = PRODUCTS[product]
        self.table = bytearray(self.product.table_size)
        self.overloaded = False
        self.sag = 0.0
        """Radians by which it comes to rest short of its goal."""
        self._jammed = False
        self.clock = clock
        self._corners = deque([(clock(), angle)], maxlen=2000)
        """(time, angle), joined by straight lines. The last may lie in the future."""
        self.put(0, self.product.number, 2)
        self.put(self.product.highest, self.product.positions - 1)
        self.put(11, self.product.position_mode, 1)
        self.put(MAX_TORQUE, 1023, 2)
        self.restart()

    def get(self, address: int, size: int = 0) -> int:
        return int.from_bytes(self.table[address : address + (size or self.product.word)], "little")

    def put(self, address: int, value: int, size: int = 0) -> None:
        size = size or self.product.word
        self.table[address : address + size] = value.to_bytes(size, "little")

    def angles(self, stamps_ns: np.ndarray | int) -> np.ndarray:
        """The true angle at these times, in radians from mid-travel."""
        times, angles = zip(*self._corners.copy(), strict=True)
        return np.interp(np.asarray(stamps_ns) - times[0], np.array(times) - times[0], angles)

    @property
    def angle(self) -> float:
        return float(self.angles(self.clock()))

    def restart(self) -> None:
        """As after a dip in its supply: limp, with no speed limit."""
        self.overloaded = False
        self.put(self.product.torque, 0, 1)
        self.put(self.product.speed, 0)
        self.put(self.product.goal, self._position())
        self.put(TORQUE_LIMIT, self.get(MAX_TORQUE, 2), 2)
        self._set_off()

    def overload(self) -> None:
        """The servo's own shutdown."""
        self.overloaded = True
        self.put(self.product.torque, 0, 1)
        self.put(TORQUE_LIMIT, 0, 2)
        self._set_off()

    def jam(self, jammed: bool = True) -> None:
        self._jammed = jammed
        self._set_off()

    def obey(self, instruction: Instruction) -> tuple[int, bytes]:
        """The status packet's error byte and data."""
        old = self.product.protocol == 1
        width = self.product.protocol
        address = int.from_bytes(instruction.parameters[:width], "little")
        rest = instruction.parameters[width:]
        error = 0
        data = b""
        if instruction.code == READ:
            error, data = self._read(address, int.from_bytes(rest, "little"))
        elif instruction.code == WRITE:
            error = self._write(address, rest)
        elif instruction.code == REBOOT and not old:
            self.restart()
        elif instruction.code == PING:
            data = b"" if old else bytes(self.table[:2]) + b"\x2d"
        else:
            error = 0x40 if old else 2
        return error | (
            0 if not self.overloaded else self.product.overload_bit if old else 0x80
        ), data

    def _position(self) -> int:
        return self.product.positions // 2 + round(self.angle / self.product.step)

    def _read(self, address: int, length: int) -> tuple[int, bytes]:
        if address + length > len(self.table):
            return (0x08 if self.product.protocol == 1 else 7), b""
        self.put(self.product.present, self._position())
        if self.product.hardware_error:
            self.put(self.product.hardware_error, self.product.overload_bit * self.overloaded, 1)
        return 0, bytes(self.table[address : address + length])

    def _write(self, address: int, data: bytes) -> int:
        product = self.product
        value = int.from_bytes(data, "little")
        if address == product.goal and not self.get(product.lowest) <= value <= self.get(
            product.highest
        ):
            return 0x02 if product.protocol == 1 else 6
        self.table[address : address + len(data)] = data
        if product.protocol == 1 and address == product.goal:
            self.put(product.torque, 1, 1)
        if product.protocol == 1 and address == TORQUE_LIMIT and value:
            self.overloaded = False
        self._set_off()
        return 0

    def _set_off(self) -> None:
        product = self.product
        now_ns = self.clock()
        angle = float(self.angles(now_ns))
        corners = deque(
            (corner for corner in self._corners if corner[0] < now_ns), self._corners.maxlen
        )
        corners.append((now_ns, angle))
        way = (self.get(product.goal) - product.positions // 2) * product.step - angle
        if (
            self.get(product.torque, 1)
            and not self.overloaded
            and not self._jammed
            and abs(way) > self.sag
        ):
            way -= np.sign(way) * self.sag
            speed = min(
                self.get(product.speed) * product.rpm_unit * tau / 60 or TOP_SPEED, TOP_SPEED
            )
            corners.append((now_ns + round(1e9 * abs(way) / speed) + 1, angle + way))
        self._corners = corners
