"""Asking a running robot what it offers. Nothing is sent to its controllers."""

import time
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.action import get_action_names_and_types
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from clutter_perception.nodes.common.base import SetdownNode
from clutter_perception.nodes.common.inputs import qos_profile
from placement_planner.nodes.waiting import on_executor, wait_until
from setdown.commissioning.wiring import Graph
from setdown.launching.own_node import own_node

PARAMETER_PATIENCE = 1.0
LATCH_PATIENCE = 8.0
"""Seconds. A latched message may come only with its publisher's next heartbeat."""


class Surveyor(SetdownNode):
    NAME = "setdown_setup"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.urdf = ""
        self.has_effort = False
        latched = qos_profile(1, latched=True)
        self.create_subscription(String, "robot_description", self._on_urdf, latched)
        lenient = qos_profile(10, reliable=False)
        self.create_subscription(JointState, "joint_states", self._on_joints, lenient)

    def _on_urdf(self, message: String) -> None:
        self.urdf = message.data

    def _on_joints(self, message: JointState) -> None:
        self.has_effort |= any(effort and effort == effort for effort in message.effort)

    def joints_of(self, action: str) -> tuple[str, ...]:
        """The `joints` or the `joint` parameter of a ros2_control controller."""
        service = f"{action.rpartition('/')[0]}/get_parameters"
        if service not in dict(self.get_service_names_and_types()):
            return ()
        client = on_executor(self, partial(self.create_client, GetParameters, service))
        wait_until(client.service_is_ready, PARAMETER_PATIENCE)
        for name in ("joints", "joint"):  # One undeclared name empties the whole answer.
            answer = client.call_async(GetParameters.Request(names=[name]))
            if wait_until(answer.done, PARAMETER_PATIENCE):
                for value in answer.result().values:
                    if names := [*value.string_array_value, *filter(None, [value.string_value])]:
                        return tuple(names)
        return ()


def read_graph(namespace: str, seconds: float) -> Graph:
    """Listens for so many seconds. `namespace` is that of the URDF and the joint states."""
    with own_node(Surveyor, namespace) as node:
        time.sleep(seconds)
        wait_until(lambda: node.urdf, LATCH_PATIENCE)
        topics = {
            name: kinds[0]
            for name, kinds in node.get_topic_names_and_types()
            if node.count_publishers(name)
        }
        actions = {
            name: kinds[0]
            for name, kinds in get_action_names_and_types(node)
            if node.count_publishers(f"{name}/_action/status")
        }
        joints = {name: own for name in actions if (own := node.joints_of(name))}
        return Graph(node.urdf, topics, actions, joints, node.has_effort)
