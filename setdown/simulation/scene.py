"""Bodies and lights in the world."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from clutter_perception.geometry import transform_points
from setdown.simulation.cabinets import Cabinet
from setdown.simulation.caster import Caster
from setdown.simulation.containers import Container
from setdown.simulation.materials import Material
from setdown.simulation.meshes import Mesh
from setdown.simulation.table import Table

DENSITY = 400.0
"""Kilograms per cubic metre of a body's convex hull: household things are partly air."""
LEAST_MASS = 0.004


class Kind(IntEnum):
    """The values of `truth.png`."""

    BACKGROUND = 0
    SURFACE = 1
    STANDING = 2
    FLAT = 3
    CLEAR = 4


@dataclass(frozen=True, eq=False)
class Body:
    mesh: Mesh
    material: Material = field(default_factory=Material)
    pose: np.ndarray = field(default_factory=lambda: np.eye(4))
    """From the mesh's frame to the world."""
    name: str = ""
    kind: Kind = Kind.STANDING

    @cached_property
    def vertices(self) -> np.ndarray:
        """In the world."""
        return transform_points(self.pose, np.asarray(self.mesh.vertices, float))

    def hull(self) -> np.ndarray:
        """The world vertices of its convex hull. Those of a sheet lie in one plane."""
        return self.vertices[self._hull.vertices]

    @property
    def mass(self) -> float:
        """Kilograms."""
        return max(DENSITY * self._hull.volume, LEAST_MASS)

    @cached_property
    def _hull(self) -> ConvexHull:
        return ConvexHull(self.vertices, qhull_options="QJ")


@dataclass(frozen=True, eq=False)
class Light:
    """A glowing ball. The larger its radius, the softer its shadows and the broader its glare."""

    position: ArrayLike
    color: ArrayLike = (1.0, 1.0, 1.0)
    """Linear RGB irradiance at the focus."""
    radius: float = 0.2
    focus: ArrayLike | None = None
    """What it is aimed at. By default the table, or else the middle of the bodies."""
    beam: float = 0.0
    """0 shines all around; 10 is a desk lamp's cone."""
    mottle: float = 0.0
    """The share of it that things out of view, such as blinds or a person, cut off in patches."""


@dataclass(frozen=True, eq=False)
class Scene:
    bodies: Sequence[Body]
    lights: Sequence[Light] = (Light((0.3, 0.6, 2.4), radius=0.3),)
    ambient: ArrayLike = (0.5, 0.5, 0.5)
    """Linear RGB irradiance from all around."""
    table: Table | None = None
    """In a cabinet, the board that the robot attends to."""
    cabinet: Cabinet | None = None
    container: Container | None = None
    """A tray or a bin on the table. The body of its name shows it."""

    def with_bodies(self, extra: Iterable[Body]) -> "Scene":
        """The bodies that were there keep their instance numbers."""
        return replace(self, bodies=(*self.bodies, *extra))

    @property
    def clutter(self) -> list[Body]:
        return [body for body in self.bodies if body.kind >= Kind.STANDING]

    @property
    def loose(self) -> list[Body]:
        """The clutter that can be pushed."""
        fixed = None if self.container is None else self.container.name
        return [body for body in self.clutter if body.name != fixed]

    @property
    def supports(self) -> list[Table]:
        """All that things may stand on, `table` first."""
        boards = () if self.cabinet is None else self.cabinet.boards
        floor = None if self.container is None else self.container.floor
        return [one for one in dict.fromkeys([self.table, *boards, floor]) if one is not None]

    @property
    def panels(self) -> np.ndarray:
        """(n, 2, 3): the corners of a cabinet's panels and a container's walls."""
        boxes = [np.empty((0, 2, 3))]
        if self.cabinet is not None:
            boxes.append(self.cabinet.panels)
        if self.container is not None:
            boxes.append(self.container.walls)
        return np.concatenate(boxes)

    @property
    def focus(self) -> np.ndarray:
        return (
            self.table.center
            if self.table
            else np.mean([body.pose[:3, 3] for body in self.bodies], axis=0)
        )

    def look_up(self, values: Iterable[ArrayLike], nothing: ArrayLike) -> np.ndarray:
        """A value for each body, as an array to index with instance numbers."""
        return np.array([nothing, *values])

    @cached_property
    def kinds(self) -> np.ndarray:
        """By instance number."""
        return self.look_up((body.kind for body in self.bodies), Kind.BACKGROUND).astype(np.uint8)

    @cached_property
    def caster(self) -> Caster:
        return Caster(
            {
                number: (body.vertices, body.mesh.triangles)
                for number, body in enumerate(self.bodies, 1)
            }
        )

    @cached_property
    def opaque_caster(self) -> Caster:
        """Without the bodies that light passes through."""
        opaque = {
            number: body for number, body in enumerate(self.bodies, 1) if not body.material.clear
        }
        if len(opaque) == len(self.bodies):
            return self.caster
        return Caster(
            {number: (body.vertices, body.mesh.triangles) for number, body in opaque.items()}
        )
