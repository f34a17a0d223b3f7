"""Plays a bag into the nodes, on the topics that `setdown replay` would choose. No arm is
commanded."""

import json
import subprocess
from pathlib import Path

from ament_index_python.packages import get_package_prefix
from launch.actions import ExecuteProcess, OpaqueFunction, SetLaunchConfiguration

from launch import LaunchDescription
from setdown.launching.description import argument, common_arguments, include


def inspect(bag, topic, color_topic):
    executable = Path(get_package_prefix("setdown"), "lib", "setdown", "bag_launch_arguments")
    answer = subprocess.run([executable, bag, topic, color_topic], capture_output=True, text=True)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return json.loads(answer.stdout)


def start(context):
    given = context.launch_configurations
    bag = Path(given["bag"]).expanduser()
    launch_file, found, topics = inspect(bag, given["topic"], given["color_topic"])
    # A recording of a whole robot holds its commands too, so only what the nodes need is played.
    play = [
        "ros2",
        "bag",
        "play",
        str(bag),
        "--clock",
        "100",
        "--delay",
        given["delay"],
        "--rate",
        given["rate"],
    ]
    play += ["--loop"] * (given["loop"].lower() == "true") + ["--topics", *topics]
    return [
        *(
            SetLaunchConfiguration(name, value)
            for name, value in found.items()
            if not given.get(name)
        ),
        include(launch_file, use_sim_time="true", arm="false", servo="false"),
        ExecuteProcess(cmd=play, output="screen"),
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            argument("bag", None, "A ROS 2 bag."),
            argument("topic", "", "Its cloud, depth image or laser scan topic, if it has several."),
            argument("color_topic", "", "Its colour image topic, if it has several."),
            argument("loop", "false", "Play it again and again."),
            argument("rate", "1.0", "Times as fast as it was recorded."),
            argument("delay", "5.0", "Seconds before each pass, for the nodes to start."),
            argument(
                "fixed_frame", "", "RViz's fixed frame. By default, the root of the bag's TF."
            ),
            *common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
