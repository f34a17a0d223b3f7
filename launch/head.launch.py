"""Setdown on a tilting LIDAR head. The scanner's and the camera's drivers must be running."""

from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from launch import LaunchDescription
from setdown.launching.description import argument, common_arguments, include, node

CALIBRATION = {"calibration": "calibration"}


def generate_launch_description():
    return LaunchDescription(
        [
            *common_arguments(),
            argument(
                "calibration",
                "",
                "The folder from 'setdown calibrate'. Without it, TF must place the camera.",
            ),
            argument(
                "servo",
                "true",
                "Drive the servo. Off for a bag, or if another driver tilts the scanner.",
            ),
            argument("port", "", "The servo's serial port."),
            argument("scan", "", "The LaserScan topic."),
            argument("image", "", "The image topic, without /compressed."),
            argument("camera_info", "", "Its CameraInfo topic."),
            node(
                "tilt_servo",
                parameters={"port": "port"},
                condition=IfCondition(LaunchConfiguration("servo")),
            ),
            node("scan_assembler", {"scan": "scan", "joint_states": "joint_states"}, CALIBRATION),
            node(
                "camera_registration", {"image": "image", "camera_info": "camera_info"}, CALIBRATION
            ),
            node("calibrated_transforms", parameters=CALIBRATION),
            include("stack"),
        ]
    )
