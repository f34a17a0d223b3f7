"""Writing an MCAP bag that `ros2 bag play` accepts."""

import shutil
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import numpy as np
from rosbags.interfaces import (
    Connection,
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import Fields
from setdown.bags.message_types import ros2_types

MARK = "written_by", "setdown"
"""In the bag's metadata. Only a bag with this mark is ever replaced."""
MOST_WAITING = 12
"""Messages: those of about two frames."""
NEVER = QosTime(0, 0)
LATCHED = Qos(
    QosHistory.KEEP_LAST,
    1,
    QosReliability.RELIABLE,
    QosDurability.TRANSIENT_LOCAL,
    NEVER,
    NEVER,
    QosLiveliness.AUTOMATIC,
    NEVER,
    False,
)


class BagWriter:
    """The bag appears at `folder` only if the block ends well.

    Compressing a cloud takes as long as labelling it, so another thread does the writing. A failure
    there is raised by a later write, by `flush`, or at the end of the block.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = f"{folder.name}.mcap", "metadata.yaml"
        self._connections: dict[str, Connection] = {}
        metadata = folder / "metadata.yaml"
        is_ours = metadata.is_file() and ": ".join(MARK).encode() in metadata.read_bytes()
        if not is_ours and any((folder / name).exists() for name in self._files):
            raise InputError(
                f"{folder} holds a bag that Setdown did not write; choose another --out"
            )

    def __enter__(self) -> Self:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        self._draft = (
            Path(mkdtemp(".part", f".{self._folder.name}.", self._folder.parent))
            / self._folder.name
        )
        self._writer = Writer(self._draft, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.set_custom_data(*MARK)
        self._writer.open()
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Future[None]] = deque()
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            self._thread.shutdown()
            self._writer.close()
            if error_type is None:
                self.flush()
                self._folder.mkdir(exist_ok=True)
                for name in reversed(self._files):
                    (self._draft / name).replace(self._folder / name)
        finally:
            shutil.rmtree(self._draft.parent)

    def write(
        self, topic: str, type_name: str, fields: Fields, stamp_ns: int, latched: bool = False
    ) -> None:
        data = ros2_types().serialize_cdr(build_message(type_name, fields), type_name)
        self.write_serialized(topic, type_name, data, stamp_ns, latched)

    def write_serialized(
        self,
        topic: str,
        type_name: str,
        data: bytes | memoryview,
        stamp_ns: int,
        latched: bool = False,
    ) -> None:
        self._waiting.append(
            self._thread.submit(self._store, topic, type_name, data, stamp_ns, latched)
        )
        self.flush(MOST_WAITING)

    def flush(self, keep: int = 0) -> None:
        """Returns once all but the last `keep` messages are written."""
        while len(self._waiting) > keep:
            self._waiting.popleft().result()

    def _store(
        self, topic: str, type_name: str, data: bytes | memoryview, stamp_ns: int, latched: bool
    ) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                type_name,
                typestore=ros2_types(),
                offered_qos_profiles=[LATCHED] if latched else [],
            )
        self._writer.write(self._connections[topic], max(stamp_ns, 0), data)


def build_message(type_name: str, fields: Fields) -> Any:
    """The rosbags message of these fields, with rclpy's defaults for the rest."""
    store = ros2_types()
    if type_name == "geometry_msgs/msg/Quaternion":
        fields = {"w": 1.0, **fields}
    layout = dict(store.fielddefs[type_name][1])
    if unknown := fields.keys() - layout.keys():
        raise KeyError(f"{type_name} has no field {unknown.pop()!r}")
    return store.types[type_name](
        **{name: _build_value(kind, fields.get(name)) for name, kind in layout.items()}
    )


def _build_value(kind: Any, value: Any) -> Any:
    form, detail = kind
    if form == Nodetype.NAME:
        return build_message(detail, value or {})
    if form == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if value is None else value
    item, length = detail
    if value is None:
        value = [None] * length if form == Nodetype.ARRAY else []
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_build_value(item, one) for one in value]
    if isinstance(value, list):
        value = [one or 0 for one in value]
    return np.ascontiguousarray(
        value, {"byte": "uint8", "char": "uint8"}.get(item[1][0], item[1][0])
    ).reshape(-1)
