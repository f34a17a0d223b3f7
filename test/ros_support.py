"""The `ros` fixture: real rclpy over DDS, on loopback, in a domain of the test's own."""

import pytest


@pytest.fixture
def ros(tmp_path, monkeypatch):
    from ros_graph import Graph

    from setdown.nodes.loopback import private_graph

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros-log"))
    with private_graph():
        graph = Graph()
        try:
            yield graph
        finally:
            graph.close()
