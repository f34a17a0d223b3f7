"""A bag's topics, messages and TF."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import zstandard
from rosbags.serde import SerdeError

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import SECOND, frame_name, read_transform
from clutter_perception.messages.transforms import TransformTree
from setdown.bags import realsense
from setdown.bags.message_types import OLD_TF, TF, TRANSFORM, ros1_types, ros2_types
from setdown.bags.parts import open_parts
from setdown.bags.salvage import Record
from setdown.bags.storage import Storage

TF_LEAD_NS = 2 * SECOND
"""How far TF is read ahead of the other messages, since a transform may be recorded after the data
that it places."""


class Topic(NamedTuple):
    type: str
    count: int  # type: ignore[assignment]


class Bag:
    """Reads as it goes, so the bag may be larger than memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: dict[str, int] = defaultdict(int)
        """Why messages or frames were left out, and how often."""
        self.doubts: list[str] = []
        """What may be wrong with the frames that were made."""
        self._replaced: set[str] = set()
        with ExitStack() as stack:
            self._parts, self._missing = open_parts(path, stack)
            self._storage = Storage(self._parts, stack)
            self._stack = stack.pop_all()
        self.is_ros1 = self._storage.is_ros1
        self.topics: dict[str, Topic] = {}
        for (name, kind), count in sorted(self._storage.counts().items()):
            before = self.topics[name].count if name in self.topics else 0
            self.topics[name] = Topic(TF if kind == OLD_TF else kind, before + count)
        if not self.topics:
            self._stack.close()
            raise InputError(
                f"{path} holds no message" + (f": {self.damage}" if self.damage else "")
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def damage(self) -> str:
        """Empty for a whole bag."""
        return "; ".join(filter(None, [self._missing, self._storage.damage]))

    @property
    def warnings(self) -> list[str]:
        """The damage, the doubts, and what has been left out so far."""
        left_out = [f"{count} left out: {why}" for why, count in self.problems.items()]
        return [*filter(None, [self.damage]), *self.doubts, *left_out]

    def of_type(self, types: str | Collection[str]) -> list[str]:
        wanted = [types] if isinstance(types, str) else types
        return [name for name, topic in self.topics.items() if topic.type in wanted]

    def contents(self) -> str:
        """The topics in one line, for a message."""
        listed = [
            f"{name} ({topic.type.rpartition('/')[2]})" for name, topic in self.topics.items()
        ]
        return ", ".join(listed[:20]) + (
            f" and {len(listed) - 20} more" if len(listed) > 20 else ""
        )

    def choose(self, types: str | Collection[str], wanted: str | None, option: str) -> str:
        """The topic that the user `wanted`, or with none the only one of those types."""
        return self.choose_among(self.of_type(types), wanted, option)

    def choose_among(self, choices: Sequence[str], wanted: str | None, option: str) -> str:
        if not choices:
            raise InputError(
                f"{self.path} has no topic that suits {option}; it has {self.contents()}"
            )
        matches = [name for name in choices if not wanted or name.strip("/") == wanted.strip("/")]
        if len(matches) != 1:
            problem = (
                f"has no such topic as {wanted}" if wanted else "has several topics that would do"
            )
            raise InputError(f"{self.path} {problem}; choose with {option}: {', '.join(choices)}")
        return matches[0]

    def first(self, topic: str) -> Any:
        """The topic's first readable message, or None. Not for use while `messages` is being
        read."""
        return next((message for _, message in self._decoded(self._storage.records([topic]))), None)

    def depth_scale(self, topic: str) -> float:
        """The metres in one unit of the topic's depth images, or 0 if the bag does not say."""
        if not self._is_realsense(topic):
            return 0.0
        units = []
        with suppress(SerdeError, StopIteration):
            units.append(realsense.decode(next(self._storage.records([topic])))[1])
        stated = (self.first(name) for name in realsense.unit_topics_of(topic))
        units += [getattr(message, "data", 0.0) for message in stated]
        return next((unit for unit in units if isinstance(unit, float) and 0 < unit < 1), 0.0)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """(topic, message) in the order of recording. `transforms` keeps up with them."""
        self.transforms.forget_motion()
        motion = (
            self._decoded(self._tf_storage.records(self._tf_topics))
            if self._tf_topics
            else iter(())
        )
        known_until = -1.0
        for record, message in self._decoded(self._storage.records(topics)):
            while known_until < record.recorded_ns + TF_LEAD_NS:
                if (entry := next(motion, None)) is None:
                    known_until = float("inf")
                else:
                    known_until = entry[0].recorded_ns
                    self._add_links(*entry)
            yield record.topic, message

    def _add_links(self, record: Record, message: Any) -> None:
        for stamped in message.transforms:
            if frame_name(stamped.child_frame_id) not in self._replaced:
                self.transforms.add_stamped(stamped, _is_static(record.topic))

    def replace_links(self, links: Mapping[tuple[str, str], np.ndarray]) -> None:
        """Static links, by (parent, child), that hold whatever the bag says of those children."""
        for (parent, child), transform_child_to_parent in links.items():
            self.transforms.add(parent, child, transform_child_to_parent)
            self._replaced.add(frame_name(child))

    @cached_property
    def transforms(self) -> TransformTree:
        """At first only the static links, wherever in the bag they were recorded."""
        tree = TransformTree()
        first: dict[str, Any] = {}
        for _, message in self._decoded(
            self._storage.records(list(filter(_is_static, self._tf_topics)))
        ):
            for stamped in message.transforms:
                first.setdefault(stamped.child_frame_id, stamped)
        for stamped in first.values():
            tree.add_stamped(stamped, static=True)
        for topic in self.of_type(TRANSFORM):
            if (reference := realsense.reference_frame_of(topic)) and (pose := self.first(topic)):
                tree.add(reference, realsense.frame_of(topic), inverse(read_transform(pose)))
        return tree

    @cached_property
    def _tf_topics(self) -> list[str]:
        return self.of_type(TF)

    @cached_property
    def _tf_storage(self) -> Storage:
        return Storage(self._parts, self._stack)

    def _decoded(self, records: Iterator[Record]) -> Iterator[tuple[Record, Any]]:
        for record in records:
            try:
                message = self._decode(record)
            except MemoryError:
                raise
            except Exception:
                # Generated code meets damaged bytes with errors of any type.
                self.problems[f"a message on {record.topic} is not a valid {record.type}"] += 1
            else:
                yield record, message

    def _decode(self, record: Record) -> Any:
        kind = TF if record.type == OLD_TF else record.type
        data = record.data
        if self._is_realsense(record.topic):
            return realsense.decode(record)[0]
        if self.is_ros1:
            return ros1_types().deserialize_ros1(data, kind)
        # Only metadata.yaml says that messages are compressed, but a plain one begins with a zero.
        if data[:4] == zstandard.FRAME_HEADER:
            data = zstandard.ZstdDecompressor().stream_reader(data).read()
        return ros2_types().deserialize_cdr(data, kind)

    def _is_realsense(self, topic: str) -> bool:
        return self.is_ros1 and realsense.is_stream(topic)


def _is_static(topic: str) -> bool:
    return topic.endswith("tf_static")
