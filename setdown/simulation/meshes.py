"""Triangle meshes in metres. Solids stand on z = 0, centred on x and y."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from clutter_perception.geometry import rigid, transform_points, unit

QUAD = np.array([[0, 1, 2], [0, 2, 3]])
CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
BOX_FACES = np.array(
    [[4, 5, 6, 7], [3, 2, 1, 0], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
)
SMOOTH_COSINE = 0.75
"""A lathe's profile is shaded as a curve where it turns by less than this."""


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray
    triangles: np.ndarray
    uv: np.ndarray | None = None
    """Each vertex's place in the texture, with (0, 0) at its bottom left. Past 0 and 1 the texture
    is mirrored."""
    normals: np.ndarray | None = None
    """For smooth shading. Where they are missing or zero, a triangle is shaded flat."""
    colors: np.ndarray | None = None
    """Each vertex's sRGB colour from 0 to 1, which multiplies the material's."""

    @cached_property
    def attributes(self) -> np.ndarray:
        """float32 (n, 8): uv, normal and colour side by side, with neutral values for what is
        missing."""
        columns = np.zeros((len(self.vertices), 8), np.float32)
        columns[:, :2] = 0.0 if self.uv is None else self.uv
        columns[:, 2:5] = 0.0 if self.normals is None else self.normals
        columns[:, 5:] = 1.0 if self.colors is None else self.colors
        return columns

    @cached_property
    def texture_span(self) -> float:
        """About how many metres one unit of uv covers."""
        edges = self.triangles[:, :2]
        metres = np.linalg.norm(np.diff(self.vertices[edges], axis=1), axis=-1).sum()
        return float(
            metres
            / max(np.linalg.norm(np.diff(self.attributes[edges, :2], axis=1), axis=-1).sum(), 1e-9)
        )

    def moved(self, transform: np.ndarray) -> "Mesh":
        normals = None if self.normals is None else self.normals @ transform[:3, :3].T
        return replace(self, vertices=transform_points(transform, self.vertices), normals=normals)

    def at(self, x: float, y: float, z: float) -> "Mesh":
        return self.moved(rigid(translation=(x, y, z)))

    def painted(self, color: ArrayLike) -> "Mesh":
        """In one plain colour. It takes a single spot of any texture."""
        return replace(
            self, uv=None, colors=np.tile(np.asarray(color, float), (len(self.vertices), 1))
        )


def join(parts: Iterable[Mesh]) -> Mesh:
    meshes = list(parts)
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    triangles = np.vstack(
        [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]
    )
    columns = np.vstack([mesh.attributes for mesh in meshes])
    vertices = np.vstack([mesh.vertices for mesh in meshes])
    return Mesh(vertices, triangles, columns[:, :2], columns[:, 2:5], columns[:, 5:])


def sheet(size_x: float, size_y: float) -> Mesh:
    """A rectangle in z = 0. Seen from above, the texture fills it upright, with its first row at
    +y."""
    return Mesh(np.column_stack([(CORNERS - 0.5) * (size_x, size_y), np.zeros(4)]), QUAD, CORNERS)


def box(size_x: float, size_y: float, size_z: float) -> Mesh:
    """The texture fills each face."""
    base = sheet(size_x, size_y).vertices
    corners = np.vstack([base, base + np.array([0.0, 0.0, size_z])])
    triangles = (QUAD + 4 * np.arange(6)[:, None, None]).reshape(-1, 3)
    return Mesh(corners[BOX_FACES.ravel()], triangles, np.tile(CORNERS, (6, 1)))


def grid(points: np.ndarray, normals: np.ndarray | None = None) -> Mesh:
    """The surface through points (rows, columns, 3). u runs along a row and v across the rows."""
    rows, columns = points.shape[:2]
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    triangles = (first + np.array([0, 1, columns + 1, columns])[QUAD]).reshape(-1, 3)
    uv = np.stack(
        np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)), axis=-1
    ).reshape(-1, 2)
    return Mesh(
        points.reshape(-1, 3), triangles, uv, None if normals is None else normals.reshape(-1, 3)
    )


def lathe(profile: ArrayLike, sides: int = 24) -> Mesh:
    """A profile of (radius, z) turned about z. The texture wraps once around it, from its bottom to
    its top."""
    knots = np.asarray(profile, float)
    outward = np.repeat(unit(np.diff(knots, axis=0)[:, ::-1] * (1, -1)), 2, axis=0)
    before = outward[1:-1:2]
    after = outward[2::2]
    smooth = (before * after).sum(axis=1) > SMOOTH_COSINE
    before[smooth] = after[smooth] = unit(before[smooth] + after[smooth])
    angles = np.linspace(0, 2 * np.pi, sides + 1)

    def turned(pairs: np.ndarray) -> np.ndarray:
        radii = pairs[:, :1]
        heights = pairs[:, 1:]
        return np.dstack(
            [radii * np.cos(angles), radii * np.sin(angles), heights * np.ones(sides + 1)]
        )

    mesh = grid(turned(np.repeat(knots, 2, axis=0)[1:-1]), turned(outward))
    uv = np.column_stack(
        [mesh.attributes[:, 0], (mesh.vertices[:, 2] - knots[:, 1].min()) / np.ptp(knots[:, 1])]
    )
    bands = mesh.triangles.reshape(-1, 2 * sides, 3)[::2]
    return replace(mesh, triangles=bands.reshape(-1, 3), uv=uv)


def cylinder(radius: float, height: float, sides: int = 24) -> Mesh:
    return lathe([(0, 0), (radius, 0), (radius, height), (0, height)], sides)


def sphere(radius: float) -> Mesh:
    angles = np.linspace(0, np.pi, 11)
    return lathe(radius * np.column_stack([np.sin(angles), 1 - np.cos(angles)]), 20)


def tube(path: np.ndarray, radius: float) -> Mesh:
    """An open tube along a path (n, 3) that is nowhere vertical."""
    along = unit(np.gradient(path, axis=0))
    side = unit(np.cross(along, (0.0, 0.0, 1.0)))
    angles = np.linspace(0, 2 * np.pi, 7)[:, None]
    normals = side[:, None] * np.cos(angles) + np.cross(side, along)[:, None] * np.sin(angles)
    return grid(path[:, None] + radius * normals, normals)


def turn(axis: str, angle: float) -> np.ndarray:
    """The transform that turns by radians about "x", "y" or "z"."""
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    transform = np.eye(4)
    transform[first, first] = transform[second, second] = np.cos(angle)
    transform[second, first] = np.sin(angle)
    transform[first, second] = -np.sin(angle)
    return transform
