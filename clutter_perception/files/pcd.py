"""PCL's point cloud files: ascii, binary and binary_compressed."""

import io
import struct
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import lzf
import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.files.columns import frame_from_columns
from clutter_perception.files.limits import check_point_count
from clutter_perception.frame import Frame

LONGEST_HEADER = 200
"""Lines, comments included."""
TYPES = {(kind, size): f"<{kind.lower()}{size}" for kind in "FIU" for size in "1248"}
"""NumPy's name for each TYPE and SIZE."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    record: np.dtype
    """One point. Its fields are numbered, because every padding field is named `_`."""
    shape: tuple[int, ...]
    viewpoint: np.ndarray
    encoding: str

    @property
    def count(self) -> int:
        return int(np.prod(self.shape))


def read_pcd(path: Path) -> Frame:
    readers = {"ascii": _read_ascii, "binary": _read_binary, "binary_compressed": _read_compressed}
    with path.open("rb") as stream:
        header = _read_header(stream, path)
        if header.encoding not in readers:
            raise InputError(
                f"{path} has DATA {header.encoding}, which is none of {', '.join(readers)}"
            )
        try:
            columns = readers[header.encoding](stream.read(), header)
        except (ValueError, struct.error) as error:
            raise InputError(f"{path} is damaged: {error}") from error
    frame = frame_from_columns(dict(zip(header.names, columns, strict=True)), header.shape, path)
    return replace(frame, origin=header.viewpoint)


def _read_header(stream: BinaryIO, path: Path) -> Header:
    entries: dict[str, list[str]] = {}
    for _ in range(LONGEST_HEADER):
        key, *values = stream.readline(4096).decode("utf-8-sig", errors="replace").split() or [""]
        entries[key.upper()] = values
        if "DATA" in entries:
            break
    missing = [key for key in ("FIELDS", "SIZE", "TYPE", "WIDTH", "DATA") if not entries.get(key)]
    if missing:
        raise InputError(f"{path} is not a PCD file: its header has no {', '.join(missing)}")
    try:
        names = entries["FIELDS"]
        layout = zip(
            names,
            entries["TYPE"],
            entries["SIZE"],
            entries.get("COUNT", ["1"] * len(names)),
            strict=True,
        )
        record = np.dtype(
            [("", TYPES[kind.upper(), size], (int(count),)) for _, kind, size, count in layout]
        )
        width = int(entries["WIDTH"][0])
        height = int(entries.get("HEIGHT", ["1"])[0])
        claimed = int(entries.get("POINTS", [str(width * height)])[0])
        viewpoint = np.array(entries.get("VIEWPOINT", ["0"] * 3)[:3], dtype=float).reshape(3)
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(
            f"{path} has a header whose fields, types and sizes do not agree: {error}"
        ) from error
    check_point_count(claimed, path)
    if claimed != width * height or width < 0:
        raise InputError(f"{path} says POINTS {claimed}, but WIDTH x HEIGHT is {width} x {height}")
    if not np.isfinite(viewpoint).all():
        raise InputError(f"{path} has a VIEWPOINT that is not finite")
    shape = (height, width) if min(width, height) > 1 else (claimed,)
    return Header(names, record, shape, viewpoint, entries["DATA"][0].lower())


def _read_binary(body: bytes, header: Header) -> list[np.ndarray]:
    _check_whole(len(body) // header.record.itemsize, header)
    records = np.frombuffer(body, header.record, header.count)
    return [records[name] for name in header.record.names or ()]


def _read_compressed(body: bytes, header: Header) -> list[np.ndarray]:
    """LZF over the columns, one after another."""
    stored, size = struct.unpack_from("<II", body)
    if len(body) < 8 + stored:
        raise ValueError(f"it is cut off after {len(body) - 8} of {stored} compressed bytes")
    if size != header.count * header.record.itemsize:
        raise ValueError(f"it unpacks to {size} bytes, which is not {header.count} points")
    unpacked = lzf.decompress(body[8 : 8 + stored], size) or b""
    _check_whole(len(unpacked) // header.record.itemsize, header)
    fields = (header.record.fields or {}).values()
    return [
        np.frombuffer(unpacked, field[0], header.count, field[1] * header.count) for field in fields
    ]


def _read_ascii(body: bytes, header: Header) -> list[np.ndarray]:
    with warnings.catch_warnings(action="ignore"):  # of an empty body, which is refused below
        table = np.loadtxt(io.BytesIO(body), ndmin=2)
    _check_whole(len(table), header)
    if len(table) > header.count:
        raise ValueError(f"it holds {len(table)} points, but its header says {header.count}")
    ends = np.cumsum([header.record[index].shape[0] for index in range(len(header.names))])
    if table.shape[1] != ends[-1]:
        raise ValueError(
            f"its lines hold {table.shape[1]} numbers, but its header lists {ends[-1]}"
        )
    columns = np.split(table, ends[:-1], axis=1)
    return [
        _packed_color(column) if name.lower() in ("rgb", "rgba") else column
        for name, column in zip(header.names, columns, strict=True)
    ]


def _packed_color(column: np.ndarray) -> np.ndarray:
    """Whatever the declared type, PCL prints the four bytes as an integer, and other tools as a
    float."""
    is_integer = (column == np.round(column)) & (np.abs(column) < 2**32)
    return column.astype(np.int64) if is_integer.all() else column


def _check_whole(found: int, header: Header) -> None:
    if found < header.count:
        raise ValueError(f"it is cut off after {found} of {header.count} points")
