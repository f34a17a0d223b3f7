"""Heights over a surface that the sensor has bent: real depth bows by 2 cm across a flat table."""

from dataclasses import dataclass

import numpy as np

from clutter_perception.compiled import in_halves, kernel
from clutter_perception.geometry import inverse
from clutter_perception.surfaces.support_planes import SupportPlane

STIFFNESS = np.diag([1e-9, 1e-9, 1e-9, 1e-5, 1e-5, 1e-5])
"""Holds each term of the quadratic near zero where the readings leave it open."""
LARGEST_BOW = 0.04
"""Metres."""


@dataclass(frozen=True)
class Relief:
    transform_cloud_to_level: np.ndarray
    coefficients: np.ndarray
    """Of 1, x, y, x^2, x y and y^2 in the level's frame."""

    @classmethod
    def fit(cls, level: SupportPlane) -> "Relief":
        """A quadratic that sinks to the lowest wide layer, since flat things lie on a table and
        never in it."""
        transform = inverse(level.transform_level_to_cloud)
        surfels = level.plane.surfels
        stride = 1 + len(level.plane.surfels) // 1500
        places = level.local(surfels.points[::stride])
        tolerances = surfels.tolerances[::stride].copy()
        coefficients = np.zeros(6)
        for spread in (1.0, 0.5, 0.3, 0.25, 0.25, 0.25):
            system = _normal_equations(places, tolerances, coefficients, spread)
            coefficients = np.linalg.solve(system[:, :6] + STIFFNESS, system[:, 6]).copy()
        return cls(transform.astype(np.float32), coefficients.astype(np.float32))

    def heights(self, points: np.ndarray) -> np.ndarray:
        """Of contiguous float32 points (n, 3)."""
        heights = np.empty(points.size // 3, np.float32)
        in_halves(
            _heights,
            (points.reshape(-1, 3), heights),
            self.transform_cloud_to_level,
            self.coefficients,
        )
        return heights


@kernel
def _normal_equations(
    places: np.ndarray, tolerances: np.ndarray, coefficients: np.ndarray, spread: float
) -> np.ndarray:
    """(6, 7), weighted against what lies off the present fit, and more so against what lies above
    it."""
    sums = np.zeros((6, 7))
    terms = np.ones(7)
    for index in range(len(tolerances)):
        x, y, z = places[0, index], places[1, index], places[2, index]
        terms[1] = x
        terms[2] = y
        terms[3] = x * x
        terms[4] = x * y
        terms[5] = y * y
        terms[6] = z
        misfit = terms[6]
        for i in range(6):
            misfit -= coefficients[i] * terms[i]
        misfit /= spread * tolerances[index] * (2 if misfit > 0 else 3.5)
        weight = (tolerances[index] * (1 + misfit * misfit)) ** -2
        for i in range(6):
            for j in range(7):
                sums[i, j] += weight * terms[i] * terms[j]
    return sums / sums[0, 0]


@kernel
def _heights(
    points: np.ndarray, heights: np.ndarray, transform: np.ndarray, coefficients: np.ndarray
) -> None:
    flat = points.ravel()
    (xx, xy, xz, x0) = transform[0]
    (yx, yy, yz, y0) = transform[1]
    (zx, zy, zz, z0) = transform[2]
    k, kx, ky, kxx, kxy, kyy = coefficients
    for index in range(len(heights)):
        a, b, c = flat[3 * index], flat[3 * index + 1], flat[3 * index + 2]
        x = xx * a + xy * b + xz * c + x0
        y = yx * a + yy * b + yz * c + y0
        bow = k + x * (kx + kxx * x + kxy * y) + y * (ky + kyy * y)
        heights[index] = (
            zx * a
            + zy * b
            + zz * c
            + z0
            - min(max(bow, np.float32(-LARGEST_BOW)), np.float32(LARGEST_BOW))
        )
