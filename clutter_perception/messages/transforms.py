"""A tree of coordinate frames that move in time, as TF describes it, with no ROS."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import (
    SECOND,
    frame_name,
    pose_matrix,
    quaternion_of,
    read_stamp,
)

JUMP_NS = SECOND // 2
"""A stamp further back than this means that time has started again, as in a looped bag."""


class MissingTransform(InputError):
    """TF cannot relate two frames."""


class UnknownFrame(MissingTransform):
    """TF has never named the frame."""


class OutOfTime(MissingTransform):
    """The frames are related, but not at that time."""


class Lookup(Protocol):
    """Gives `transform_source_to_target` at a stamp, or the newest with None. Raises
    `MissingTransform`."""

    def __call__(self, target: str, source: str, stamp_ns: int | None = None) -> np.ndarray: ...


@dataclass
class _Link:
    """A frame's poses in its parent, each (x, y, z, qx, qy, qz, qw). A static link has one pose and
    no stamps."""

    parent: str
    poses: list[tuple[float, ...]] = field(default_factory=list)
    stamps: list[int] = field(default_factory=list)

    def at(self, stamp_ns: int) -> np.ndarray:
        index = bisect_left(self.stamps, stamp_ns)
        pose = self.poses[index]
        if self.stamps and self.stamps[index] != stamp_ns:
            share = (stamp_ns - self.stamps[index - 1]) / (
                self.stamps[index] - self.stamps[index - 1]
            )
            pose = _between(self.poses[index - 1], pose, share)
        return pose_matrix(pose[:3], pose[3:])


def _between(start: tuple[float, ...], end: tuple[float, ...], share: float) -> tuple[float, ...]:
    """Straight in position, and along the shorter arc in rotation. The quaternion's length is left
    as it comes."""
    cosine = sum(a * b for a, b in zip(start[3:], end[3:], strict=True))
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    of_start = math.sin((1 - share) * angle)
    of_end = math.copysign(math.sin(share * angle), cosine)
    position = (a + share * (b - a) for a, b in zip(start[:3], end[:3], strict=True))
    return (
        *position,
        *(of_start * a + of_end * b for a, b in zip(start[3:], end[3:], strict=True)),
    )


class TransformTree:
    """Interpolates between stamps and never beyond them. A leading slash in a frame's name is
    ignored."""

    def __init__(self, keep_seconds: float = 60.0) -> None:
        self._keep_ns = keep_seconds * SECOND
        self._links: dict[str, _Link] = {}

    @property
    def frames(self) -> list[str]:
        return sorted({*self._links, *(link.parent for link in self._links.values())})

    @property
    def parents(self) -> dict[str, str]:
        return {child: link.parent for child, link in self._links.items()}

    def root_of(self, frame: str) -> str:
        return self.ancestry(frame)[-1]

    def moves(self, frame: str) -> bool:
        """Whether any link between a frame and its root is not static."""
        return any(self._links[name].stamps for name in self.ancestry(frame)[:-1])

    def add(
        self,
        parent: str,
        child: str,
        transform_child_to_parent: np.ndarray,
        stamp_ns: int | None = None,
    ) -> None:
        """With no stamp the link is static."""
        pose = (
            *transform_child_to_parent[:3, 3].tolist(),
            *quaternion_of(transform_child_to_parent),
        )
        self._insert(parent, child, pose, stamp_ns)

    def add_stamped(self, stamped: Any, static: bool) -> None:
        """A TransformStamped. One that is no rigid transform is dropped, as tf2 drops it."""
        shift = stamped.transform.translation
        turn = stamped.transform.rotation
        pose = (shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w)
        if math.isfinite(sum(pose)) and abs(math.hypot(*pose[3:]) - 1) < 0.01:
            stamp_ns = None if static else read_stamp(stamped.header.stamp)
            self._insert(stamped.header.frame_id, stamped.child_frame_id, pose, stamp_ns)

    def add_message(self, message: Any, static: bool) -> None:
        """A TFMessage."""
        for stamped in message.transforms:
            self.add_stamped(stamped, static)

    def forget_motion(self) -> None:
        """Keeps only the static links."""
        self._links = {child: link for child, link in self._links.items() if not link.stamps}

    def _insert(
        self, parent: str, child: str, pose: tuple[float, ...], stamp_ns: int | None
    ) -> None:
        parent = frame_name(parent)
        child = frame_name(child)
        if not parent or not child or parent == child:
            return
        link = self._links.get(child)
        if stamp_ns is None:
            self._links[child] = _Link(parent, [pose])
        elif (
            link is None
            or link.parent != parent
            or not link.stamps
            or stamp_ns < link.stamps[-1] - JUMP_NS
        ):
            self._links[child] = _Link(parent, [pose], [stamp_ns])
        else:
            index = bisect_left(link.stamps, stamp_ns)
            if link.stamps[index : index + 1] != [stamp_ns]:
                link.stamps.insert(index, stamp_ns)
                link.poses.insert(index, pose)
            expired = bisect_left(link.stamps, link.stamps[-1] - self._keep_ns)
            del link.stamps[:expired], link.poses[:expired]

    def newest_stamp(self, target: str, source: str) -> int:
        """The last moment at which the two frames are related; 0 if only static links join them."""
        links = [self._links[frame] for side in self._route(target, source) for frame in side]
        return min((link.stamps[-1] for link in links if link.stamps), default=0)

    def lookup(self, target: str, source: str, stamp_ns: int | None = None) -> np.ndarray:
        """`transform_source_to_target` at that moment, or at the newest."""
        stamp_ns = self.newest_stamp(target, source) if stamp_ns is None else stamp_ns
        from_target, from_source = self._route(target, source)
        return inverse(self._compose(from_target, stamp_ns)) @ self._compose(from_source, stamp_ns)

    def _compose(self, frames: list[str], stamp_ns: int) -> np.ndarray:
        transform = np.eye(4)
        for frame in frames:
            link = self._links[frame]
            if link.stamps and not link.stamps[0] <= stamp_ns <= link.stamps[-1]:
                raise OutOfTime(
                    f"TF has {frame!r} in {link.parent!r} from {link.stamps[0] / SECOND:.3f} to "
                    f"{link.stamps[-1] / SECOND:.3f} s, but not at {stamp_ns / SECOND:.3f} s"
                )
            transform = link.at(stamp_ns) @ transform
        return transform

    def _route(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames whose links lead from each of the two up to the nearest frame that they
        share."""
        lines = self.ancestry(target), self.ancestry(source)
        for frame in lines[0]:
            if frame in lines[1]:
                return lines[0][: lines[0].index(frame)], lines[1][: lines[1].index(frame)]
        for name, *_ in lines:
            if name not in self.frames:
                raise UnknownFrame(
                    f"TF has no frame {name!r}; it has {', '.join(self.frames) or 'no frames at all'}"
                )
        raise MissingTransform(
            f"TF does not join {target!r} (under {lines[0][-1]!r}) to {source!r} (under {lines[1][-1]!r}); "
            "is /tf_static missing?"
        )

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        line = [frame_name(frame)]
        while line[-1] in self._links:
            parent = self._links[line[-1]].parent
            if parent in line:
                raise MissingTransform(f"TF has a loop: {', '.join(line)}, {parent}")
            line.append(parent)
        return line
