"""From fields and arrays to rclpy messages."""

import array
import math
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from cv_bridge import CvBridge
from rosidl_parser.definition import AbstractNestedType, Array, NamespacedType
from sensor_msgs.msg import Image, PointCloud2, PointField
from sensor_msgs_py.point_cloud2 import create_cloud
from std_msgs.msg import Header

from clutter_perception.frame import Frame
from clutter_perception.messages.basics import Fields, header_fields
from clutter_perception.messages.clouds import pack_points, point_fields, point_type
from clutter_perception.segmentation import Segmentation

M = TypeVar("M")


def to_message(message_type: type[M], fields: Fields) -> M:
    message = message_type()
    _fill(message, fields)
    return message


@cache
def _slots(message_type: Any) -> dict[str, Any]:
    return dict(
        zip(message_type.get_fields_and_field_types(), message_type.SLOT_TYPES, strict=True)
    )


def _fill(message: Any, fields: Fields) -> None:
    slots = _slots(message.__class__)
    for name, value in fields.items():
        slot = slots[name]
        default = getattr(message, name)
        if isinstance(slot, NamespacedType):
            _fill(default, value)
        elif isinstance(default, array.array):
            # One copy of the bytes: any other way in goes element by element.
            default.frombytes(
                np.ascontiguousarray(value, default.typecode).reshape(-1).view(np.uint8).data
            )
        elif isinstance(slot, Array) and isinstance(default, np.ndarray):
            default[:] = value
        elif isinstance(slot, AbstractNestedType) and isinstance(slot.value_type, NamespacedType):
            item_type = getattr(
                import_module(".".join(slot.value_type.namespaces)), slot.value_type.name
            )
            setattr(message, name, [to_message(item_type, item) for item in value])
        else:
            # The C conversion aborts the process on a value of another type, such as an int for a
            # float.
            setattr(message, name, type(default)(value))


def cloud_message(frame: Frame, segmentation: Segmentation | None = None) -> PointCloud2:
    """The frame's cloud, organised if the frame is, and labelled if there is a segmentation."""
    kind = point_type(frame, segmentation)
    fields = [PointField(**field) for field in point_fields(kind)]
    records = np.empty(math.prod(frame.shape), kind)
    pack_points(frame, segmentation, records.view(np.uint8))
    cloud = create_cloud(_header(frame), fields, records)
    # create_cloud takes a two-dimensional array as (width, height), so it is given a flat one.
    cloud.height, cloud.width = (1, *frame.shape)[-2:]
    cloud.row_step = cloud.width * cloud.point_step
    return cloud


def picture_message(image: np.ndarray, frame: Frame) -> Image:
    """An RGB picture of the frame, with its header."""
    return CvBridge().cv2_to_imgmsg(image, "rgb8", _header(frame))


def _header(frame: Frame) -> Header:
    return to_message(Header, header_fields(frame.stamp_ns, frame.frame_id))
