"""The objects that the simulated robot sets down."""

from dataclasses import dataclass, field

import numpy as np

from clutter_perception.geometry import inverse, rigid
from placement_planner.request import Footprint, PlacementRequest
from placement_planner.robot.held_object import HeldObject
from setdown.simulation.meshes import turn

KINDS = ("pill bottle", "box", "cup", "tall bottle")


@dataclass(frozen=True)
class SimulatedObject:
    """Its frame is the object's frame of `PlacementRequest`."""

    kind: str
    parts: tuple[tuple[Footprint, float], ...]
    """Cylinders or boxes with their heights, stacked from the base up."""
    mass: float
    grasp_height: float
    pitch: float = np.radians(35)
    """How far below level the hand points as it holds the object."""
    is_held_by_top: bool = False
    """By its topmost part, such as a bottle's neck, and not by its widest."""
    setback: float = 0.0
    """Metres from the object's axis back toward the hand, at which the fingers hold it."""
    mount: np.ndarray = field(default_factory=lambda: np.eye(4))
    """In the tool's frame, the point between the fingers, with y along which they close."""
    solids: tuple[np.ndarray, ...] = ()
    """The vertices of the convex solids of its true shape. With any, `parts` only encloses it."""
    pinched: float | None = None
    """Metres between the fingers, if they hold only a handle or a rim."""
    sideways: float = 0.0
    """Metres along its y to the point between the fingers."""
    roll: float = 0.0
    """Radians about its x by which the hand is turned, to lie along a flaring rim."""

    @property
    def footprint(self) -> Footprint:
        return max(
            (footprint for footprint, _ in self.parts), key=lambda footprint: footprint.diameter
        )

    @property
    def height(self) -> float:
        return sum(height for _, height in self.parts)

    @property
    def width(self) -> float:
        """Between the fingers."""
        if self.pinched is not None:
            return self.pinched
        return 2 * (self.parts[-1][0] if self.is_held_by_top else self.footprint).half_sizes[1]

    @property
    def grasp(self) -> np.ndarray:
        """`transform_object_to_tool`."""
        sine = np.sin(self.pitch)
        cosine = np.cos(self.pitch)
        rotation = [[-sine, 0, cosine], [0, 1, 0], [-cosine, 0, -sine]]
        place = rigid(translation=(-self.setback, self.sideways, self.grasp_height))
        return self.mount @ inverse(place @ turn("x", self.roll) @ rigid(rotation))

    @property
    def held(self) -> HeldObject:
        """What a user would say of it."""
        return HeldObject(
            PlacementRequest(self.footprint, self.height, self.width), self.grasp, self.mass
        )


PILL_BOTTLE = SimulatedObject(
    "pill bottle", ((Footprint(0.045), 0.07), (Footprint(0.038), 0.015)), 0.06, 0.05
)


def random_thing(kind: str, rng: np.random.Generator) -> SimulatedObject:
    draw = rng.uniform
    if kind == "pill bottle":
        diameter = draw(0.032, 0.055)
        height = draw(0.06, 0.09)
        parts = ((Footprint(diameter), height), (Footprint(0.85 * diameter), 0.012))
        return SimulatedObject(kind, parts, draw(0.02, 0.1), 0.7 * height)
    if kind == "box":
        height = draw(0.07, 0.16)
        return SimulatedObject(
            kind,
            ((Footprint(draw(0.06, 0.095), draw(0.03, 0.06)), height),),
            draw(0.04, 0.4),
            0.65 * height,
        )
    if kind == "cup":
        diameter = draw(0.065, 0.08)
        height = draw(0.08, 0.12)
        parts = ((Footprint(0.7 * diameter), 0.3 * height), (Footprint(diameter), 0.7 * height))
        return SimulatedObject(kind, parts, draw(0.03, 0.35), 0.65 * height)
    diameter = draw(0.055, 0.075)
    height = draw(0.2, 0.28)
    parts = ((Footprint(diameter), 0.8 * height), (Footprint(0.028), 0.2 * height))
    return SimulatedObject(kind, parts, draw(0.05, 0.6), 0.45 * height)
