"""The placing sequence's `Arm`, straight on the simulator with no ROS between. Time passes only
when it waits."""

from clutter_perception.geometry import inverse
from clutter_perception.robot.description import Positions
from placement_planner.execution.arm import ForceReading
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.timing import Trajectory
from setdown.simulation.robot.description import FINGER_JOINT, SENSOR, TOOL
from setdown.simulation.robot.drives import Drives


class DirectArm:
    def __init__(self, drives: Drives) -> None:
        self.drives = drives
        self.world = drives.world
        self._sensor_to_tool = (inverse(self.world.pose_of(TOOL)) @ self.world.pose_of(SENSOR))[
            :3, :3
        ]
        self._forces: list[ForceReading] = []

    def now(self) -> float:
        return self.drives.time

    def wait(self) -> None:
        self.drives.tick()
        self._forces.append(
            ForceReading(self.now(), self._sensor_to_tool @ self.drives.read_wrench()[:3])
        )

    def check_wanted(self) -> None:
        """Nobody can cancel."""

    def joints(self) -> tuple[float, Positions]:
        arm = dict(zip(self.world.chain.names, self.world.joints.tolist(), strict=True))
        return self.now(), {**arm, FINGER_JOINT: self.world.finger}

    def forces(self) -> list[ForceReading]:
        readings = self._forces
        self._forces = []
        return readings

    def scan(self) -> SegmentedScan | None:
        """It takes none after the goal's."""
        return None

    def move(self, trajectory: Trajectory) -> None:
        self.drives.follow(trajectory)

    def has_arrived(self) -> bool:
        return not self.drives.is_moving

    def stop(self) -> None:
        if self.drives.is_moving:
            self.drives.hold()

    def grip(self, position: float) -> None:
        self.drives.grip(position)
