"""An emulated Dynamixel on a pseudo-terminal, which dynamixel-sdk opens like a USB adapter."""

import os
import tempfile
import threading
import tty
from collections import deque
from enum import Enum, auto
from pathlib import Path

from setdown.simulation.head.packets import status_packet, take_instruction
from setdown.simulation.head.servo_model import ServoModel


class Mishap(Enum):
    """What may befall a reply."""

    LOST = auto()
    CORRUPT = auto()
    CUT_OFF = auto()
    LATE = auto()
    """It comes only after the next request."""


class ServoEmulator:
    """Answers on `port` from a thread until it is closed. Each of `mishaps` spoils one reply, in
    turn."""

    def __init__(self, model: ServoModel, servo_id: int = 1) -> None:
        self.model = model
        self.servo_id = servo_id
        self.mishaps: deque[Mishap] = deque()
        self._folder = tempfile.TemporaryDirectory(prefix="setdown-servo-")
        self.port = Path(self._folder.name) / "tty"
        self.plug_in()

    def plug_in(self) -> None:
        self._servo_end, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        self.port.symlink_to(os.ttyname(self._host_end))
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="servo_emulator", daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        """The port goes away, as when the USB cable is pulled."""
        if not self._unplugged.is_set():
            self._unplugged.set()
            os.write(self._host_end, b"\0")
            self._thread.join()
            self.port.unlink()
            os.close(self._servo_end)
            os.close(self._host_end)

    def close(self) -> None:
        self.unplug()
        self._folder.cleanup()

    def _serve(self) -> None:
        protocol = self.model.product.protocol
        received = bytearray()
        held = b""
        while not self._unplugged.is_set():
            received += os.read(self._servo_end, 4096)
            while instruction := take_instruction(protocol, received):
                if instruction.servo_id != self.servo_id:
                    continue
                reply = status_packet(protocol, self.servo_id, *self.model.obey(instruction))
                mishap = self.mishaps.popleft() if self.mishaps else None
                os.write(self._servo_end, held + _spoil(reply, mishap))
                held = reply if mishap is Mishap.LATE else b""


def _spoil(reply: bytes, mishap: Mishap | None) -> bytes:
    if mishap is Mishap.CORRUPT:
        return reply[:-3] + bytes([reply[-3] ^ 0x10]) + reply[-2:]
    if mishap is Mishap.CUT_OFF:
        return reply[:-2]
    return b"" if mishap else reply
