"""The `simulated_robot` executable."""

from dataclasses import dataclass, replace
from threading import RLock
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.clock import Clock, ClockType
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import String
from std_srvs.srv import Trigger

from clutter_perception.geometry import inverse
from clutter_perception.messages.basics import header_fields, stamp_fields, vector_fields
from clutter_perception.nodes.common.base import SetdownNode, run
from clutter_perception.nodes.common.conversions import cloud_message, to_message
from clutter_perception.settings import Settings, setting
from setdown.simulation.nodes.simulated_controllers import (
    GRIPPER_KINDS,
    GripperAction,
    TrajectoryAction,
)
from setdown.simulation.robot.description import SENSOR
from setdown.simulation.robot.drives import Drives
from setdown.simulation.robot.hardware import HARDWARE, DriveSettings
from setdown.simulation.robot.rooms import Room, generated_room
from setdown.simulation.robot.world import TICK, World
from setdown.simulation.robot.world_description import robot_of
from setdown.simulation.robot.wrist_camera import LINK, look_from_wrist

WORLD_FRAME = "world"
CAMERA_FRAME = "camera_optical_frame"
TF_TICKS = 10


@dataclass(frozen=True)
class RobotSettings(Settings):
    seed: int = setting(0, "picks the table, its clutter and the noise", 0, 2**31)
    gripper_kind: str = setting(
        "ParallelGripperCommand", "the gripper's action", choices=tuple(GRIPPER_KINDS)
    )
    scan_period: float = setting(
        2.0, "seconds between the depth camera's clouds; 0: none", 0.0, 600.0
    )
    hardware: str = setting(
        "own",
        "how the controllers, the gripper and the wrist sensor behave",
        choices=tuple(HARDWARE),
    )


class SimulatedRobot(SetdownNode):
    """A MuJoCo arm that holds a pill bottle before a messy table, behind ros2_control's interfaces.
    It keeps /clock."""

    NAME = "simulated_robot"
    SETTINGS = (RobotSettings, DriveSettings)
    FIXED = ("seed", "gripper_kind", "hardware")

    def __init__(self, room: Room | None = None, **options: Any) -> None:
        """Given a room, it waits for calls of `tick`. Otherwise it makes one, and runs in real
        time."""
        super().__init__(**options)
        settings = self.settings(RobotSettings)
        self.lock = RLock()
        self.room = room or generated_room(settings.seed)
        self.world = World(self.room.stage, hardware=HARDWARE[settings.hardware])
        self._rng = np.random.default_rng(settings.seed)
        self.drives = Drives(self.world, self.settings(DriveSettings), self._rng)
        self.arm_controller = TrajectoryAction(self, self.drives, self.lock)
        self.gripper_controller = GripperAction(self, self.drives, self.lock, settings.gripper_kind)
        self.wrench = np.zeros(6)
        """The last reading."""
        self.scanned_ns = 0
        self._clock_out = self.publisher(ClockMessage, "/clock", "Simulated time.")
        self._joints_out = self.publisher(
            JointState, "joint_states", "Arm and gripper, at the hardware's rate.", depth=50
        )
        self._wrench_out = self.publisher(
            WrenchStamped, "wrench", "The wrist sensor, at the hardware's rate.", depth=50
        )
        self._cloud_out = self.publisher(PointCloud2, "cloud", "The depth camera's coloured cloud.")
        self.document("service", Trigger, "hand_over", "Puts the next object between the fingers.")
        self.create_service(Trigger, "hand_over", self._on_hand_over)
        self._describe()
        if room is None:
            self.create_timer(TICK, self.tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def stamp_ns(self) -> int:
        return round(self.drives.time * 1e3) * 1_000_000

    def reconfigure(self, settings: Settings) -> None:
        if isinstance(settings, DriveSettings):
            self.drives.settings = settings

    def tick(self) -> None:
        with self.lock:
            self.drives.tick()
            self.arm_controller.update()
            self.gripper_controller.update()
            self._publish_wrench()
            self._publish_joints()
            clock = {"clock": stamp_fields(self.stamp_ns)}
            self._clock_out.publish(to_message(ClockMessage, clock))
            if self.drives.ticks % TF_TICKS == 0:
                period = self.settings(RobotSettings).scan_period
                if (
                    period
                    and self.stamp_ns - self.scanned_ns >= period * 1e9
                    and self._cloud_out.get_subscription_count()
                ):
                    self._publish_cloud()

    def _describe(self) -> None:
        stage = self.room.stage
        urdf = self.publisher(String, "robot_description", "The URDF.", latched=True)
        srdf = self.publisher(String, "robot_description_semantic", "The SRDF.", latched=True)
        urdf.publish(String(data=stage.description.urdf))
        srdf.publish(String(data=stage.description.srdf))
        base = {(WORLD_FRAME, stage.description.base): stage.transform_base_to_world}
        camera = {(WORLD_FRAME, CAMERA_FRAME): self.room.transform_camera_to_world}
        self.transforms.send_static(base | camera | self._links(moving=False))

    def _links(self, moving: bool) -> dict[tuple[str, str], np.ndarray]:
        """What robot_state_publisher would send."""
        joints = robot_of(self.room.stage.description).tree.findall("joint")
        pairs = [
            (joint.findall("parent")[0].attrib["link"], joint.findall("child")[0].attrib["link"])
            for joint in joints
            if (joint.get("type") != "fixed") == moving
        ]
        return {
            pair: inverse(self.world.pose_of(pair[0])) @ self.world.pose_of(pair[1])
            for pair in pairs
        }

    def _publish_joints(self) -> None:
        """A driver that is quicker than the physics' tick repeats that tick's positions, and sends
        TF as often."""
        hardware = self.world.hardware
        positions, stamps = self.drives.joints
        fresh = {name: one for name, one in positions.items() if stamps[name] == self.drives.time}
        state = {"name": list(fresh), "position": list(fresh.values())}
        if self.drives.efforts is not None:
            efforts = dict(
                zip(self.world.chain.names, self.drives.efforts[1].tolist(), strict=True)
            )
            state["effort"] = [efforts.get(name, 0.0) for name in fresh]
        count = max(round(TICK / hardware.joint_period), 1)
        is_tf_due = count > 1 or self.drives.ticks % TF_TICKS == 0
        links = self._links(moving=True) if is_tf_due else {}
        if links and hardware.wrench_frame:
            base = self.room.stage.description.base
            pose = inverse(self.world.pose_of(base)) @ self.world.pose_of(SENSOR)
            links[base, hardware.wrench_frame] = pose
        for before in reversed(range(count)):
            stamp_ns = self.stamp_ns - round(before * hardware.joint_period * 1e9)
            if fresh:
                header = header_fields(stamp_ns, "")
                self._joints_out.publish(to_message(JointState, {"header": header, **state}))
            if links:
                self.transforms.send(stamp_ns, links)

    def _publish_wrench(self) -> None:
        frame_id = self.world.hardware.wrench_frame or SENSOR
        for stamp, wrench in zip(*self.drives.wrenches, strict=True):
            self.wrench = wrench
            header = header_fields(round(stamp * 1e6) * 1000, frame_id)
            force, torque = map(vector_fields, self.wrench.reshape(2, 3))
            fields = {"header": header, "wrench": {"force": force, "torque": torque}}
            self._wrench_out.publish(to_message(WrenchStamped, fields))

    def _publish_cloud(self) -> None:
        bodies = self.world.bodies()
        if self.room.scene is not None and LINK in robot_of(self.room.stage.description).links:
            scene = self.room.scene.with_bodies(bodies)
            frame = replace(
                look_from_wrist(scene, self.world.pose_of(LINK), self._rng), frame_id=LINK
            )
        else:
            frame = replace(self.room.look(bodies, self._rng), frame_id=CAMERA_FRAME)
        self.scanned_ns = self.stamp_ns
        self._cloud_out.publish(cloud_message(replace(frame, stamp_ns=self.stamp_ns)))

    def _on_hand_over(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self.lock:
            response.success = self.world.held + 1 < len(self.room.stage.things)
            if response.success:
                self.drives.hand_over(self.world.held + 1)
        response.message = (
            "the hand holds a new object" if response.success else "there are no more objects"
        )
        return response


def main() -> None:
    run(SimulatedRobot)
