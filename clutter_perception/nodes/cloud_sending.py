"""Publishing clouds at camera rate.

rclpy copies a cloud twice before the middleware gets it, and holds the interpreter's lock until it
has been sent, which stalls the next frame. Here the points are packed straight into the serialised
message, and ctypes hands that to rcl.
"""

import ctypes
import sys

import numpy as np
from rclpy import _rclpy_pybind11
from rclpy.publisher import Publisher
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2

from clutter_perception.frame import Frame
from clutter_perception.messages.clouds import layout_fields, pack_points
from clutter_perception.nodes.common.conversions import to_message
from clutter_perception.segmentation import Segmentation

MARK = b"the points"
"""Stands in for them while rclpy serialises the rest. CDR has their number of bytes in the four
before."""


class SerializedMessage(ctypes.Structure):
    """rcutils_uint8_array_t. Publishing does not use the allocator."""

    _fields_ = (
        ("buffer", ctypes.c_void_p),
        ("buffer_length", ctypes.c_size_t),
        ("buffer_capacity", ctypes.c_size_t),
        ("allocator", ctypes.c_void_p * 5),
    )


_publish = ctypes.CDLL(_rclpy_pybind11.__file__).rcl_publish_serialized_message
_publish.argtypes = ctypes.c_void_p, ctypes.POINTER(SerializedMessage), ctypes.c_void_p


def send_cloud(publisher: Publisher, frame: Frame, segmentation: Segmentation) -> None:
    cloud = to_message(
        PointCloud2, layout_fields(frame, segmentation) | {"data": np.frombuffer(MARK, np.uint8)}
    )
    head, _, tail = serialize_message(cloud).rpartition(MARK)
    size = cloud.height * cloud.row_step
    buffer = np.empty(len(head) + size + len(tail), np.uint8)
    buffer.data[: len(head)] = head[:-4] + size.to_bytes(4, sys.byteorder)
    buffer.data[len(head) + size :] = tail
    pack_points(frame, segmentation, buffer[len(head) : len(head) + size])
    with publisher.handle:
        code = _publish(
            publisher.handle.pointer,
            SerializedMessage(buffer.ctypes.data, len(buffer), len(buffer)),
            None,
        )
    if code:
        raise RuntimeError(f"rcl could not publish on {publisher.topic_name}: error {code}")
