"""The shipped configuration and the reference page, against the nodes themselves."""

from pathlib import Path

import pytest
import yaml

from setdown.launching.reference import find_ports, generated_files, node_types

ROOT = Path(__file__).resolve().parents[3]
DISPLAYS = {
    "rviz_default_plugins/Image": "sensor_msgs/msg/Image",
    "rviz_default_plugins/Map": "nav_msgs/msg/OccupancyGrid",
    "rviz_default_plugins/MarkerArray": "visualization_msgs/msg/MarkerArray",
    "rviz_default_plugins/PointCloud2": "sensor_msgs/msg/PointCloud2",
    "rviz_default_plugins/Pose": "geometry_msgs/msg/PoseStamped",
    "rviz_default_plugins/PoseArray": "geometry_msgs/msg/PoseArray",
}
"""What each display takes, by the plugins_description.xml of RViz in Jazzy."""


@pytest.fixture(scope="module")
def ports():
    return find_ports()


def test_each_rviz_display_suits_a_topic_that_a_node_publishes(ports):
    published = {
        port.name: port
        for own in ports.values()
        for port in own
        if port.role.startswith("publishes")
    }
    displays = yaml.safe_load((ROOT / "config/setdown.rviz").read_text())["Visualization Manager"][
        "Displays"
    ]
    robot = displays.pop(0)
    assert robot["Enabled"] and robot["Description Topic"]["Value"] == "robot_description"
    for display in displays:
        port = published[display["Topic"]["Value"]]
        assert DISPLAYS[display["Class"]] == port.type
        assert (display["Topic"]["Durability Policy"] == "Transient Local") == (
            "latched" in port.role
        )
    shown = {display["Topic"]["Value"] for display in displays if display["Enabled"]}
    assert shown >= {
        "labelled_cloud",
        "placement/costs",
        "placement/candidates",
        "placement/goal",
        "object_labels",
    }


def test_the_generated_files_are_current(ports):
    for path, text in generated_files(ROOT, ports).items():
        assert path.read_text(encoding="utf-8") == text, (
            f"{path.name} is out of date: run 'make reference'"
        )


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_each_node_takes_each_parameter_file_in_a_namespace(ros, path):
    sections = {
        key.rpartition("/")[2]: value["ros__parameters"]
        for key, value in yaml.safe_load(path.read_text()).items()
    }
    types = {node_type.NAME: node_type for node_type in node_types()}
    for name, values in sections.items():
        node = types[name](
            context=ros.context,
            namespace="a/b",
            cli_args=["--ros-args", "--params-file", str(path)],
        )
        try:
            assert {key: node.get_parameter(key).value for key in values} == values
        finally:
            node.finish()
            node.destroy_node()
