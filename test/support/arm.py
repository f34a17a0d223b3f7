"""A plain desk with the simulated arm at it, seen by an exact camera."""

from dataclasses import replace
from functools import cache

import numpy as np

from clutter_perception.geometry import inverse, rigid
from placement_planner.execution.preparation import Goal
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.execution.sequence import PlacingSequence
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.motion.settings import MotionSettings
from placement_planner.robot.chain import Chain
from placement_planner.robot.settings import ArmFrames
from setdown.simulation.meshes import turn
from setdown.simulation.robot.description import OWN_ARM, description
from setdown.simulation.robot.desk import BASE, CAMERA, EYE, TOP, block, desk, exact_scan, spot
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.drives import Drives
from setdown.simulation.robot.hardware import HARDWARE, DriveSettings
from setdown.simulation.robot.monitor_camera import MonitorCamera, fixed_at
from setdown.simulation.robot.objects import PILL_BOTTLE
from setdown.simulation.robot.world import World
from setdown.simulation.robot.world_description import (
    BASE_DROP,
    WORKSPACE,
    parked_configuration,
    robot_of,
    stage_of,
)

__all__ = ["BASE", "BASE_DROP", "CAMERA", "EYE", "TOP", "block", "desk", "spot"]

NEAR = rigid(translation=(0.3, -0.1, BASE_DROP + 0.08)) @ turn("z", -0.3)
"""The object's pose in a start that keeps the tests short."""
QUICK = ContactSettings(descent_speed=0.025, touch_speed=0.008)
"""For the tests that are not about the default speeds."""

description_of = cache(description)


def stage_at(scene, things=(PILL_BOTTLE,), start=NEAR, arm=OWN_ARM, sensor_rpy=(0.0, 0.0, 0.0)):
    robot = description_of(arm, sensor_rpy)
    joints = parked_configuration(robot, things[0])
    if start is not None:
        joints = Chain.between(robot_of(robot), robot.base, robot.tool).solve(
            start @ inverse(things[0].grasp), joints
        )
    return replace(stage_of(scene, robot, things), start=joints)


def raise_table(world, metres):
    world.model.body("table").pos[2] = metres


class Desk:
    """The placing sequence straight on the physics."""

    def __init__(
        self, scene=None, stage=None, drives=None, contact=None, hardware="own", seed=0, **motion
    ):
        self.scene = scene or desk()
        self.world = World(stage or stage_at(self.scene), hardware=HARDWARE[hardware])
        self.drives = Drives(self.world, drives or DriveSettings(), np.random.default_rng(seed))
        self.arm = DirectArm(self.drives)
        self.idle({"franka": 0.3, "hobby": 0.5}.get(hardware, 0.0))
        robot = self.world.stage.description
        settings = PlacementSettings(
            frames=ArmFrames(robot.base, robot.tool),
            motion=MotionSettings(**{"workspace": WORKSPACE, **motion}),
            contact=contact or QUICK,
            evidence=EvidenceSettings(look_timeout=0.0),
        )
        self.robot_model = RobotModel(robot_of(robot), settings)
        self.arm.boxes = settings.motion.keep_out
        self.jobs = []
        self.sequence = PlacingSequence(self.arm, None, self.jobs.append)
        self.held = self.world.stage.things[0].held

    def scan(self, scene=None):
        return exact_scan(scene or self.scene, self.arm)

    def place(self, *spots, enter=lambda phase: None, **options):
        """On a new map of one `scan`: by default the desk as it is now, and with None no map."""
        scan = self.arm.newest_scan = options.pop("scan") if "scan" in options else self.scan()
        scan = scan and scan.without(self.robot_model.spheres(scan.positions))
        self.sequence.map = scan and DirectMap(self.robot_model, self.arm.now).add(scan)
        goal = Goal(**{"held": self.held, "spots": spots or (spot(),), **options})
        outcome = self.sequence.place(self.robot_model, goal, enter)
        assert not outcome.trace, outcome.trace
        return outcome

    def idle(self, seconds):
        for _ in range(round(100 * seconds)):
            self.arm.tick()

    def after(self, seconds, act):
        """Calls `act` once, so many simulated seconds from now."""
        tick = self.drives.ticks + round(100 * seconds)
        self.arm.observers.append(lambda: self.drives.ticks == tick and act())

    def at(self, phase, act):
        """An `enter` that calls `act` as a phase begins."""
        return lambda entered: entered == phase and act()

    def watch(self, latency=0.1):
        rng = np.random.default_rng(0)
        camera = MonitorCamera(self.arm, self.scene, fixed_at(EYE, inverse(BASE)), rng, latency)
        self.arm.observers.append(camera.update)

    def push(self, force):
        self.world.data.xfrc_applied[self.world.palm, :3] = force

    @property
    def stands(self):
        return self.world.is_upright and self.world.touched_by_thing() == {"table"}
