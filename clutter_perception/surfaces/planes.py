"""The planes among a set of surfels, by RANSAC: one surfel is enough to propose a plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clutter_perception.compiled import kernel
from clutter_perception.geometry import basis_about, rigid
from clutter_perception.surfaces.surfels import Surfels

FEWEST_SURFELS = 10
PROPOSALS, SCORING_SUBSET = 40, 500
"""Surfels that propose a plane in each round, and surfels that vote on them."""
AGREEMENT = np.cos(np.radians(25))
"""Between a plane's normal and that of a surfel in it."""
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Plane:
    normal: np.ndarray
    center: np.ndarray
    surfels: Surfels

    @classmethod
    def through(cls, surfels: Surfels) -> "Plane":
        normal, center = _fit(
            surfels.points, surfels.normals, surfels.tolerances, np.arange(len(surfels))
        )
        return cls(normal, center, surfels)

    @cached_property
    def area(self) -> float:
        return float(self.surfels.areas.sum())

    @cached_property
    def transform_plane_to_cloud(self) -> np.ndarray:
        return rigid(basis_about(self.normal), self.center)

    def heights(self, points: np.ndarray) -> np.ndarray:
        return points @ self.normal - self.center @ self.normal


def find_planes(surfels: Surfels, most: int) -> list[Plane]:
    """Those that fill most of the view first. No surfel is in two of them."""
    owners = _assign(surfels.points, surfels.normals, surfels.tolerances, most)
    return [
        Plane.through(surfels[np.flatnonzero(owners == index)])
        for index in range(owners.max(initial=-1) + 1)
    ]


@kernel
def _assign(
    points: np.ndarray, normals: np.ndarray, tolerances: np.ndarray, most: int
) -> np.ndarray:
    """Each surfel's plane, or -1. Proposals are spread evenly over the surfels, so the result is
    repeatable."""
    owners = np.full(len(points), -1)
    free = np.arange(len(points))
    found = 0
    for _ in range(most):
        if len(free) < FEWEST_SURFELS:
            break
        best = _best_proposal(points, normals, tolerances, free)
        members = _members(points, normals, tolerances, free, normals[best], points[best])
        for _ in range(4):
            if len(members) >= FEWEST_SURFELS:
                normal, center = _fit(points, normals, tolerances, members)
                members = _members(points, normals, tolerances, free, normal, center)
        owners[best] = -2
        if len(members) >= FEWEST_SURFELS:
            owners[members] = found
            found += 1
        free = np.flatnonzero(owners == -1)
    return owners


@kernel
def _best_proposal(
    points: np.ndarray, normals: np.ndarray, tolerances: np.ndarray, among: np.ndarray
) -> int:
    """The surfel whose plane holds most of a scoring subset. That is copied into rows, so that the
    count vectorises."""
    scorers = among[:: 1 + len(among) // SCORING_SUBSET]
    subset = np.empty((7, len(scorers)))
    for seat, index in enumerate(scorers):
        for axis in range(3):
            subset[axis, seat] = points[index, axis]
            subset[3 + axis, seat] = normals[index, axis]
        subset[6, seat] = tolerances[index]
    best = among[0]
    best_votes = -1
    for proposal in among[:: 1 + len(among) // PROPOSALS]:
        plane = _equation(normals[proposal], points[proposal])
        votes = 0
        for seat in range(len(scorers)):
            point = (subset[0, seat], subset[1, seat], subset[2, seat])
            normal = (subset[3, seat], subset[4, seat], subset[5, seat])
            votes += _is_in(plane, point, normal, subset[6, seat])
        if votes > best_votes:
            best = proposal
            best_votes = votes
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
    members = np.empty(len(among), np.int64)
    count = 0
    plane = _equation(normal, point)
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
    """Whether a surfel belongs to the plane."""
    (x, y, z), level = plane
    height = x * point[0] + y * point[1] + z * point[2] - level
    agreement = x * normal[0] + y * normal[1] + z * normal[2]
    return (abs(height) < tolerance) & (agreement > AGREEMENT)


@kernel
def _fit(
    points: np.ndarray, normals: np.ndarray, tolerances: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares. The surfels' own normals settle what a thin strip of points leaves
    open."""
    center = np.zeros(3)
    facing = np.zeros(3)
    scatter = np.zeros((3, 3))
    total = 0.0
    for index in members:
        weight = 1 / tolerances[index] ** 2
        total += weight
        for i in range(3):
            center[i] += weight * points[index, i]
            facing[i] += weight * normals[index, i]
            for j in range(3):
                spread = (
                    points[index, i] * points[index, j]
                    - 1e-4 * normals[index, i] * normals[index, j]
                )
                scatter[i, j] += weight * spread
    for i in range(3):
        for j in range(3):
            scatter[i, j] -= center[i] * center[j] / total
    normal = np.linalg.eigh(scatter)[1][:, 0].copy()
    return normal * np.sign((normal * facing).sum()), center / total
