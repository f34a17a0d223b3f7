"""The node that asks for the placement, and hears all that the others publish."""

import struct
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseArray, PoseStamped, WrenchStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState, PointCloud2
from setdown_interfaces.action import Place
from setdown_interfaces.msg import Scene
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from clutter_perception.frame import Frame
from clutter_perception.messages.basics import SECOND, read_stamp
from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.inputs import qos_profile, type_name
from clutter_perception.nodes.common.scenes import listen_to_scenes
from clutter_perception.segmentation import Segmentation
from setdown.bags.writer import BagWriter
from setdown.simulation.nodes.simulated_robot import SimulatedRobot

STREAMS = {
    "/tf": TFMessage,
    "joint_states": JointState,
    "wrench": WrenchStamped,
    "cloud": PointCloud2,
    "labelled_cloud": PointCloud2,
    "scene": Scene,
    "objects": Detection3DArray,
    "object_labels": MarkerArray,
}
LATCHED = {
    "/tf_static": TFMessage,
    "robot_description": String,
    "placement/scores": OccupancyGrid,
    "placement/costs": OccupancyGrid,
    "placement/candidates": PoseArray,
    "placement/goal": PoseStamped,
    "placement/motion": MarkerArray,
}


class Recorder(SetdownNode):
    NAME = "demo"

    def __init__(self, bag: BagWriter, robot: SimulatedRobot, **options: Any) -> None:
        super().__init__(**options)
        self._bag = bag
        self._robot = robot
        self.client = ActionClient(self, Place, "put_down")
        self.cloud_ns = 0
        """The stamp of the last cloud that went to the segmenter."""
        self.scene: tuple[Frame, Segmentation] | None = None
        self.objects = Detection3DArray()
        """The recognizer's newest answer."""
        for topic, kind in (STREAMS | LATCHED).items():
            record = partial(self._record, topic, kind)
            self.create_subscription(
                kind, topic, record, qos_profile(100, topic in LATCHED), raw=True
            )
        self.create_subscription(Detection3DArray, "objects", self._on_objects, 10)
        listen_to_scenes(self, self._on_scene)

    @property
    def scene_ns(self) -> int:
        return self.scene[0].stamp_ns if self.scene else 0

    @property
    def named_ns(self) -> int:
        """The stamp of the last scene that the recognizer has answered."""
        return read_stamp(self.objects.header.stamp)

    def _on_objects(self, objects: Detection3DArray) -> None:
        self.objects = objects

    def _on_scene(self, frame: Frame, segmentation: Segmentation) -> None:
        self.scene = frame, segmentation

    def _record(self, topic: str, kind: type, data: bytes) -> None:
        if topic == "cloud":
            seconds, nanoseconds = struct.unpack_from("<iI", data, 4)
            self.cloud_ns = seconds * SECOND + nanoseconds
        name = "/" + topic.lstrip("/")
        self._bag.write_serialized(
            name, type_name(kind), data, self._robot.stamp_ns, topic in LATCHED
        )
