"""The placement planner and the placement server."""

from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from launch import LaunchDescription
from setdown.launching.description import argument, common_arguments, node

FRAMES = {"base_frame": "base_frame", "tool_frame": "tool_frame"}
TOPICS = {
    name: name
    for name in ("wrench", "joint_states", "robot_description", "robot_description_semantic")
}
CONTROLLERS = {"trajectory_action": "trajectory_action", "gripper_action": "gripper_action"}


def generate_launch_description():
    return LaunchDescription(
        [
            *common_arguments(),
            argument(
                "arm",
                "true",
                "Start the placement server. Without it, spots are shown and nothing moves.",
            ),
            argument("base_frame", "", "The link that the arm starts from."),
            argument("tool_frame", "", "The link between the fingertips."),
            argument("wrench", "", "The wrist sensor's WrenchStamped topic."),
            argument(
                "robot_description_semantic",
                "",
                "The SRDF's topic, if the robot is in another namespace.",
            ),
            argument("trajectory_action", "", "The arm controller's FollowJointTrajectory action."),
            argument("gripper_action", "", "The gripper controller's action."),
            node("placement_planner", parameters=FRAMES),
            node(
                "placement_server",
                TOPICS,
                FRAMES | CONTROLLERS,
                IfCondition(LaunchConfiguration("arm")),
            ),
        ]
    )
