"""What the launch files share."""

from collections.abc import Mapping
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.action import Action
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.condition import Condition
from launch.launch_context import LaunchContext
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

SHARE = get_package_share_path("setdown")


def argument(name: str, default: str | None, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        argument("namespace", "", "The namespace of every node and of their topics."),
        argument("use_sim_time", "false", "Take the time from /clock."),
        argument("params_file", str(SHARE / "config" / "setdown.yaml"), "The nodes' parameters."),
        argument("rviz", "false", "Start RViz."),
        argument("fixed_frame", "base_link", "RViz's fixed frame."),
    ]


def node(
    executable: str,
    remappings: Mapping[str, str] | None = None,
    parameters: Mapping[str, str] | None = None,
    condition: Condition | None = None,
) -> Action:
    """One of Setdown's nodes. Each mapping leads from a topic or a parameter to the launch argument that sets it,
    unless that is empty."""

    def start(context: LaunchContext) -> list[Action]:
        def given(names: Mapping[str, str]) -> dict[str, LaunchConfiguration]:
            return {
                key: LaunchConfiguration(name) for key, name in names.items() if context.launch_configurations[name]
            }

        params_file = Path(context.launch_configurations["params_file"]).expanduser()
        if not params_file.is_file():
            # launch_ros would only warn, and the robot would run on defaults.
            raise FileNotFoundError(f"params_file {params_file} does not exist")
        started = Node(
            package="setdown",
            executable=executable,
            namespace=context.launch_configurations["namespace"] or None,
            parameters=[str(params_file), given({"use_sim_time": "use_sim_time", **(parameters or {})})],
            remappings=list(given(remappings or {}).items()),
            output="screen",
        )
        return [started]

    return OpaqueFunction(function=start, condition=condition)


def include(name: str, condition: Condition | None = None, **arguments: str) -> Action:
    """Another of Setdown's launch files. It also sees every argument of the one that includes it."""
    source = PythonLaunchDescriptionSource(str(SHARE / "launch" / f"{name}.launch.py"))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items(), condition=condition)
