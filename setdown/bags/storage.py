"""The stored records of a bag, whatever its format and its state."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from rosbags import rosbag1, rosbag2

from clutter_perception.errors import InputError
from setdown.bags.salvage import Record, salvage

ROS1_SUFFIXES = (".bag", ".active")
ROS2_SUFFIXES = (".mcap", ".db3")


class Storage:
    """One cursor's worth of open files. `damage` says what was wrong with them, if anything."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        if path.name == "metadata.yaml":
            path = path.parent
        if not path.exists():
            raise InputError(f"{path} does not exist")
        self.is_ros1 = path.is_file() and path.suffix in ROS1_SUFFIXES
        self.damage = ""
        self._stack = stack
        self._parts: list[rosbag1.Reader | rosbag2.Reader | Path] = []
        if path.is_file() and path.suffix not in ROS1_SUFFIXES + ROS2_SUFFIXES:
            raise InputError(
                f"{path} is not a bag: give a ROS 2 bag's folder, or a .mcap, .db3 or .bag file"
            )
        self._open(path)

    def _open(self, path: Path) -> None:
        try:
            self._parts.append(
                self._stack.enter_context((rosbag1 if self.is_ros1 else rosbag2).Reader(path))
            )
        except PermissionError:
            raise
        except Exception as error:
            # rosbags meets damage with errors of any type, assertions among them.
            if path.is_file():
                self.damage = f"{path.name} is cut off or its index is damaged ({str(error).rstrip('.') or 'outdated'})"
                self._parts.append(path)
                return
            files = [
                file for file in path.iterdir() if file.suffix in ROS2_SUFFIXES and file.is_file()
            ]
            if not files:
                cause = (
                    error if (path / "metadata.yaml").exists() else "it holds no .mcap or .db3 file"
                )
                raise InputError(f"{path} is not a bag that can be read: {cause}") from None
            for file in sorted(
                files, key=lambda one: [int(number) for number in re.findall(r"\d+", one.stem)]
            ):
                self._open(file)

    def counts(self) -> Counter[tuple[str, str]]:
        """The number of messages of each (topic, type)."""
        counts: Counter[tuple[str, str]] = Counter()
        for part in self._parts:
            if isinstance(part, Path):
                counts.update((record.topic, record.type) for record in salvage(part))
            else:
                for connection in part.connections:
                    counts[connection.topic, connection.msgtype] += connection.msgcount
        return +counts

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of recording."""
        for part in self._parts:
            if isinstance(part, Path):
                yield from (record for record in salvage(part) if record.topic in topics)
            elif connections := [one for one in part.connections if one.topic in topics]:
                try:
                    for connection, recorded_ns, data in part.messages(connections):
                        yield Record(connection.topic, connection.msgtype, recorded_ns, data)
                except Exception as error:
                    self.damage = f"{part.path} is damaged, and was read only up to there ({error})"
