"""The stored records of a bag, whatever its format and its state."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack

from rosbags import rosbag1, rosbag2

from setdown.bags.parts import ROS1_SUFFIXES, Part
from setdown.bags.salvage import Record, salvage


class Storage:
    """One cursor's worth of open files. `damage` says what was wrong with them, if anything."""

    def __init__(self, parts: Sequence[Part], stack: ExitStack) -> None:
        self.is_ros1 = parts[0].path.suffix in ROS1_SUFFIXES
        self.damage = ""
        self._stack = stack
        self._readers = {part: self._open(part) for part in parts}

    def _open(self, part: Part) -> rosbag1.Reader | rosbag2.Reader | None:
        """None for a part that has to be salvaged."""
        try:
            reader = (rosbag1 if self.is_ros1 else rosbag2).Reader(part.path)
            return self._stack.enter_context(reader)
        except PermissionError:
            raise
        except Exception as error:
            # rosbags meets damage with errors of any type, assertions among them.
            cause = str(error).replace(str(part.path), part.name).rstrip(".") or "outdated"
            self.damage = f"{part.name} is cut off or its index is damaged ({cause})"
            return None

    def counts(self) -> Counter[tuple[str, str]]:
        """The number of messages of each (topic, type)."""
        counts: Counter[tuple[str, str]] = Counter()
        for part, reader in self._readers.items():
            if reader is None:
                counts.update((record.topic, record.type) for record in salvage(part.path))
            else:
                for connection in reader.connections:
                    counts[connection.topic, connection.msgtype] += connection.msgcount
        return +counts

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of recording."""
        for part, reader in self._readers.items():
            if reader is None:
                yield from (record for record in salvage(part.path) if record.topic in topics)
            elif connections := [one for one in reader.connections if one.topic in topics]:
                try:
                    for connection, recorded_ns, data in reader.messages(connections):
                        yield Record(connection.topic, connection.msgtype, recorded_ns, data)
                except Exception as error:
                    cause = str(error) or type(error).__name__
                    self.damage = f"{part.name} is damaged, and was read only up to there ({cause})"
