"""Reads and writes of one servo's registers, through dynamixel-sdk."""

import termios
from collections.abc import Callable
from typing import Any

from dynamixel_sdk import COMM_SUCCESS, PacketHandler, PortHandler

from clutter_perception.head.dynamixel import Register, ServoError

REPLY_OVERHEAD = {1: 6, 2: 11}
"""By protocol: the bytes of a status packet besides its data."""
READ_REQUEST_SIZE = {1: 8, 2: 14}
REFUSAL_BITS = {1: 0x5A, 2: 0x7F}
ALERT_BITS = {1: 0x25, 2: 0x80}
TAG_LENGTHS = range(5, 12)
"""Longer than any register, and short enough to stay within every control table."""


class BadReply(ServoError):
    """One exchange failed. The next may work."""


class _Port(PortHandler):
    """The SDK's port, made to sleep instead of spin while it waits, and to count the bytes of a
    reply."""

    def __init__(self, name: str, patience: float) -> None:
        super().__init__(name)
        self.patience = patience
        self.received = 0

    def clearPort(self) -> None:
        self.ser.reset_input_buffer()
        self.received = 0

    def setPacketTimeout(self, packet_length: int) -> None:
        self.setPacketTimeoutMillis(1000 * self.patience + self.tx_time_per_byte * packet_length)

    def readPort(self, length: int) -> bytes:
        data = self.ser.read(length)
        self.received += len(data)
        return data


class ServoBus:
    """An open serial port with one servo on it. `alert` holds the hardware-fault bits of its last
    reply."""

    def __init__(
        self, device: str, baud_rate: int, protocol: int, servo_id: int, patience: float
    ) -> None:
        self.protocol = protocol
        self.servo_id = servo_id
        self.alert = 0
        self.request_seconds = 10 * READ_REQUEST_SIZE[protocol] / baud_rate
        self._failures = 0
        self._packets = PacketHandler(float(protocol))
        self._port = _Port(device, patience)
        try:
            opened = self._port.setBaudRate(baud_rate)
        except (OSError, termios.error) as error:
            raise ServoError(f"cannot open the servo's port {device}: {error}") from error
        if not opened:
            raise ServoError(f"dynamixel-sdk does not offer the baud rate {baud_rate}")
        self._port.ser.timeout = 0.005
        self._port.ser.write_timeout = patience

    def read(self, register: Register) -> int:
        return self._read(register, register.size)

    def read_fresh(self, register: Register) -> int:
        """A read that cannot take the late reply to an earlier one for its own.

        Packets carry no sequence number, so the length asked for stands in: it changes after every
        failure.
        """
        return self._read(register, TAG_LENGTHS[self._failures % len(TAG_LENGTHS)])

    def write(self, register: Register, value: int) -> None:
        data = list(value.to_bytes(register.size, "little", signed=value < 0))
        self._exchange(0, self._packets.writeTxRx, register.address, register.size, data)

    def reboot(self) -> None:
        self._exchange(0, self._packets.reboot)

    def close(self) -> None:
        self._port.closePort()

    def _read(self, register: Register, length: int) -> int:
        (data,) = self._exchange(length, self._packets.readTxRx, register.address, length)
        return int.from_bytes(bytes(data[: register.size]), "little", signed=register.size > 1)

    def _exchange(self, reply_length: int, call: Callable[..., tuple], *arguments: Any) -> list:
        try:
            *data, result, error_bits = call(self._port, self.servo_id, *arguments)
        except (OSError, termios.error) as error:
            raise ServoError(f"the servo's port {self._port.port_name} is gone: {error}") from error
        if (
            result != COMM_SUCCESS
            or self._port.received != REPLY_OVERHEAD[self.protocol] + reply_length
        ):
            self._failures += 1
            what = "a damaged or late reply" if self._port.received else "no reply"
            raise BadReply(f"{what} from servo {self.servo_id} on {self._port.port_name}")
        self.alert = error_bits & ALERT_BITS[self.protocol]
        if refusal := error_bits & REFUSAL_BITS[self.protocol]:
            raise BadReply(
                f"servo {self.servo_id} refused a command: {self._packets.getRxPacketError(refusal)}"
            )
        return data
