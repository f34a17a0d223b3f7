"""tf2's buffer, over the transform tree that bag replay uses."""

from threading import RLock

import yaml
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.duration import Duration
from rclpy.time import Time

from clutter_perception.messages.basics import SECOND, transform_fields
from clutter_perception.messages.transforms import (
    MissingTransform,
    OutOfTime,
    TransformTree,
    UnknownFrame,
)
from tf2_ros.exceptions import (
    ConnectivityException,
    ExtrapolationException,
    InvalidArgumentException,
    LookupException,
)

EXCEPTIONS = {
    UnknownFrame: LookupException,
    OutOfTime: ExtrapolationException,
    MissingTransform: ConnectivityException,
}


class Buffer:
    """Keeps moving transforms for `cache_time`, 10 s by default. Any thread may use it."""

    def __init__(self, cache_time: Duration | None = None) -> None:
        self._tree = TransformTree(10.0 if cache_time is None else cache_time.nanoseconds / SECOND)
        self._lock = RLock()

    def set_transform(self, transform: TransformStamped, authority: str) -> None:
        self._add(transform, static=False)

    def set_transform_static(self, transform: TransformStamped, authority: str) -> None:
        self._add(transform, static=True)

    def _add(self, transform: TransformStamped, static: bool) -> None:
        with self._lock:
            self._tree.add_stamped(transform, static)

    def clear(self) -> None:
        with self._lock:
            self._tree.forget_motion()

    def all_frames_as_yaml(self) -> str:
        with self._lock:
            return yaml.safe_dump(
                {child: {"parent": parent} for child, parent in self._tree.parents.items()} or []
            )

    def lookup_transform(
        self, target_frame: str, source_frame: str, time: Time
    ) -> TransformStamped:
        """A time of 0 asks for the newest."""
        for name in (target_frame, source_frame):
            if not name or name.startswith("/"):
                raise InvalidArgumentException(
                    f"the frame name {name!r} is empty or starts with a slash"
                )
        with self._lock:
            try:
                stamp_ns = time.nanoseconds or self._tree.newest_stamp(target_frame, source_frame)
                fields = transform_fields(self._tree.lookup(target_frame, source_frame, stamp_ns))
            except MissingTransform as error:
                raise EXCEPTIONS[type(error)](str(error)) from None
        transform = Transform(
            translation=Vector3(**fields["translation"]), rotation=Quaternion(**fields["rotation"])
        )
        stamped = TransformStamped(child_frame_id=source_frame, transform=transform)
        stamped.header.frame_id, stamped.header.stamp = (
            target_frame,
            Time(nanoseconds=stamp_ns).to_msg(),
        )
        return stamped
