"""The surface cue: a sighting's readings laid onto those of an enrolled view.

A plain thing has few marks to know it by, and another camera shows its colour otherwise. Its surface
still fits its own views to within the sensor's noise, as a stranger's seldom does.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import cKDTree

from clutter_perception.compiled import kernel
from recognition.fused.canonical_crop import SIDE, CanonicalCrop
from recognition.fused.registration import moved, nearest, register

KNOWN_SAMPLES, SEEN_SAMPLES, TRIAL_SAMPLES = 384, 128, 48
NEIGHBOURS = 12
TRIAL_REACHES = np.geomspace(0.02, 0.008, 5)
FINAL_REACHES = np.geomspace(0.008, 0.005, 6)
"""Each view is tried with a few points, and the best one is then fitted with all."""
TIGHT, LOOSE = 0.002, 0.005
"""Metres: about the noise of a good sensor, and of a poor one."""
SPACING, DETAIL = 0.15, 0.06
"""Shares of a view's radius: how far apart its samples may be, and a small part of its shape."""
FEATURES = (*["surface.fit"] * 4, *["surface.protrusion"] * 2, "surface.color")


def sample_surface(canonical_crop: CanonicalCrop, count: int) -> np.ndarray:
    """(count, 9), in random order: points in metres from their mean, their normals, and logs of R, G
    and B."""
    points = canonical_crop.points
    chosen = points[np.resize(np.random.default_rng(0).permutation(len(points)), count)]
    _, neighbours = cKDTree(points).query(chosen, min(NEIGHBOURS, len(points)))
    near = points[neighbours.reshape(count, -1)]
    near = near - near.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(near.transpose(0, 2, 1) @ near)[1][..., 0]
    columns, rows = np.clip(np.rint(canonical_crop.pixels(chosen)), 0, SIDE - 1).astype(int).T
    colors = np.log(cv2.blur(canonical_crop.image, (7, 7))[rows, columns] + 12.0)
    return np.hstack([chosen - points.mean(axis=0), normals, colors]).astype(np.float32)


def first_pose(ours: np.ndarray, theirs: np.ndarray, cosines: np.ndarray, turns: int) -> np.ndarray:
    """(3, 4), from a sighting's samples to a view's: the turn and shift across the line of sight that
    best bring our patches to their matches. Theirs are of that view after so many quarter turns."""
    start, end = (each[:, 0] + np.complex64(1j) * each[:, 1] for each in (ours, theirs))
    end = (end - end.mean())[cosines.argmax(axis=1)] * 1j**turns
    angle = np.angle(np.vdot(start - start.mean(), end))
    cos, sin, shift = np.cos(angle), np.sin(angle), end.mean()
    return np.array([(cos, -sin, 0, shift.real), (sin, cos, 0, shift.imag), (0, 0, 1, 0)], float)


def compare_surfaces(
    seen: np.ndarray, views: np.ndarray, first_poses: Sequence[np.ndarray]
) -> list[float]:
    """Against the view that fits best: the shares of the sighting that lie on it, at three
    tolerances; how parallel the normals are; the share of each that sticks out where the other shows
    empty space; and how well the colours vary together from point to point."""
    views = views.astype(np.float32)
    trials = [
        register(seen[:TRIAL_SAMPLES], view, pose, TRIAL_REACHES)
        for view, pose in zip(views, first_poses, strict=True)
    ]
    best = int(np.argmax([closeness for _, closeness in trials]))
    known = views[best]
    pose, _ = register(seen, known, trials[best][0], FINAL_REACHES)
    placed = moved(seen, pose)
    back = ((known[:SEEN_SAMPLES, :3] - pose[:, 3]) @ pose[:, :3]).astype(np.float32)
    matches = known[nearest(placed, known)]
    offsets = placed - matches[:, :3]
    radius = np.sqrt(2 * (known[:, :2] ** 2).mean()) + 1e-6
    gaps = np.maximum(
        np.abs((offsets * matches[:, 3:6]).sum(axis=1)),
        np.linalg.norm(offsets, axis=1) - SPACING * radius,
    )
    tolerances = np.array([[TIGHT], [LOOSE], [DETAIL * radius]])
    sparser = np.sqrt(KNOWN_SAMPLES / SEEN_SAMPLES)
    return [
        *np.exp(-((gaps / tolerances) ** 2) / 2).mean(axis=1),
        np.abs((seen[:, 3:6] @ pose[:, :3].T * matches[:, 3:6]).sum(axis=1)).mean(),
        _protruding(placed, known, SPACING * radius + TIGHT),
        _protruding(back, seen, sparser * SPACING * radius + TIGHT),
        _correlation(seen[:, 6:], matches[:, 6:]),
    ]


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Of two lists of log colours, drawn toward 0 where they hardly vary. Shading counts half."""
    changes = np.array([ours, theirs])
    changes -= changes.mean(axis=1, keepdims=True)
    changes -= 0.5 * changes.mean(axis=2, keepdims=True)
    powers = (changes**2).mean(axis=(1, 2)) + 1e-3
    return float((changes[0] * changes[1]).mean() / np.sqrt(powers.prod()))


@kernel
def _protruding(points: np.ndarray, others: np.ndarray, margin: float) -> float:
    """The share of the points that are `margin` metres clear of the others and of what those hide."""
    count = 0
    for row in range(len(points)):
        for other in range(len(others)):
            square = max(others[other, 2] - points[row, 2], 0) ** 2
            for axis in range(2):
                square += (others[other, axis] - points[row, axis]) ** 2
            if square < margin**2:
                break
        else:
            count += 1
    return count / len(points)
