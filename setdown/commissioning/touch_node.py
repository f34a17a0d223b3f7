"""The first touch on a running robot."""

from typing import Any

from clutter_perception.nodes.common.base import SetdownNode
from placement_planner.execution.robot_model import RobotModel
from placement_planner.nodes.placement_server import PlacementServer
from placement_planner.nodes.ros_arm import RosArm
from placement_planner.nodes.waiting import DISCOVERY, wait_until
from setdown.commissioning.first_touch import Measurements, first_touch


class TouchNode(SetdownNode):
    """It takes the placement server's parameters, and drives the arm as that does."""

    NAME = "setdown_first_touch"
    SETTINGS = PlacementServer.SETTINGS

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.arm = RosArm(self, lambda: None)

    def close(self) -> None:
        self.arm.close()

    def touch(self, robot_model: RobotModel) -> Measurements:
        needed = set(robot_model.sensed_joints)
        wait_until(lambda: needed <= self.arm.joints().positions.keys(), 5 * DISCOVERY)
        self.arm.check_controllers()
        self.arm.begin(robot_model)
        return first_touch(self.arm, robot_model)
