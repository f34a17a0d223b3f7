"""The `ros` fixture: real rclpy over DDS, on loopback, in a domain of the test's own."""

import pytest


@pytest.fixture
def ros(tmp_path, monkeypatch):
    from setdown.launching.loopback import private_graph
    from support.ros_graph import Graph

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros-log"))
    with private_graph():
        graph = Graph()
        try:
            yield graph
        finally:
            graph.close()
