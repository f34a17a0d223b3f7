"""One placement on a plain desk, with drawn hardware, speeds and noise, that a fault can act on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from clutter_perception.geometry import inverse, rigid, unit
from placement_planner.execution.arm import Command
from placement_planner.execution.preparation import Goal, PlannedPlacement
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.execution.sequence import PlacementResult, PlacingSequence
from placement_planner.execution.settings import ContactSettings, EvidenceSettings
from placement_planner.faults import Code, Fault, Phase
from placement_planner.motion.settings import MotionSettings
from placement_planner.motion.timing import Trajectory
from placement_planner.robot.held_object import HeldObject
from setdown.simulation.meshes import turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.robot.description import description
from setdown.simulation.robot.desk import BASE, EYE, desk, exact_scan, spot
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.drives import Drives
from setdown.simulation.robot.hardware import HARDWARE, random_noise
from setdown.simulation.robot.monitor_camera import MonitorCamera
from setdown.simulation.robot.objects import KINDS, SimulatedObject, random_thing
from setdown.simulation.robot.trial import ERROR, GRASP_TILT, SAGGING_TICKS
from setdown.simulation.robot.world import World
from setdown.simulation.robot.world_description import (
    BASE_DROP,
    WORKSPACE,
    Intruder,
    model_of,
    parked_configuration,
    stage_of,
)

ROBOT = description()
YAWS = tuple(np.radians(range(-45, 46, 15)))


class MortalArm(DirectArm):
    """A server that can be killed, and a goal that can be withdrawn."""

    def __init__(self, drives: Drives) -> None:
        super().__init__(drives, is_charged=True)
        self.is_dead = False
        self.ending: Fault | None = None
        """What `check_wanted` raises."""
        self.has_canceled = False

    def wait(self) -> None:
        if self.is_dead:
            raise Fault(Code.INTERRUPTED, "the server is dead")
        super().wait()

    def check_wanted(self) -> None:
        if self.ending is not None:
            raise self.ending

    def move(self, trajectory: Trajectory) -> Command:
        return Command() if self.is_dead else super().move(trajectory)

    def cancel(self) -> None:
        if not self.is_dead:
            self.has_canceled = True
            super().cancel()

    def grip(self, position: float) -> Command:
        return Command() if self.is_dead else super().grip(position)


@dataclass
class Conditions:
    """What a fault may change before the world is built."""

    thing: SimulatedObject
    said: HeldObject
    """What the request says of it."""
    intruder: Intruder | None = None
    slope: float = 0.0
    """Radians."""
    has_camera: bool = True
    latency: float = 0.2
    """Seconds from a scan's stamp to its arrival."""
    motion: dict[str, float] = field(default_factory=dict)

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Conditions":
        thing = random_thing(KINDS[rng.integers(len(KINDS))], rng)
        said = thing.held if rng.random() < 0.5 else replace(thing.held, mass=None)
        motion = {"tool_speed": log_uniform(rng, 0.05, 0.5), "speed_share": rng.uniform(0.2, 0.8)}
        return cls(thing, said, latency=rng.uniform(0.05, 1.3), motion=motion)


class Rig:
    """The base and the grasp are off as in the placement benchmark."""

    def __init__(self, conditions: Conditions, rng: np.random.Generator) -> None:
        self.conditions = conditions
        self.rng = rng
        self.hardware = str(rng.choice(list(HARDWARE)))
        self.spot = spot(rng.uniform(0.38, 0.55), rng.uniform(0.05, 0.22), YAWS)
        self.phase = Phase.IDLE
        self.job: PlannedPlacement | None = None
        self.contact = ContactSettings(
            descent_speed=log_uniform(rng, 0.004, 0.04), touch_speed=log_uniform(rng, 0.0015, 0.01)
        )
        self.world = self._build_world()
        noise = replace(random_noise(rng), wrench_reversed=bool(rng.random() < 0.5))
        self.drives = Drives(self.world, noise, rng)
        slip = rigid(translation=ERROR * unit(rng.normal(size=3) * (1, 0, 1)))
        self.drives.hand_over(0, slip @ turn("y", rng.uniform(-GRASP_TILT, GRASP_TILT)))
        for _ in range(SAGGING_TICKS):
            self.drives.tick()
        self.arm = MortalArm(self.drives)
        if conditions.has_camera:
            camera = MonitorCamera(self.arm, desk(), EYE, inverse(BASE), rng, conditions.latency)
            self.arm.observers.append(camera.update)

    @property
    def spot_in_world(self) -> np.ndarray:
        return BASE @ self.spot.pose

    def change(self, **settings: object) -> None:
        """Of the drives."""
        self.drives.settings = replace(self.drives.settings, **settings)  # type: ignore[arg-type]

    def place(self, enter: Callable[[Phase], None]) -> PlacementResult:
        def on_phase(phase: Phase) -> None:
            self.phase = phase
            enter(phase)

        def show(job: PlannedPlacement) -> None:
            self.job = job

        motion = MotionSettings(workspace=WORKSPACE, carry_height=0.0, **self.conditions.motion)  # type: ignore[arg-type]
        settings = PlacementSettings(
            motion=motion, contact=self.contact, evidence=EvidenceSettings(look_timeout=2.0)
        )
        robot_model = RobotModel(model_of(ROBOT).robot, settings)
        goal = Goal(self.conditions.said, (self.spot,))
        self.arm.newest_scan = exact_scan(desk(), self.arm)
        scene_map = DirectMap(robot_model, self.arm.now).add(self.arm.newest_scan)
        self.arm.wake()
        return PlacingSequence(self.arm, scene_map, show).place(robot_model, goal, on_phase)

    def _build_world(self) -> World:
        thing = self.conditions.thing
        start = rigid(translation=(0.36, -0.14, BASE_DROP + 0.1)) @ turn("z", -0.35)
        joints = model_of(ROBOT).chain.solve(
            start @ inverse(thing.grasp), parked_configuration(ROBOT)
        )
        stage = replace(
            stage_of(desk(), ROBOT, [thing]),
            transform_base_to_world=rigid(translation=ERROR * unit(self.rng.normal(size=3))) @ BASE,
            start=joints,
            intruder=self.conditions.intruder,
        )
        world = World(stage, hardware=HARDWARE[self.hardware])
        # Robot, camera and desk lean together.
        world.model.opt.gravity = turn("y", self.conditions.slope)[:3, :3] @ world.model.opt.gravity
        return world
