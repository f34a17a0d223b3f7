import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "clutter_perception": {"recognition", "placement_planner", "setdown"},
    "recognition": {"placement_planner", "setdown"},
    "placement_planner": {"recognition", "setdown"},
}
ROS = {"rclpy", "tf2_ros", "cv_bridge", "sensor_msgs_py", "setdown_interfaces", "builtin_interfaces", "launch"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way_and_only_nodes_use_ros(package):
    paths = list((ROOT / package).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports(path):
            first, *rest = name.split(".")
            assert first not in FORBIDDEN[package], (path, name)
            uses_ros = first in ROS or first.endswith("_msgs") or rest[:1] == ["nodes"]
            assert "nodes" in path.relative_to(ROOT).parts or not uses_ros, (path, name)
