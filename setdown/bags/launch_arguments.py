"""Which of a bag's topics go to which launch argument."""

from pathlib import Path

from clutter_perception.errors import InputError
from clutter_perception.messages.basics import frame_name
from setdown.bags.message_types import CLOUD, JOINT_STATE, PHOTO, SCAN, STRING, TF
from setdown.bags.reader import Bag
from setdown.bags.topics import TopicFinder, TopicSettings, base_topic


def launch_arguments(path: Path, topic: str, color_topic: str) -> tuple[str, dict[str, str], list[str]]:
    """The launch file that suits the bag, its arguments, and the topics to play."""
    with Bag(path) as bag:
        if bag.is_ros1:
            raise InputError(f"{path} is a ROS 1 bag: convert it with rosbags-convert, or use 'setdown replay'")
        finder = TopicFinder(bag, TopicSettings(topic, color_topic))
        source = finder.source()
        kind = bag.topics[source].type
        color = None if kind == CLOUD else finder.color(source)
        color_info = finder.camera_info(color, may_be_chosen=False) if color else None
        played = bag.of_type((TF, PHOTO)) + [name for name in bag.of_type(STRING) if name.endswith("robot_description")]
        if kind == CLOUD:
            inputs: dict[str, str | None] = {"cloud": source}
        elif kind == SCAN:
            inputs = {"scan": source, "image": color, "camera_info": color_info}
            played += bag.of_type(JOINT_STATE)
        else:
            depth_info = finder.camera_info(source, may_be_chosen=False)
            inputs = {"depth": source, "color": color, "depth_info": depth_info, "color_info": color_info}
        found = {name: value for name, value in inputs.items() if value}
        arguments = {name: base_topic(value) for name, value in found.items()}
        arguments |= {
            f"{name}_transport": value.rpartition("/")[2] for name, value in found.items() if value != base_topic(value)
        }
        for _, first in bag.messages([source]):
            arguments["fixed_frame"] = bag.transforms.root_of(frame_name(first.header.frame_id))
            break
    return "head" if kind == SCAN else "rgbd", arguments, sorted({*played, *found.values()})
