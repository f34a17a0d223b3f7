"""A robot that has been checked to be one that can place, with its settings."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, move_spheres
from clutter_perception.robot.description import Positions, Robot
from clutter_perception.robot.self_filter import robot_spheres
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain
from placement_planner.robot.collision_model import check_shapes
from placement_planner.robot.dynamics import Dynamics
from placement_planner.robot.gripper import Gripper, with_coupled_fingers
from placement_planner.robot.held_object import HeldObject
from placement_planner.robot.settings import ArmFrames, HandSettings


@dataclass(frozen=True)
class PlacementSettings:
    frames: ArmFrames = field(default_factory=ArmFrames)
    hand: HandSettings = field(default_factory=HandSettings)
    motion: MotionSettings = field(default_factory=MotionSettings)
    contact: ContactSettings = field(default_factory=ContactSettings)
    evidence: EvidenceSettings = field(default_factory=EvidenceSettings)


class RobotModel:
    def __init__(self, robot: Robot, settings: PlacementSettings) -> None:
        self.settings = settings
        frames = settings.frames
        to_link = Chain.between(robot, frames.base_frame, frames.tool_frame)
        self.chain = to_link.extended(frames.transform_tool_to_link)
        check_shapes(robot, to_link)
        self.robot = robot = with_coupled_fingers(robot, self.chain, settings.hand)
        self.hand = Gripper.on(robot, self.chain, settings.hand)
        if settings.contact.contact_source != "wrench" and not self.dynamics.heaviest.any():
            raise InputError(
                f"contact by {settings.contact.contact_source} needs the links' masses, "
                "but the URDF has no <inertial>"
            )
        carriers = {
            robot.model.names[joint]
            for shape in robot.shapes.geometryObjects
            for joint in list(robot.model.supports[shape.parentJoint])[1:]
        }
        others = sorted(carriers - {*robot.mimics, *self.chain.names, self.hand.joint})
        self.sensed_joints = (*self.chain.names, self.hand.joint, *others)
        """All that move a collision shape. With no state for one, the robot's shape is unknown."""

    @cached_property
    def dynamics(self) -> Dynamics:
        return Dynamics(self.robot, self.chain, {}, self.settings.frames.base_frame)

    def has_on_hand(self, mounts: tuple[str, ...]) -> bool:
        """Whether a sensor moves with the tool, given its TF frame, that one's parent, and so on."""
        link = next((name for name in mounts if name in self.robot.links), None)
        return link is not None and self.robot.joint_of(link) == self.chain.joint_ids[-1]

    def tool_pose(self, positions: Positions) -> np.ndarray:
        """In the base frame."""
        return self.chain.tool_pose(np.array([positions[name] for name in self.chain.names]))

    def spheres(self, positions: Positions, held: HeldObject | None = None) -> np.ndarray:
        """The spheres (n, 4) that cover the robot and any held object, in metres in the base
        frame."""
        poses = self.robot.link_poses(positions)
        frames = self.settings.frames
        spheres = robot_spheres(self.robot, poses)
        if held is not None:
            tool = poses[frames.tool_frame] @ frames.transform_tool_to_link
            spheres = np.vstack([spheres, held.spheres(tool @ held.grasp)])
        return move_spheres(inverse(poses[frames.base_frame]), spheres)
