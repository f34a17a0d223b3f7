"""What the launch files share.

`ros2 launch` runs on the system's Python, so nothing here or in a launch file may import what
requirements/robot.txt installs.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_path
from launch.action import Action
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.condition import Condition
from launch.launch_context import LaunchContext
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitution import Substitution
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from setdown.launching.parameter_file import check_sections

SHARE = get_package_share_path("setdown")
DEFAULTS = SHARE / "config" / "setdown.yaml"
ENDING_SECONDS = 20
"""That a node gets to stop its hardware and exit. launch's own five are too few on a busy
computer."""
NOT_TEXT = {"use_sim_time": bool, "use_color": bool, "seed": int}
"""Any other parameter is text. Left to guess, launch takes a folder named 2026-01-05 for a date."""


def argument(name: str, default: str | None, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def common_arguments() -> list[Action]:
    """They end with a check of `params_file`. Once a node has started, an error would leave it
    running."""
    return [
        argument("namespace", "", "The namespace of every node and of their topics."),
        argument("use_sim_time", "", "true, to take the time from /clock."),
        argument("params_file", str(DEFAULTS), "The nodes' parameters."),
        argument(
            "robot_description", "", "The URDF's topic, if the robot is in another namespace."
        ),
        argument("joint_states", "", "The robot's JointState topic."),
        argument("rviz", "false", "Start RViz."),
        argument("fixed_frame", "base_link", "RViz's fixed frame."),
        OpaqueFunction(function=_check_params_file),
    ]


def _params_file(context: LaunchContext) -> Path:
    return Path(context.launch_configurations["params_file"]).expanduser()


def _check_params_file(context: LaunchContext) -> None:
    for section in yaml.safe_load(DEFAULTS.read_bytes()):
        check_sections(
            _params_file(context),
            context.launch_configurations["namespace"],
            section.rpartition("/")[2],
        )


def node(
    executable: str,
    remappings: Mapping[str, str] | None = None,
    parameters: Mapping[str, str] | None = None,
    condition: Condition | None = None,
    package: str = "setdown",
    arguments: Sequence[str | Substitution] = (),
) -> Action:
    """Each mapping leads from a topic or a parameter to the launch argument that sets it, unless
    that is empty."""

    def start(context: LaunchContext) -> list[Action]:
        def given(names: Mapping[str, str]) -> dict[str, LaunchConfiguration]:
            return {
                key: LaunchConfiguration(name)
                for key, name in names.items()
                if context.launch_configurations[name]
            }

        values = {
            key: ParameterValue(value, value_type=NOT_TEXT.get(key, str))
            for key, value in given({"use_sim_time": "use_sim_time", **(parameters or {})}).items()
        }
        started = Node(
            package=package,
            executable=executable,
            arguments=arguments,
            namespace=context.launch_configurations["namespace"] or None,
            parameters=[str(_params_file(context)), values],
            remappings=list(given(remappings or {}).items()),
            output="screen",
            sigterm_timeout=str(ENDING_SECONDS),
        )
        return [started]

    return OpaqueFunction(function=start, condition=condition)


def include(name: str, **arguments: str) -> Action:
    """Another of Setdown's launch files. It also sees every argument of the one that includes
    it."""
    source = PythonLaunchDescriptionSource(str(SHARE / "launch" / f"{name}.launch.py"))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())
