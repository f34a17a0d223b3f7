"""One placement on a plain desk, with drawn hardware, speeds and noise, that a fault can act on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from clutter_perception.geometry import inverse, rigid, unit
from placement_planner.execution.arm import Command
from placement_planner.execution.outcome import PlacementResult
from placement_planner.execution.preparation import Goal, PlannedPlacement
from placement_planner.execution.robot_model import RobotModel
from placement_planner.execution.sequence import PlacingSequence
from placement_planner.faults import Code, Fault, Phase
from placement_planner.motion.motion_plan import Spot
from placement_planner.motion.timing import Trajectory
from placement_planner.robot.held_object import HeldObject
from setdown.simulation.meshes import turn
from setdown.simulation.noise import log_uniform
from setdown.simulation.robot.choice import ChosenRobot
from setdown.simulation.robot.desk import EYE, TOP, desk, exact_scan, spot
from setdown.simulation.robot.direct_arm import DirectArm
from setdown.simulation.robot.direct_map import DirectMap
from setdown.simulation.robot.drives import Drives
from setdown.simulation.robot.grasps import fitted
from setdown.simulation.robot.hardware import HARDWARE, WITH_WRENCH, random_noise
from setdown.simulation.robot.monitor_camera import MonitorCamera, fixed_at
from setdown.simulation.robot.objects import KINDS, SimulatedObject, random_thing
from setdown.simulation.robot.trial import ERROR, GRASP_TILT, SAGGING_TICKS
from setdown.simulation.robot.world import World
from setdown.simulation.robot.world_description import (
    BASE_DROP,
    Intruder,
    model_of,
    parked_configuration,
    robot_of,
    stage_of,
    station_of,
)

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
    def draw(cls, robot: ChosenRobot, rng: np.random.Generator) -> "Conditions":
        thing = random_thing(KINDS[rng.integers(len(KINDS))], rng)
        if robot.description.has_own_hand:
            thing = fitted(thing, model_of(robot.description))
        said = thing.held if rng.random() < 0.5 else replace(thing.held, mass=None)
        motion = {"tool_speed": log_uniform(rng, 0.05, 0.5), "speed_share": rng.uniform(0.2, 0.8)}
        return cls(thing, said, latency=rng.uniform(0.05, 1.3), motion=motion)


class Rig:
    """The base and the grasp are off as in the placement benchmark."""

    def __init__(
        self, robot: ChosenRobot, conditions: Conditions, rng: np.random.Generator
    ) -> None:
        self.robot = robot
        self.station = station_of(robot.description)
        self.base = self.station.base(TOP)
        self.conditions = conditions
        self.rng = rng
        drawn = str(rng.choice(WITH_WRENCH))
        self.hardware = robot.hardware or drawn
        place = spot(rng.uniform(0.38, 0.55), rng.uniform(0.05, 0.22)).pose
        self.spot = Spot(self._within_reach(self.station.scaled(place)), YAWS)
        self.phase = Phase.IDLE
        self.job: PlannedPlacement | None = None
        self.contact = replace(
            robot.settings.contact,
            descent_speed=log_uniform(rng, 0.004, 0.04),
            touch_speed=log_uniform(rng, 0.0015, 0.01),
        )
        self.world = self._build_world()
        noise = replace(random_noise(rng), wrench_reversed=bool(rng.random() < 0.5))
        self.drives = Drives(self.world, noise, rng.spawn(1)[0])
        slip = rigid(translation=ERROR * unit(rng.normal(size=3) * (1, 0, 1)))
        self.drives.hand_over(0, slip @ turn("y", rng.uniform(-GRASP_TILT, GRASP_TILT)))
        for _ in range(SAGGING_TICKS):
            self.drives.tick()
        self.arm = MortalArm(self.drives)
        if conditions.has_camera:
            poses = fixed_at(EYE, inverse(self.base))
            camera = MonitorCamera(self.arm, desk(), poses, rng.spawn(1)[0], conditions.latency)
            self.arm.observers.append(camera.update)

    @property
    def spot_in_world(self) -> np.ndarray:
        return self.base @ self.spot.pose

    def change(self, **settings: object) -> None:
        """Of the drives."""
        self.drives.settings = replace(self.drives.settings, **settings)  # type: ignore[arg-type]

    def place(self, enter: Callable[[Phase], None]) -> PlacementResult:
        def on_phase(phase: Phase) -> None:
            self.phase = phase
            enter(phase)

        def show(job: PlannedPlacement) -> None:
            self.job = job

        given = self.robot.settings
        motion = replace(given.motion, carry_height=0.0, **self.conditions.motion)  # type: ignore[arg-type]
        evidence = replace(given.evidence, look_timeout=2.0)
        settings = replace(given, motion=motion, contact=self.contact, evidence=evidence)
        robot_model = RobotModel(robot_of(self.robot.description), settings)
        goal = Goal(self.conditions.said, (self.spot,))
        self.arm.newest_scan = exact_scan(desk(), self.arm, self.base)
        scene_map = DirectMap(robot_model, self.arm.now).add(self.arm.newest_scan)
        self.arm.wake()
        return PlacingSequence(self.arm, scene_map, show).place(robot_model, goal, on_phase)

    def _within_reach(self, pose: np.ndarray) -> np.ndarray:
        """The pose, further out if a short arm cannot fold to hold the object around there."""
        chain = model_of(self.robot.description).chain.narrowed(0.2)
        if chain.freedoms == 6:
            return pose
        to_object = chain.extended(self.conditions.thing.grasp)
        for factor in (1.0, 1.1, 1.2, 1.3, 1.4, 1.5):
            moved = rigid(pose[:3, :3], pose[:3, 3] * (factor, factor, 1.0))
            around = [rigid(translation=(0.0, 0.0, rise)) @ moved for rise in (-0.02, 0.05)]
            if all(
                to_object.solve(one, chain.ranges.mean(axis=0), 5) is not None for one in around
            ):
                return moved
        return pose

    def _build_world(self) -> World:
        thing = self.conditions.thing
        start = rigid(translation=(0.36, -0.14, BASE_DROP + 0.1)) @ turn("z", -0.35)
        start = self._within_reach(self.station.scaled(start))
        robot = self.robot.description
        joints = model_of(robot).chain.solve(
            start @ inverse(thing.grasp), parked_configuration(robot, thing)
        )
        stage = replace(
            stage_of(desk(), robot, [thing]),
            transform_base_to_world=rigid(translation=ERROR * unit(self.rng.normal(size=3)))
            @ self.base,
            start=joints,
            intruder=self.conditions.intruder,
            seed=int(self.rng.spawn(1)[0].integers(2**31)),
        )
        world = World(stage, hardware=HARDWARE[self.hardware])
        # Robot, camera and desk lean together.
        world.model.opt.gravity = turn("y", self.conditions.slope)[:3, :3] @ world.model.opt.gravity
        return world
