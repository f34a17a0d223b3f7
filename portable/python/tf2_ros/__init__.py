"""The part of ROS 2 Jazzy's tf2_ros that Setdown uses, for machines with no ROS install."""

from tf2_ros.broadcasters import TransformBroadcaster
from tf2_ros.buffer import Buffer
from tf2_ros.exceptions import (
    ConnectivityException,
    ExtrapolationException,
    InvalidArgumentException,
    LookupException,
    TransformException,
)

__all__ = [
    "Buffer",
    "ConnectivityException",
    "ExtrapolationException",
    "InvalidArgumentException",
    "LookupException",
    "TransformBroadcaster",
    "TransformException",
]
