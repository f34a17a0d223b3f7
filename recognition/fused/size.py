"""The size cue: an object's true dimensions and rough shape, from depth."""

import cv2
import numpy as np

from recognition.fused.canonical_crop import CanonicalCrop

TOLERANCES = np.array([0.1, 0.1, 0.12, 0.15, 0.15, 0.4, 0.3, 0.15, 0.5], np.float32)
"""About how far each dimension differs between two like views of one object."""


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


def mismatch(seen: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each row of `known`: 0 when alike, about 0.7 at the tolerances, and growing slowly past
    them."""
    return np.log1p(((known - seen) / TOLERANCES) ** 2).mean(axis=-1)
