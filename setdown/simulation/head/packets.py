"""The servo's side of the Dynamixel wire protocols 1.0 and 2.0."""

from dataclasses import dataclass

HEADERS = {1: b"\xff\xff", 2: b"\xff\xff\xfd\x00"}
STATUS = 0x55
STUFFED = b"\xff\xff\xfd\xfd"
UNSTUFFED = b"\xff\xff\xfd"


@dataclass(frozen=True)
class Instruction:
    servo_id: int
    code: int
    parameters: bytes


def take_instruction(protocol: int, received: bytearray) -> Instruction | None:
    """Removes the first sound packet from `received`, with anything before it. None if there is
    none yet."""
    header = HEADERS[protocol]
    body_start = len(header) + 1 + protocol
    while (start := received.find(header)) >= 0:
        del received[:start]
        end = body_start + int.from_bytes(received[len(header) + 1 : body_start], "little")
        # Protocol 2.0's header reads as the start of a long 1.0 packet for id 253, which no servo
        # has.
        foreign = protocol == 1 and received.startswith(HEADERS[2])
        if len(received) < end and not foreign:
            return None
        packet = bytes(received[: end - protocol])
        check = received[end - protocol : end]
        if not foreign and len(packet) > body_start and check == _check(protocol, packet):
            del received[:end]
            body = (
                packet[body_start:]
                if protocol == 1
                else packet[body_start:].replace(STUFFED, UNSTUFFED)
            )
            return Instruction(packet[len(header)], body[0], body[1:])
        del received[0]
    return None


def status_packet(protocol: int, servo_id: int, error: int, data: bytes) -> bytes:
    body = (
        bytes([error]) + data
        if protocol == 1
        else (bytes([STATUS, error]) + data).replace(UNSTUFFED, STUFFED)
    )
    packet = (
        HEADERS[protocol]
        + bytes([servo_id])
        + (len(body) + protocol).to_bytes(protocol, "little")
        + body
    )
    return packet + _check(protocol, packet)


def _check(protocol: int, packet: bytes) -> bytes:
    """A one-byte checksum, or a two-byte CRC with the polynomial 0x8005."""
    if protocol == 1:
        return bytes([~sum(packet[2:]) & 0xFF])
    crc = 0
    for byte in packet:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ 0x8005 if crc & 0x8000 else crc << 1) & 0xFFFF
    return crc.to_bytes(2, "little")
