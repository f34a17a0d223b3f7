"""Which of a bag's topics go to which launch argument."""

import json
import sys
from pathlib import Path

from clutter_perception.errors import InputError, SetdownError
from clutter_perception.messages.basics import frame_name
from setdown.bags.message_types import CLOUD, JOINT_STATE, SCAN, TF
from setdown.bags.reader import Bag
from setdown.bags.topics import TopicFinder, TopicSettings, base_topic


def launch_arguments(
    path: Path, topic: str, color_topic: str
) -> tuple[str, dict[str, str], list[str]]:
    """The launch file that suits the bag, its arguments, and the topics to play."""
    with Bag(path) as bag:
        if bag.is_ros1:
            raise InputError(
                f"{path} is a ROS 1 bag: convert it with rosbags-convert, or use 'setdown replay'"
            )
        finder = TopicFinder(bag, TopicSettings(topic, color_topic))
        source = finder.source()
        inputs = _inputs(bag, finder, source) | {"robot_description": finder.robot_description()}
        found = {name: value for name, value in inputs.items() if value}
        arguments = {name: base_topic(value) for name, value in found.items()}
        arguments |= {
            f"{name}_transport": value.rpartition("/")[2]
            for name, value in found.items()
            if value != base_topic(value)
        }
        if "depth" in found and "color" not in found:
            arguments["use_color"] = "false"
        for _, first in bag.messages([source]):
            arguments["fixed_frame"] = bag.transforms.root_of(frame_name(first.header.frame_id))
            break
        return (
            "head" if "scan" in found else "rgbd",
            arguments,
            sorted({*bag.of_type(TF), *found.values()}),
        )


def _inputs(bag: Bag, finder: TopicFinder, source: str) -> dict[str, str | None]:
    kind = bag.topics[source].type
    if kind == CLOUD:
        return {"cloud": source, "photo": finder.photo()}
    color = finder.color(source)
    color_info = finder.camera_info(color, may_be_chosen=False) if color else None
    if kind == SCAN:
        joint_states = min(bag.of_type(JOINT_STATE), key=len, default=None)
        return {
            "scan": source,
            "image": color,
            "camera_info": color_info,
            "joint_states": joint_states,
        }
    depth_info = finder.camera_info(source, may_be_chosen=False)
    return {"depth": source, "color": color, "depth_info": depth_info, "color_info": color_info}


def main() -> None:
    """The `bag_launch_arguments BAG TOPIC COLOR_TOPIC` executable, for a launch file, which cannot
    import rosbags."""
    bag, topic, color_topic = sys.argv[1:]
    try:
        print(json.dumps(launch_arguments(Path(bag), topic, color_topic)))
    except (SetdownError, OSError) as error:
        sys.exit(str(error))
