"""Setdown on an RGB-D camera whose driver is running. The arguments of stack.launch.py name its
topics."""

from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, NotEqualsSubstitution

from launch import LaunchDescription
from setdown.launching.description import argument, common_arguments, include, node


def generate_launch_description():
    is_calibrated = IfCondition(NotEqualsSubstitution(LaunchConfiguration("calibration"), ""))
    return LaunchDescription(
        [
            *common_arguments(),
            argument(
                "calibration",
                "",
                "The folder from 'setdown calibrate', if TF does not place the camera.",
            ),
            node(
                "calibrated_transforms",
                parameters={"calibration": "calibration"},
                condition=is_calibrated,
            ),
            include("stack"),
        ]
    )
