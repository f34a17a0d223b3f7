"""Where the simulated robot stands, what is around it, and how it starts. The world has z up and
the floor at 0."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product

import numpy as np

from clutter_perception.errors import InputError
from clutter_perception.geometry import inverse, rigid
from clutter_perception.robot.description import Robot
from clutter_perception.robot.self_filter import PADDING
from placement_planner.execution.robot_model import PlacementSettings, RobotModel
from placement_planner.robot.chain import Chain
from placement_planner.robot.collision_model import CollisionModel
from setdown.simulation.cabinets import DISTANCES
from setdown.simulation.meshes import turn
from setdown.simulation.robot.description import RobotDescription
from setdown.simulation.robot.dynamic_bodies import DynamicBody
from setdown.simulation.robot.objects import PILL_BOTTLE, SimulatedObject
from setdown.simulation.robot.sensors import HEAD
from setdown.simulation.scene import Scene

EDGE_DISTANCES = (0.24, 0.29)
"""Metres from the robot to the table's edge, as in the paper."""
BASE_DROP = 0.15
"""Metres by which the arm's base is below the table top."""
WORKSPACE = ("-0.9 -0.9 -0.1 0.23 0.9 1.3",)
"""The robot's own side of the table's edge, in the base frame."""
BASE_AT_CABINET = 0.68
"""Metres from the floor to the base, whichever board is used."""
CABINET_WORKSPACE = (f"-0.9 -0.9 -0.45 {DISTANCES[0] - 0.01} 0.9 1.3",)
WORKING = rigid(translation=(0.5, 0.0, BASE_DROP + 0.08))
PARKED = rigid(translation=(0.12, -0.33, BASE_DROP + 0.15)) @ turn("z", -1.2)
"""Two poses of a held object in the base frame: over the table, and out of the sensors' way."""
FURTHER = (0.0, -0.2, -0.4, -0.8)
"""Radians by which an arm that would hide the table is parked further round."""
WIDER = (1.0, 1.4, 1.7)
"""A long wrist cannot fold as near to the base."""
WIDER_AT_CABINET = (1.8, 1.5)
"""Nearer to the base, a level hand would push the elbow back before the head."""
FULL_REACH = 0.9
"""Metres. A shorter arm gets a smaller table, and stands nearer to it and level with it."""


@dataclass(frozen=True)
class Station:
    """Where an arm stands at a table. The table's edge and the sensors are the same for all."""

    scale: float = 1.0
    """Of the table and of the arm's motions."""
    shoulder: float = 0.0
    """Metres from a small arm's base forward to its first joint, from which those are measured."""

    @property
    def forward(self) -> float:
        """Metres from the world's origin toward the table."""
        return float(np.mean(EDGE_DISTANCES)) * (1 - self.scale) - self.shoulder

    @property
    def drop(self) -> float:
        """Metres by which the base is below the table top."""
        return BASE_DROP * max(2 * self.scale - 1, 0.0)

    @property
    def workspace(self) -> tuple[str, ...]:
        return (f"-0.9 -0.9 -0.1 {0.23 - self.forward:.3g} 0.9 1.3",)

    def base(self, table_height: float) -> np.ndarray:
        """The base's pose in the world."""
        return rigid(translation=(self.forward, 0.0, table_height - self.drop))

    def scaled(self, pose: np.ndarray) -> np.ndarray:
        """For an object's pose in the base frame of a full-sized arm, its like for this one."""
        x, y, z = pose[:3, 3]
        height = self.drop + (z - BASE_DROP) * (1 + self.scale) / 2
        return rigid(pose[:3, :3], (self.shoulder + self.scale * x, self.scale * y, height))


@dataclass(frozen=True)
class Intruder:
    """A box that waits out of sight until `World.put_intruder`, such as a hand or a phone."""

    size: tuple[float, float, float]
    stiffness: float | None = None
    """Newtons a metre with which its top resists being pressed down. None: it is rigid."""


@dataclass(frozen=True)
class WorldDescription:
    description: RobotDescription
    transform_base_to_world: np.ndarray
    table: Sequence[np.ndarray]
    """Convex solids, each given by its vertices."""
    loose: Sequence[DynamicBody] = ()
    fixed: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 3)))
    """The lowest and highest corners of boxes that cannot be pushed."""
    things: Sequence[SimulatedObject] = (PILL_BOTTLE,)
    """The first starts in the hand."""
    start: np.ndarray | None = None
    """The arm's joints; by default it is parked."""
    intruder: Intruder | None = None
    seed: int = 0
    """Picks the errors in the robot's masses and motors."""


def stage_of(
    scene: Scene, description: RobotDescription, things: Sequence[SimulatedObject]
) -> WorldDescription:
    assert scene.table is not None
    base = station_of(description).base(scene.table.height)
    start = None
    if scene.cabinet is not None:
        base = rigid(translation=(0.0, 0.0, BASE_AT_CABINET))
        start = parked_configuration(description, things[0], WIDER_AT_CABINET)
    return WorldDescription(
        description,
        base,
        [piece for support in scene.supports for piece in support.pieces()],
        [DynamicBody.of(body) for body in scene.loose],
        scene.panels,
        things,
        start,
    )


@lru_cache(maxsize=4)
def robot_of(description: RobotDescription) -> Robot:
    return Robot(description.urdf, description.srdf)


@lru_cache(maxsize=4)
def model_of(description: RobotDescription) -> RobotModel:
    """With the default settings."""
    settings = PlacementSettings(description.frames, description.hand)
    return RobotModel(robot_of(description), settings)


def scale_of(chain: Chain) -> float:
    return min(chain.reach / FULL_REACH, 1.0)


def station_of(description: RobotDescription) -> Station:
    chain = model_of(description).chain
    scale = scale_of(chain)
    return Station(scale, float(chain.offsets[0, 0, 3]) if scale < 1 else 0.0)


def parked_configuration(
    description: RobotDescription,
    thing: SimulatedObject = PILL_BOTTLE,
    widths: tuple[float, ...] = WIDER,
) -> np.ndarray:
    """Of the configurations from which the arm can swing the upright object over the table, one
    that hides little of it and keeps from its limits."""
    tool = replace(PILL_BOTTLE, pitch=thing.pitch, mount=rigid(thing.mount[:3, :3])).grasp
    return _parked(description, tuple(inverse(tool).round(12).ravel()), widths)


@lru_cache(maxsize=16)
def _parked(
    description: RobotDescription, tool_in_object: tuple[float, ...], widths: tuple[float, ...]
) -> np.ndarray:
    robot = model_of(description).robot
    station = station_of(description)
    chain = model_of(description).chain
    tool = np.reshape(tool_in_object, (4, 4))
    body = CollisionModel(robot, chain, {})
    found: list[tuple[float, float, float, np.ndarray]] = []
    for wider, further, seed in product(widths, FURTHER, range(40)):
        if found and seed == 0 and min(one[0] for one in found) <= EDGE_DISTANCES[0]:
            break
        parked = turn("z", further) @ PARKED
        parked[:2, 3] *= wider
        parked = station.scaled(parked)
        guess = np.random.default_rng(seed).uniform(*chain.ranges.clip(-np.pi, np.pi))
        configurations = _swing(chain, guess, station.scaled(WORKING), parked, tool)
        if configurations is None or any(body.touching(joints) for joints in configurations):
            continue
        # From here on, as if the base stood where a full-sized arm's does.
        spheres = body.spheres(configurations)
        spheres += (station.forward, 0.0, BASE_DROP - station.drop, 0.0)
        is_over = spheres[..., 0] + spheres[..., 3] > EDGE_DISTANCES[0] - 0.03 * station.scale
        over_table = spheres[is_over & (body.owners > 0)]
        room = (
            np.minimum(configurations - chain.limits[0], chain.limits[1] - configurations)
            .min()
            .clip(max=0.6)
        )
        room -= 0.02 * np.ptp(configurations, axis=0).sum()
        if (over_table[:, 2] - over_table[:, 3]).min() > BASE_DROP + 0.06 * station.scale:
            found.append(
                (
                    max(_shadow(spheres[-1]) + PADDING, EDGE_DISTANCES[0]),
                    abs(further),
                    -room,
                    configurations[-1],
                )
            )
    if not found:
        raise InputError(
            "the arm cannot carry an upright object from its side to "
            f"{station.scaled(WORKING)[0, 3]:.2f} m before it"
        )
    return min(found, key=lambda entry: entry[:3])[3]


def _shadow(spheres: np.ndarray) -> float:
    """How far forward the spheres hide the plane of the table top from the head."""
    x, _, z = HEAD
    stretch = z / np.maximum(z + BASE_DROP - spheres[:, 2], 0.01)
    return round(float((x + (spheres[:, 0] + spheres[:, 3] - x) * stretch).max()), 2)


def _swing(
    chain: Chain, guess: np.ndarray, working: np.ndarray, parked: np.ndarray, tool: np.ndarray
) -> np.ndarray | None:
    """The configurations of an arc about the base, from a working to a parked pose. `tool`
    is the tool's pose in the object's frame."""
    angle = np.arctan2(parked[1, 3], parked[0, 3]) - np.arctan2(working[1, 3], working[0, 3])
    unturned = turn("z", -angle) @ parked
    configurations = []
    for share in np.linspace(0, 1, 12):
        place = (1 - share) * working[:3, 3] + share * unturned[:3, 3]
        heading = turn("z", share * np.arctan2(unturned[1, 0], unturned[0, 0]))
        pose = turn("z", share * angle) @ rigid(translation=place) @ heading
        joints = chain.solve(pose @ tool, guess)
        if joints is None:
            return None
        configurations.append(guess := joints)
    return np.array(configurations)
