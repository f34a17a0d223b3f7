"""What rays meet: geometry and reflectance, before any light or sensor."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.compiled import kernel
from setdown.simulation.caster import Caster
from setdown.simulation.materials import linear
from setdown.simulation.scene import Body, Scene

REFLECTANCE = linear(np.arange(256) / 255)
BLANK = np.full((1, 1, 3), 255, np.uint8)
BENDING = 0.02
"""Radians by which the rim of a clear body turns a ray."""


@dataclass(frozen=True)
class Hits:
    """One row for each ray."""

    distances: np.ndarray
    """In direction lengths; inf for a miss."""
    instances: np.ndarray
    normals: np.ndarray
    """In the world, toward the ray's origin; zero for a miss."""
    albedo: np.ndarray
    """Linear RGB."""


@dataclass(frozen=True)
class GBuffer:
    rays: np.ndarray
    solid: Hits
    """The first opaque thing along each ray."""
    through: np.ndarray
    """The indices of the rays that pass a clear thing before it."""
    glass: Hits
    """That clear thing, for each of `through`."""

    @property
    def instances(self) -> np.ndarray:
        """The first thing of any kind."""
        return self._first(self.solid.instances, self.glass.instances)

    @property
    def distances(self) -> np.ndarray:
        return self._first(self.solid.distances, self.glass.distances)

    def _first(self, solid: np.ndarray, glass: np.ndarray) -> np.ndarray:
        first = solid.copy()
        first[self.through] = glass
        return first


def look(scene: Scene, rays: np.ndarray, ray_angle: float) -> GBuffer:
    """`ray_angle` is the radians between neighbouring rays. Textures are averaged over it."""
    hits = _trace(scene, scene.caster, rays, ray_angle)
    through = np.flatnonzero(
        scene.look_up((body.material.clear for body in scene.bodies), False)[hits.instances]
    )
    glass = Hits(*(values[through] for values in vars(hits).values()))
    if len(through):
        bent = rays[through]
        bent[:, 3:5] -= BENDING * glass.normals[:, :2]
        behind = _trace(scene, scene.opaque_caster, bent, ray_angle)
        for name, values in vars(behind).items():
            getattr(hits, name)[through] = values
    return GBuffer(rays, hits, through, glass)


def facing(normals: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The cosine of each ray's angle of incidence."""
    directions = rays[:, 3:]
    return np.abs(np.einsum("ij,ij->i", normals, directions)) / np.sqrt(
        np.einsum("ij,ij->i", directions, directions)
    )


def infrared(albedo: np.ndarray) -> np.ndarray:
    """The reflectance in the near infrared, which most dyes pass."""
    return np.maximum(np.maximum(albedo[:, 0], albedo[:, 1]), albedo[:, 2])


def _trace(scene: Scene, caster: Caster, rays: np.ndarray, ray_angle: float) -> Hits:
    found = caster.cast(rays)
    albedo = np.zeros((len(rays), 3), np.float32)
    order = np.argsort(found.instances, kind="stable")
    ends = np.cumsum(np.bincount(found.instances, minlength=len(scene.bodies) + 1))
    for body, start, end in zip(scene.bodies, ends[:-1], ends[1:], strict=True):
        if start < end:
            own = order[start:end]
            texture = _texture_for(body, ray_angle * float(found.distances[own[::16]].min()))
            crossings = (found.triangles, found.barycentric, found.normals)
            mesh = (np.ascontiguousarray(body.mesh.triangles, np.int64), body.mesh.attributes)
            _describe(
                own,
                rays,
                *crossings,
                *mesh,
                body.pose.astype(float),
                texture,
                linear(body.material.color),
                albedo,
            )
    return Hits(found.distances, found.instances, found.normals, albedo)


def _texture_for(body: Body, footprint: float) -> np.ndarray:
    """The mipmap whose texel is about as large as a ray's footprint in metres."""
    texture = BLANK
    for texture in body.material.mipmaps:
        if 1.5 * body.mesh.texture_span / max(texture.shape) >= footprint:
            break
    return texture


@kernel
def _mirrored(coordinate: float, size: int) -> tuple[int, int, float]:
    """The two texels around a coordinate, and the weight of the second."""
    folded = abs(coordinate - 2.0 * np.floor(0.5 * coordinate + 0.5))
    place = min(max(folded * size - 0.5, 0.0), size - 1.0)
    return int(place), min(int(place) + 1, size - 1), place - int(place)


@kernel
def _describe(
    own: np.ndarray,
    rays: np.ndarray,
    triangle_ids: np.ndarray,
    barycentric: np.ndarray,
    normals: np.ndarray,
    triangles: np.ndarray,
    attributes: np.ndarray,
    pose: np.ndarray,
    texture: np.ndarray,
    color: np.ndarray,
    albedo: np.ndarray,
) -> None:
    """Fills in `albedo` and smooths `normals` for the rays that hit one body."""
    mixed = np.empty(8, np.float32)
    for ray in own:
        triangle = triangle_ids[ray]
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        s, t = barycentric[ray, 0], barycentric[ray, 1]
        for k in range(8):
            mixed[k] = attributes[a, k] + s * (attributes[b, k] - attributes[a, k])
            mixed[k] += t * (attributes[c, k] - attributes[a, k])
        length = np.sqrt(mixed[2] ** 2 + mixed[3] ** 2 + mixed[4] ** 2)
        if length > 0.1:
            for k in range(3):
                normals[ray, k] = (
                    pose[k, 0] * mixed[2] + pose[k, 1] * mixed[3] + pose[k, 2] * mixed[4]
                ) / length
        away = (
            normals[ray, 0] * rays[ray, 3]
            + normals[ray, 1] * rays[ray, 4]
            + normals[ray, 2] * rays[ray, 5]
            > 0
        )
        left, right, across = _mirrored(mixed[0], texture.shape[1])
        top, bottom, down = _mirrored(1.0 - mixed[1], texture.shape[0])
        for k in range(3):
            if away:
                normals[ray, k] = -normals[ray, k]
            upper = (1 - across) * texture[top, left, k] + across * texture[top, right, k]
            lower = (1 - across) * texture[bottom, left, k] + across * texture[bottom, right, k]
            albedo[ray, k] = (
                color[k]
                * REFLECTANCE[int((upper + down * (lower - upper)) * mixed[5 + k] + 0.5) & 255]
            )
