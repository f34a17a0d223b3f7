"""The message types that bags are read and written with."""

from functools import cache
from pathlib import Path

from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

DEFINITIONS = Path(__file__).parent / "definitions"
"""A link to the .msg folder of each package that rosbags does not know."""

CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
SCAN = "sensor_msgs/msg/LaserScan"
JOINT_STATE = "sensor_msgs/msg/JointState"
STRING = "std_msgs/msg/String"
TRANSFORM = "geometry_msgs/msg/Transform"
TF = "tf2_msgs/msg/TFMessage"
OLD_TF = "tf/msg/tfMessage"
"""The same fields, under the name that ROS 1 first gave them."""
PHOTO = "setdown_interfaces/msg/Photo"
SCENE = "setdown_interfaces/msg/Scene"


@cache
def ros2_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    types: Typesdict = {}
    for path in DEFINITIONS.glob("*/*.msg"):
        types |= get_types_from_msg(
            path.read_text(encoding="utf-8"), f"{path.parent.name}/msg/{path.stem}"
        )
    store.register(types)
    return store


@cache
def ros1_types() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    return store
