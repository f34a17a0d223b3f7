"""A plain desk with the simulated arm at it, seen by an exact camera."""

from dataclasses import replace
from functools import cache

import numpy as np

from clutter_perception.camera import Camera
from clutter_perception.geometry import inverse, rigid
from placement_planner.execution.preparation import Goal
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.execution.sequence import PlacingSequence
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.motion.planner import Spot
from placement_planner.motion.scan import SegmentedScan
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain
from placement_planner.robot.settings import ArmFrames
from setdown.simulation.meshes import box, turn
from setdown.simulation.robot.description import OWN_ARM, TOOL, description
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.drives import Drives, DriveSettings
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.sensors import look_exactly
from setdown.simulation.robot.world import World
from setdown.simulation.robot.world_description import (
    BASE_DROP,
    WORKSPACE,
    parked_configuration,
    robot_of,
    stage_of,
)
from setdown.simulation.scene import Body, Kind, Scene
from setdown.simulation.table import Table
from setdown.simulation.views import look_at

TOP = 0.75
CAMERA = Camera(256, 192, 190.0, 190.0, 127.5, 95.5)
EYE = look_at((0.05, 0.35, TOP + 0.8), (0.45, 0.0, TOP))
BASE = rigid(translation=(0.0, 0.0, TOP - BASE_DROP))
NEAR = rigid(translation=(0.3, -0.1, BASE_DROP + 0.08)) @ turn("z", -0.3)
"""The object's pose in a start that keeps the tests short."""
QUICK = ContactSettings(descent_speed=0.025, touch_speed=0.008, easing_time=0.0)
"""For the tests that are not about the default speeds."""

description_of = cache(description)


def block(x, y, size, z=0.0):
    return Body(box(*size), pose=rigid(translation=(x, y, TOP + z)))


def desk(*clutter):
    top = Body(
        box(0.7, 1.0, 0.03), pose=rigid(translation=(0.6, 0.0, TOP - 0.03)), kind=Kind.SURFACE
    )
    return Scene([top, *clutter], table=Table.build("rectangle", (0.7, 1.0), TOP, 0.03, 0.25))


def spot(x=0.42, y=0.1, yaws=(0.0,)):
    return Spot(rigid(translation=(x, y, BASE_DROP)), yaws)


def stage_at(scene, things=(PILL_BOTTLE,), start=NEAR, arm=OWN_ARM, sensor_rpy=(0.0, 0.0, 0.0)):
    robot = description_of(arm, sensor_rpy)
    joints = parked_configuration(robot)
    if start is not None:
        joints = Chain.between(robot_of(robot), robot.base, TOOL).solve(
            start @ inverse(things[0].grasp), joints
        )
    return replace(stage_of(scene, robot, things), start=joints)


def raise_table(world, metres):
    world.model.body("table").pos[2] = metres


class Desk:
    """The placing sequence straight on the physics."""

    def __init__(self, scene=None, stage=None, drives=None, contact=None, **motion):
        self.scene = scene or desk()
        self.world = World(stage or stage_at(self.scene))
        self.arm = DirectArm(
            Drives(self.world, drives or DriveSettings(), np.random.default_rng(0))
        )
        robot = self.world.stage.description
        settings = PlacementSettings(
            frames=ArmFrames(robot.base, TOOL),
            motion=MotionSettings(**{"workspace": WORKSPACE, **motion}),
            contact=contact or QUICK,
            evidence=EvidenceSettings(look_timeout=0.0),
        )
        self.robot_model = RobotModel(robot_of(robot), settings)
        self.jobs = []
        self.sequence = PlacingSequence(self.arm, self.jobs.append)
        self.held = self.world.stage.things[0].held

    def scan(self, scene=None):
        frame, segmentation = look_exactly(scene or self.scene, CAMERA, EYE)
        frame = replace(frame, stamp_ns=round(self.arm.now() * 1e9))
        return SegmentedScan(frame, segmentation, inverse(BASE) @ EYE, self.arm.joints()[1])

    def place(self, *spots, enter=lambda phase: None, **options):
        goal = Goal(
            **{"held": self.held, "spots": spots or (spot(),), "scan": self.scan(), **options}
        )
        outcome = self.sequence.place(self.robot_model, goal, enter)
        assert not outcome.trace, outcome.trace
        return outcome

    @property
    def stands(self):
        return self.world.is_upright and self.world.touched_by_thing() == {"table"}
