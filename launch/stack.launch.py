"""From a cloud or images to a placed object: the segmenter, the recognizer, the placement nodes and
RViz."""

from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, NotEqualsSubstitution

from launch import LaunchDescription
from setdown.launching.description import SHARE, argument, common_arguments, include, node

INPUTS = {
    "cloud": "cloud",
    "photo": "photo",
    "depth/image": "depth",
    "depth/camera_info": "depth_info",
    "color/image": "color",
    "color/camera_info": "color_info",
    "robot_description": "robot_description",
}
PARAMETERS = {
    name: name
    for name in ("level_frame", "depth_transport", "color_transport", "use_color", "geometry_only")
}


def generate_launch_description():
    view = ["-d", str(SHARE / "config" / "setdown.rviz"), "-f", LaunchConfiguration("fixed_frame")]
    has_library = IfCondition(NotEqualsSubstitution(LaunchConfiguration("objects"), ""))
    return LaunchDescription(
        [
            *common_arguments(),
            argument(
                "cloud", "", "The PointCloud2 topic. Give this, or depth, color and depth_info."
            ),
            argument("photo", "", "The Photo topic that goes with a tilting head's cloud."),
            argument("depth", "", "The depth image's topic."),
            argument("depth_info", "", "The depth image's CameraInfo topic."),
            argument("color", "", "The colour image's topic."),
            argument(
                "color_info", "", "Its CameraInfo topic, if the depth is not registered to it."
            ),
            argument("depth_transport", "", "raw or compressedDepth."),
            argument("color_transport", "", "raw or compressed."),
            argument("use_color", "", "false, for depth images with no colour."),
            argument("geometry_only", "", "true, for spots even with no usable colour."),
            argument("level_frame", "", "A TF frame whose z points up."),
            argument("objects", "", "An object library. Without one, no recognizer starts."),
            node("clutter_segmenter", INPUTS, PARAMETERS),
            node("object_recognizer", parameters={"objects": "objects"}, condition=has_library),
            include("placement"),
            node(
                "rviz2",
                {"robot_description": "robot_description"},
                package="rviz2",
                arguments=view,
                condition=IfCondition(LaunchConfiguration("rviz")),
            ),
        ]
    )
