"""The planes among a set of facets, by RANSAC: one facet is enough to propose a plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import basis_about, rigid
from clutter_perception.surfaces.surfels import Facets

FEWEST_FACETS = 10
PROPOSALS, JURY = 40, 500
"""Facets that propose a plane in each round, and facets that vote on them."""
AGREEMENT = np.cos(np.radians(25))
"""Between a plane's normal and that of a facet in it."""
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Plane:
    normal: np.ndarray
    center: np.ndarray
    facets: Facets

    @classmethod
    def through(cls, facets: Facets) -> "Plane":
        normal, center = _fit(facets.points, facets.normals, facets.tolerances, np.arange(len(facets)))
        return cls(normal, center, facets)

    @cached_property
    def area(self) -> float:
        return float(self.facets.areas.sum())

    @cached_property
    def transform_plane_to_cloud(self) -> np.ndarray:
        return rigid(basis_about(self.normal), self.center)

    def heights(self, points: np.ndarray) -> np.ndarray:
        return points @ self.normal - self.center @ self.normal


def find_planes(facets: Facets, most: int) -> list[Plane]:
    """Those that fill most of the view first. No facet is in two of them."""
    owners = _assign(facets.points, facets.normals, facets.tolerances, most)
    return [Plane.through(facets[np.flatnonzero(owners == index)]) for index in range(owners.max(initial=-1) + 1)]


@kernel
def _assign(points: np.ndarray, normals: np.ndarray, tolerances: np.ndarray, most: int) -> np.ndarray:
    """Each facet's plane, or -1. Proposals are spread evenly over the facets, so the result is repeatable."""
    owners = np.full(len(points), -1)
    free, found = np.arange(len(points)), 0
    for _ in range(most):
        if len(free) < FEWEST_FACETS:
            break
        best = _elect(points, normals, tolerances, free)
        members = _members(points, normals, tolerances, free, normals[best], points[best])
        for _ in range(4):
            if len(members) >= FEWEST_FACETS:
                normal, center = _fit(points, normals, tolerances, members)
                members = _members(points, normals, tolerances, free, normal, center)
        owners[best] = -2
        if len(members) >= FEWEST_FACETS:
            owners[members] = found
            found += 1
        free = np.flatnonzero(owners == -1)
    return owners


@kernel
def _elect(points: np.ndarray, normals: np.ndarray, tolerances: np.ndarray, among: np.ndarray) -> int:
    """The facet whose plane holds most of a jury. That is copied into rows, so that the count vectorises."""
    jurors = among[:: 1 + len(among) // JURY]
    jury = np.empty((7, len(jurors)))
    for seat, index in enumerate(jurors):
        for axis in range(3):
            jury[axis, seat], jury[3 + axis, seat] = points[index, axis], normals[index, axis]
        jury[6, seat] = tolerances[index]
    best, best_votes = among[0], -1
    for proposal in among[:: 1 + len(among) // PROPOSALS]:
        plane, votes = _equation(normals[proposal], points[proposal]), 0
        for seat in range(len(jurors)):
            point, normal = (jury[0, seat], jury[1, seat], jury[2, seat]), (jury[3, seat], jury[4, seat], jury[5, seat])
            votes += _is_in(plane, point, normal, jury[6, seat])
        if votes > best_votes:
            best, best_votes = proposal, votes
    return best


@kernel
def _members(
    points: np.ndarray,
    normals: np.ndarray,
    tolerances: np.ndarray,
    among: np.ndarray,
    normal: np.ndarray,
    point: np.ndarray,
) -> np.ndarray:
    members, count, plane = np.empty(len(among), np.int64), 0, _equation(normal, point)
    for index in among:
        place = points[index, 0], points[index, 1], points[index, 2]
        facing = normals[index, 0], normals[index, 1], normals[index, 2]
        members[count] = index
        count += _is_in(plane, place, facing, tolerances[index])
    return members[:count]


@kernel
def _equation(normal: np.ndarray, point: np.ndarray) -> tuple[Vector, float]:
    """A plane's normal, and its distance along that from the origin."""
    x, y, z = normal
    return (x, y, z), x * point[0] + y * point[1] + z * point[2]


@kernel
def _is_in(plane: tuple[Vector, float], point: Vector, normal: Vector, tolerance: float) -> bool:
    """Whether a facet belongs to the plane."""
    (x, y, z), level = plane
    height = x * point[0] + y * point[1] + z * point[2] - level
    agreement = x * normal[0] + y * normal[1] + z * normal[2]
    return (abs(height) < tolerance) & (agreement > AGREEMENT)


@kernel
def _fit(
    points: np.ndarray, normals: np.ndarray, tolerances: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares. The facets' own normals settle what a thin strip of points leaves open."""
    center, facing, scatter, total = np.zeros(3), np.zeros(3), np.zeros((3, 3)), 0.0
    for index in members:
        weight = 1 / tolerances[index] ** 2
        total += weight
        for i in range(3):
            center[i] += weight * points[index, i]
            facing[i] += weight * normals[index, i]
            for j in range(3):
                spread = points[index, i] * points[index, j] - 1e-4 * normals[index, i] * normals[index, j]
                scatter[i, j] += weight * spread
    for i in range(3):
        for j in range(3):
            scatter[i, j] -= center[i] * center[j] / total
    normal = np.linalg.eigh(scatter)[1][:, 0].copy()
    return normal * np.sign((normal * facing).sum()), center / total
