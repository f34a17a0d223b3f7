"""A robot that has been checked to be one that can place, with its settings."""

from dataclasses import dataclass, field

import numpy as np

from clutter_perception.geometry import inverse
from clutter_perception.robot.description import Positions, Robot, move_spheres
from clutter_perception.robot.self_filter import robot_spheres
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain
from placement_planner.robot.collision_model import check_shapes
from placement_planner.robot.gripper import Hand
from placement_planner.robot.held_object import Load
from placement_planner.robot.settings import ArmFrames, HandSettings


@dataclass(frozen=True)
class RigSettings:
    frames: ArmFrames = field(default_factory=ArmFrames)
    hand: HandSettings = field(default_factory=HandSettings)
    motion: MotionSettings = field(default_factory=MotionSettings)
    contact: ContactSettings = field(default_factory=ContactSettings)
    evidence: EvidenceSettings = field(default_factory=EvidenceSettings)


class Rig:
    def __init__(self, robot: Robot, settings: RigSettings) -> None:
        self.robot, self.settings = robot, settings
        self.chain = Chain.between(robot, settings.frames.base_frame, settings.frames.tool_frame)
        check_shapes(robot, self.chain)
        self.hand = Hand.on(robot, self.chain, settings.hand)

    def spheres(self, positions: Positions, load: Load | None = None) -> np.ndarray:
        """Those of the whole robot and its load, in the base frame."""
        poses = self.robot.link_poses(positions)
        frames, spheres = self.settings.frames, robot_spheres(self.robot, poses)
        if load is not None:
            spheres = np.vstack([spheres, load.spheres(poses[frames.tool_frame] @ load.grasp)])
        return move_spheres(inverse(poses[frames.base_frame]), spheres)
