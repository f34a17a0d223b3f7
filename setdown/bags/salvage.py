"""Reading a bag file from its start, for one whose index is missing or damaged, as when a recorder
was killed."""

import bz2
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader


class Record(NamedTuple):
    """A message as it is stored."""

    topic: str
    type: str
    recorded_ns: int
    data: bytes


def salvage(path: Path) -> Iterator[Record]:
    """The records before the first damage."""
    # Each library has errors of its own for bytes that stop short, and all of them mean the same
    # here.
    with suppress(Exception):
        yield from {".mcap": _mcap_records, ".db3": _sqlite_records}.get(
            path.suffix, _ros1_records
        )(path)


def _mcap_records(path: Path) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    with path.open("rb") as stream:
        for record in StreamReader(stream, record_size_limit=path.stat().st_size).records:
            if isinstance(record, Schema):
                types[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif isinstance(record, Message):
                channel = channels[record.channel_id]
                yield Record(
                    channel.topic, types.get(channel.schema_id, ""), record.log_time, record.data
                )


def _sqlite_records(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {
            key: (name, kind)
            for key, name, kind in database.execute("SELECT id, name, type FROM topics")
        }
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last = -1
        # One row a query: a cursor reads a row ahead, and would lose the last whole one.
        while row := database.execute(query, (last,)).fetchone():
            last, topic, recorded_ns, data = row
            yield Record(*topics[topic], recorded_ns, data)


def _ros1_records(path: Path) -> Iterator[Record]:
    """The format is that of wiki.ros.org/Bags/Format/2.0."""
    connections: dict[bytes, tuple[str, str]] = {}
    with path.open("rb") as stream:
        if stream.readline(20) != b"#ROSBAG V2.0\n":
            return
        for header, data in _ros1_entries(stream):
            if header["op"] == b"\x07":
                kind = _ros1_fields(data)["type"].decode().replace("/", "/msg/")
                connections[header["conn"]] = header["topic"].decode(), kind
            elif header["op"] == b"\x02":
                seconds, nanoseconds = struct.unpack("<II", header["time"])
                yield Record(*connections[header["conn"]], seconds * 10**9 + nanoseconds, data)


def _ros1_entries(stream: BinaryIO) -> Iterator[tuple[dict[str, bytes], bytes]]:
    while size := stream.read(4):
        header = _ros1_fields(_ros1_block(stream, size))
        size = stream.read(4)
        if header["op"] != b"\x05":
            yield header, _ros1_block(stream, size)
        elif header["compression"] != b"none":
            expand = {b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}[header["compression"]]
            yield from _ros1_entries(BytesIO(expand(_ros1_block(stream, size))))
        # The entries of an uncompressed chunk simply follow, even if its size was never filled in.


def _ros1_fields(block: bytes) -> dict[str, bytes]:
    stream = BytesIO(block)
    fields = {}
    while size := stream.read(4):
        name, value = _ros1_block(stream, size).split(b"=", 1)
        fields[name.decode()] = value
    return fields


def _ros1_block(stream: BinaryIO, size: bytes) -> bytes:
    (length,) = struct.unpack("<I", size)
    block = stream.read(length)
    if len(block) < length:
        raise EOFError
    return block
