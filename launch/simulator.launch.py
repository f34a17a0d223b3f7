"""The whole stack on the simulated robot, in real time, for trying `setdown place` and RViz."""

from launch.actions import SetEnvironmentVariable

from launch import LaunchDescription
from setdown.launching.description import SHARE, argument, common_arguments, include, node


def generate_launch_description():
    return LaunchDescription(
        [
            # /clock and /tf belong to no namespace, and a real robot must not hear the simulator's.
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            SetEnvironmentVariable("ROS_STATIC_PEERS", ""),
            argument(
                "namespace",
                "simulator",
                "It keeps the simulated controllers apart from a real robot's.",
            ),
            argument("use_sim_time", "true", "The simulated robot publishes /clock."),
            argument(
                "params_file", str(SHARE / "config" / "simulator.yaml"), "The nodes' parameters."
            ),
            *common_arguments(),
            argument("seed", "", "Picks the table and its clutter."),
            node("simulated_robot", parameters={"seed": "seed"}),
            include("stack"),
        ]
    )
