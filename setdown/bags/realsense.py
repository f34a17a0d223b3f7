"""Bags from the RealSense Viewer and librealsense's recorder, which keep ROS's rules only in part.

Each stream has its topics under /device_0/sensor_0/Depth_0 or the like. All its images name one
frame, whatever their lens; its pose is a bare Transform; and the depth's unit is on a topic of its
own, or follows each image's last field.
"""

import re
import struct
from contextlib import suppress
from typing import Any

from rosbags.serde import SerdeError

from setdown.bags.message_types import CAMERA_INFO, IMAGES, ros1_types
from setdown.bags.salvage import Record

STREAM_TOPIC = re.compile(r"/?(device_\d+)/(sensor_\d+)/([A-Za-z]+_\d+)/(.+)")
UNIT = struct.Struct("<f")


def is_stream(topic: str) -> bool:
    return bool(STREAM_TOPIC.fullmatch(topic))


def is_other_than_depth(topic: str) -> bool:
    """Such as infrared, which may have 16 bits as the depth has."""
    match = STREAM_TOPIC.fullmatch(topic)
    return bool(match and not match[3].startswith("Depth"))


def frame_of(topic: str) -> str:
    """A frame of the stream's own."""
    return STREAM_TOPIC.sub(r"\1/\3", topic)


def reference_frame_of(topic: str) -> str | None:
    """On a topic whose Transform takes points from a reference frame to the stream's, that
    frame."""
    match = STREAM_TOPIC.fullmatch(topic)
    if match and match[4].startswith("tf/"):
        return f"{match[1]}/reference_{match[4].removeprefix('tf/')}"
    return None


def unit_topics_of(topic: str) -> list[str]:
    """Where the metres in one unit of a depth stream may be."""
    return [STREAM_TOPIC.sub(rf"/\1/\2/option/Depth{gap}Units/value", topic) for gap in (" ", "_")]


def decode(record: Record) -> tuple[Any, float]:
    """A stream's message in its own frame, and the unit that follows it, or 0."""
    message = None
    unit = 0.0
    if record.type == IMAGES[0]:
        with suppress(SerdeError):
            message = ros1_types().deserialize_ros1(record.data[: -UNIT.size], record.type)
            (unit,) = UNIT.unpack(record.data[-UNIT.size :])
    if message is None:
        message = ros1_types().deserialize_ros1(record.data, record.type)
    if record.type in (IMAGES[0], CAMERA_INFO):
        message.header.frame_id = frame_of(record.topic)  # type: ignore[attr-defined]
    return message, unit
