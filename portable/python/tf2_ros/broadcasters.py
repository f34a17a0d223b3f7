"""The publisher of /tf."""

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from tf2_msgs.msg import TFMessage


def _as_list(transform: TransformStamped | list[TransformStamped]) -> list[TransformStamped]:
    return transform if isinstance(transform, list) else [transform]


class TransformBroadcaster:
    def __init__(self, node: Node) -> None:
        self.pub_tf = node.create_publisher(TFMessage, "/tf", 100)

    def sendTransform(self, transform: TransformStamped | list[TransformStamped]) -> None:
        self.pub_tf.publish(TFMessage(transforms=_as_list(transform)))
