"""Publishers of /tf and /tf_static."""

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage


def _as_list(transform: TransformStamped | list[TransformStamped]) -> list[TransformStamped]:
    return transform if isinstance(transform, list) else [transform]


class TransformBroadcaster:
    def __init__(self, node: Node) -> None:
        self.pub_tf = node.create_publisher(TFMessage, "/tf", 100)

    def sendTransform(self, transform: TransformStamped | list[TransformStamped]) -> None:
        self.pub_tf.publish(TFMessage(transforms=_as_list(transform)))


class StaticTransformBroadcaster:
    """Each message holds every link sent so far. As in Jazzy, a child frame keeps the first link
    sent for it."""

    def __init__(self, node: Node) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.pub_tf = node.create_publisher(TFMessage, "/tf_static", latched)
        self._links: dict[str, TransformStamped] = {}

    def sendTransform(self, transform: TransformStamped | list[TransformStamped]) -> None:
        for link in _as_list(transform):
            self._links.setdefault(link.child_frame_id, link)
        self.pub_tf.publish(TFMessage(transforms=list(self._links.values())))
