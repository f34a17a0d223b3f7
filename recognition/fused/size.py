"""The size cue: an object's true dimensions and rough shape, from depth."""

import cv2
import numpy as np

from recognition.fused.canonical_crop import CanonicalCrop

TOLERANCES = np.array([0.1, 0.1, 0.12, 0.15, 0.15, 0.4, 0.3, 0.15, 0.5], np.float32)
"""About how far each dimension differs between two like views of one object."""
LENGTHS = np.array([1, 1, 1, 1, 1, 1, 0, 0, 1], np.float32)
"""1 for the dimensions that grow with the object."""
STEADY = np.array([0.2, 0.2, 0.2, 0.2, 0.1, 0, 0, 0, 0.1], np.float32)
"""How much each of them says of its scale."""
OF_SILHOUETTE = np.array([1, 1, 1, 0, 0, 0, 0, 1, 0], np.float32)
"""1 for those that a photograph shows, if only in proportion."""


def dimensions(canonical_crop: CanonicalCrop) -> np.ndarray:
    """Logs of the silhouette's root area and two radii, and of the readings' three radii; how far
    the middle bulges toward the camera; the share of its convex hull that the silhouette fills; and
    the log of the height."""
    mask = canonical_crop.mask.astype(np.uint8)
    moments = cv2.moments(mask, binaryImage=True)
    spread = (
        np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
        / moments["m00"]
    )
    silhouette = (
        np.sqrt([moments["m00"], *(np.linalg.eigvalsh(spread)[::-1] + 0.1)])
        * canonical_crop.pixel_size
    )
    centred = canonical_crop.points - canonical_crop.points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    radii = np.sqrt(np.abs(variances[::-1]) + 0.002**2)
    outward = ((centred @ axes[:, :0:-1] / radii[:2]) ** 2).sum(axis=1)
    depth = centred @ axes[:, 0] * np.sign(axes[2, 0])
    bulge = (depth * (outward - outward.mean())).mean() / radii[1]
    solidity = moments["m00"] / max(
        cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask))), moments["m00"]
    )
    height = np.ptp(np.quantile(centred @ canonical_crop.up, [0.01, 0.99])) + 0.015
    return np.array(
        [*np.log(silhouette), *np.log(radii), bulge, solidity, np.log(height)], np.float32
    )


def differences(seen: np.ndarray, known: np.ndarray, to_scale: bool) -> np.ndarray:
    """From each row of `known`. Unless both are `to_scale`, only the silhouettes' proportions
    differ."""
    offsets = seen - known
    return offsets if to_scale else (offsets - offsets[:, :1] * LENGTHS) * OF_SILHOUETTE


def mismatch(offsets: np.ndarray) -> np.ndarray:
    """For each row of `differences`: 0 when alike, about 0.7 at the tolerances, and growing slowly
    past them."""
    return np.log1p((offsets / TOLERANCES) ** 2).mean(axis=-1)


def rescaling(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `differences`: the log of how much larger the sighting is all over, and the
    mismatch that is left at that scale. The same thing in another size leaves little."""
    scales = offsets @ STEADY
    return scales, mismatch(offsets - scales[:, None] * LENGTHS)


def likely_diameter(size: tuple[float, float, float]) -> float:
    """Of a thing of this length, width and height: between a ball's and a box's."""
    return float(max(size) + np.linalg.norm(size)) / 2
